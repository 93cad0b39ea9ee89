"""The first draft of a user's own world."""

import os
from pathlib import Path

from gw.compiler import limits
from gw.compiler.support.files import write_output
from gw.dsl.diagnostics import bad_input
from gw.worlds.recognising.shapes import box_shape

_WORLD = """\
# `gw rules` lists the rules that come with gw.
grid {size}x{size}
symbols 1..{size}
use sudoku

# A rule of your own. Its four description tokens are what a model is told of it.
rule CornersRise {{
  describe corners, _, _, rise
  require r1c1 < cell(height, width)
}}

apply Latin, {boxes}CornersRise
"""


def new_world(path: str | os.PathLike[str], *, size: int = 9, force: bool = False) -> Path:
    """Write a Sudoku with one more rule to `path`, which gains `.gw` if it lacks it."""
    if not 2 <= size <= limits.SYMBOLS:
        raise bad_input(f"a size runs from 2 to {limits.SYMBOLS}, not {size}")
    file = Path(os.fspath(path).removesuffix(".gw") + ".gw")
    if file.name == ".gw":
        raise bad_input("a world needs a name", hint=f"such as {file.with_name('mine.gw')}")
    tall, wide = box_shape(size)
    boxes = f"Boxes({tall}, {wide}), " if tall > 1 else ""
    write_output(file, _WORLD.format(size=size, boxes=boxes), force)
    return file
