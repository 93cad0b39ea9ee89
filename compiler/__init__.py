"""Grounding, the constraint IR, its back ends, and the questions asked of a world."""
