"""Puzzles that are their clues: draw a layout and a solution, read the clues off it, and dig."""
