"""Puzzles to and from other tools: puzz.link, f-puzzles links and JSON, and Sudoku lines."""

from gw.worlds.exchange.exporting import export_puzzle
from gw.worlds.exchange.importing import Imported, import_puzzle

__all__ = ["Imported", "export_puzzle", "import_puzzle"]
