"""The one reader of puzzles, in whatever form people bring them.

From the outside in: `sources` finds the text, `assumptions` tries each way to spell its cells,
`formats`, `records` and `tables` take off what wraps them, `layout` makes grids of lines, `lines`
finds the cells on a line, and `notation` says what a word stands for.
"""

from gw.compiler.reading.inputs import (
    GridLike,
    as_grid,
    only,
    open_grids,
    open_source,
    read_grids,
    unwrapped,
)

__all__ = ["GridLike", "as_grid", "only", "open_grids", "open_source", "read_grids", "unwrapped"]
