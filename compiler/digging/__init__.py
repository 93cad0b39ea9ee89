"""Sampling solved grids, and digging puzzles with one solution out of them."""

from gw.compiler.digging.digger import Digger, Dug
from gw.compiler.digging.puzzles import DugPuzzle, dig
from gw.compiler.digging.sampling import Sampling
from gw.compiler.digging.symmetry import SymmetryName

__all__ = ["Digger", "Dug", "DugPuzzle", "Sampling", "SymmetryName", "dig"]
