"""Redraw the README's picture, the genres' and those of rules.md, whose alt texts are calls."""

import re
from pathlib import Path

from matplotlib.figure import Figure

from gw.compiler.digging import dig
from gw.compiler.ir import cells_of
from gw.compiler.queries.solving import solve
from gw.compiler.world import World
from gw.worlds.drawing import save_picture
from gw.worlds.drawing.figure import draw_puzzle, encoded, plain_style
from gw.worlds.generating import generate
from gw.worlds.library import bundled_rules
from gw.worlds.loading import load, loads

FOLDER = Path(__file__).parent
LIBRARY_OF = {rule.name: rule.library for rule in bundled_rules()}
PICTURE = re.compile(r"!\[(.*?)\]\(pictures/(\w+)\.svg\)")
FIRST_WORLD = re.compile(r"```gw\n(.*?)```", re.DOTALL)


def draw_rule(name: str, call: str) -> None:
    """The rule alone on a small grid. If it marks a few cells, they get symbols that obey it."""
    library = LIBRARY_OF[name]
    side = 6 if library == "paper" else 5 if library == "chess" else 4
    text = f"grid {side}x{side}\nsymbols 1..{side}\nuse {library}\napply {call}"
    world = loads(text)
    cells = {cell for constraint in world.constraints for cell in cells_of(constraint)}
    puzzle = None
    if len(cells) <= 2 * side:
        solution = solve(loads(f"{text}\ndistinct rows + cols")).solution or solve(world).solution
        symbols = solution.line() if solution else ""
        puzzle = "".join(symbol if cell in cells else "." for cell, symbol in enumerate(symbols))
    save_picture(world, FOLDER / f"{name}.svg", puzzle, legend=False, force=True)


def draw_solved(world: World, path: Path) -> None:
    """The puzzle beside its solution."""
    with plain_style():
        figure = Figure(figsize=(4.6, 2.2))
        puzzle, solved = figure.subplots(1, 2, gridspec_kw={"wspace": 0.1})
        draw_puzzle(puzzle, world)
        draw_puzzle(solved, world, solution=solve(world).solution)
        path.write_bytes(encoded(figure, "svg"))


for example in sorted(FOLDER.parents[1].glob("examples/genres/*.gw")):
    draw_solved(load(example), FOLDER / "genres" / f"{example.stem}.svg")

generated = next(generate(load("genres/masyu", let={"size": 7}), seed=1))
draw_solved(generated.world, FOLDER / "generated.svg")

for text, name in PICTURE.findall((FOLDER.parent / "rules.md").read_text(encoding="utf-8")):
    if name in LIBRARY_OF:
        draw_rule(name, text)
    else:
        save_picture(load(name), FOLDER / f"{name}.svg", force=True)

steps = loads(FIRST_WORLD.findall((FOLDER.parents[1] / "README.md").read_text(encoding="utf-8"))[0])
puzzle = next(dig(steps, seed=1)).puzzle
save_picture(steps, FOLDER / "steps.svg", puzzle, legend=False, force=True)
