"""Pencil puzzles as links to puzz.link and the other sites that run pzprjs."""
