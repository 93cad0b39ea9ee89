"""Pictures of a world: its grid, its givens and its rules."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from gw.compiler.reading import GridLike
from gw.compiler.support.files import write_output
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.drawing.marks import Scene
from gw.worlds.drawing.scene import scene_of
from gw.worlds.drawing.terminal import as_text

if TYPE_CHECKING:
    from gw.worlds.drawing.figure import draw_puzzle

__all__ = ["draw_puzzle", "save_picture", "show", "svg"]

_FORMATS = ("svg", "png", "pdf")


def show(
    world: World,
    puzzle: GridLike | None = None,
    *,
    solution: GridLike | None = None,
    legend: bool = True,
) -> str:
    """The picture as text for a terminal.

    `puzzle` defaults to the world's own. A `solution`, whole or in part, is drawn over it.
    """
    return as_text(scene_of(world, puzzle, solution), legend)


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
    force: bool = False,
) -> None:
    """Write the picture as SVG, PNG or PDF, as the name of the file says."""
    save_scene(scene_of(world, puzzle, solution), Path(path), legend, force)


def save_scene(scene: Scene, path: Path, legend: bool, force: bool) -> None:
    format = path.suffix.lower().removeprefix(".")
    if format not in _FORMATS:
        raise bad_input(f"cannot draw to {path}", hint="end its name with .svg, .png or .pdf")
    write_output(path, _image(scene, format, legend), force)


def _image(scene: Scene, format: str, legend: bool) -> bytes:
    from gw.worlds.drawing.figure import as_image

    return as_image(scene, format, legend)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Text pictures must not wait for Matplotlib."""
        if name != "draw_puzzle":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.figure").draw_puzzle
