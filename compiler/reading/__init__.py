"""The one reader of puzzles, in whatever form people bring them.

From the outside in: `inputs` finds the text, `assumptions` tries each way to spell its cells,
`formats`, `records` and `columns` take off what wraps them, `grid_finder` makes grids of lines,
`lines` finds the cells on a line, and `notation` says what a word stands for.
"""

from gw.compiler.reading.inputs import (
    GridLike,
    as_grid,
    only,
    open_grids,
    open_source,
    opened,
    read_grids,
    read_json,
    unwrapped,
)

__all__ = [
    "GridLike",
    "as_grid",
    "only",
    "open_grids",
    "open_source",
    "opened",
    "read_grids",
    "read_json",
    "unwrapped",
]
