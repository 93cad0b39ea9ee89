"""Readers, which turn what a setup tells of a world into soft constraints."""
