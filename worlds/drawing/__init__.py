"""Pictures of a world: its grid, its givens and its rules."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gw.compiler.ir import Cell
from gw.compiler.reading import GridLike
from gw.compiler.support.files import write_output
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.drawing.marks import Scene
from gw.worlds.drawing.scene import scene_of
from gw.worlds.drawing.terminal import as_text

__all__ = ["save_picture", "show", "svg"]

_FORMATS = ("svg", "png", "pdf")


def show(
    world: World,
    puzzle: GridLike | None = None,
    *,
    solution: GridLike | None = None,
    legend: bool = True,
    focus: Iterable[Cell] = (),
    reasons: Iterable[Cell] = (),
) -> str:
    """The picture as text for a terminal.

    `puzzle` defaults to the world's own. A `solution`, whole or in part, is drawn over it.
    The cells in `focus`, numbered from 0, stand out as `*5*`, and the `reasons` as `{5}`.
    """
    scene = replace(scene_of(world, puzzle, solution), focus=(*focus,), reasons=(*reasons,))
    return as_text(scene, legend)


def svg(
    world: World,
    puzzle: GridLike | None = None,
    *,
    solution: GridLike | None = None,
    legend: bool = True,
) -> str:
    """The picture as an SVG document."""
    return _image(scene_of(world, puzzle, solution), "svg", legend).decode()


def save_picture(
    world: World,
    path: str | Path,
    puzzle: GridLike | None = None,
    *,
    solution: GridLike | None = None,
    legend: bool = True,
    focus: Iterable[Cell] = (),
    reasons: Iterable[Cell] = (),
    force: bool = False,
) -> None:
    """Write the picture as SVG, PNG or PDF, as the name of the file says.

    The cells in `focus`, numbered from 0, are ringed in orange, and the `reasons` tinted blue.
    """
    path = Path(path)
    format = path.suffix.lower().removeprefix(".")
    if format not in _FORMATS:
        raise bad_input(f"cannot draw to {path}", hint="end its name with .svg, .png or .pdf")
    scene = replace(scene_of(world, puzzle, solution), focus=(*focus,), reasons=(*reasons,))
    write_output(path, _image(scene, format, legend), force)


def _image(scene: Scene, format: str, legend: bool) -> bytes:
    from gw.worlds.drawing.figure import as_image

    return as_image(scene, format, legend)
