"""Grounding, the constraint IR, its back ends, and the questions asked of a world."""

from gw.compiler.counting import Count, count
from gw.compiler.digging import DugPuzzle, dig
from gw.compiler.grid import Board, Grid
from gw.compiler.queries.checking import Check, check
from gw.compiler.queries.compiling import Compilation, compile_world
from gw.compiler.queries.explaining import Explanation, explain
from gw.compiler.queries.inferring import Inference, infer
from gw.compiler.queries.rating import Rating, rate
from gw.compiler.queries.solving import Answer, solve, solve_all
from gw.compiler.support.jobs import JobError
from gw.compiler.world import World

__all__ = [
    "Answer",
    "Board",
    "Check",
    "Compilation",
    "Count",
    "DugPuzzle",
    "Explanation",
    "Grid",
    "Inference",
    "JobError",
    "Rating",
    "World",
    "check",
    "compile_world",
    "count",
    "dig",
    "explain",
    "infer",
    "rate",
    "solve",
    "solve_all",
]
