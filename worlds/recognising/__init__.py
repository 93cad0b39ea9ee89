"""Familiar shapes and facts in a world's rules, which pictures and exports both look for."""
