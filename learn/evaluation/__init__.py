"""Showing puzzles to a model, and scoring its answers."""
