"""A `compiled` graph model on 9x9 puzzles from outside its dataset, beside singles.

    python benchmarks/graph.py RUN [classic killer thermo published] [--cases DIR] [--depth N ...]

`killer` and `thermo` are drawn here. `classic` and `published` are read from the cases folder.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import numpy as np

from gw.compiler import Grid, World, dig
from gw.compiler.digging import Digger
from gw.compiler.reading import open_grids
from gw.learn import open_run, predict
from gw.worlds import load, loads

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from published import records, with_library  # noqa: E402

SUDOKU = load("sudoku9")
BOARD = SUDOKU.board
THERMOMETERS = 8

# A name, and puzzles with one solution each, by world. So an answer that is valid is exact.
Row = tuple[str, list[tuple[World, list[Grid]]]]


def beside(cell: int) -> list[int]:
    row, column = divmod(cell, BOARD.width)
    places = [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
    return [
        r * BOARD.width + c for r, c in places if 0 <= r < BOARD.height and 0 <= c < BOARD.width
    ]


def named(cells: list[int]) -> str:
    return f"[{', '.join(map(BOARD.cell_name, cells))}]"


def cages(values: list[int], random: Random) -> Iterator[str]:
    """Cages of up to 5 cells that cover the grid."""
    free = set(range(BOARD.size))
    while free:
        cage = [min(free)]
        for _ in range(random.randint(1, 4)):
            held = {values[cell] for cell in cage}
            near = [c for cell in cage for c in beside(cell) if c in free and values[c] not in held]
            cage += random.sample(near, min(1, len(near)))
        free -= set(cage)
        yield f"Cage({sum(values[cell] for cell in cage)}, {named(cage)})"


def thermometers(values: list[int], random: Random) -> Iterator[str]:
    """Lines of 3 cells or more that share no cell."""
    free, lines = set(range(BOARD.size)), 0
    for bulb in sorted(random.sample(range(BOARD.size), BOARD.size), key=values.__getitem__):
        line = [bulb]
        while rising := [c for c in beside(line[-1]) if c in free and values[c] > values[line[-1]]]:
            line.append(min(rising, key=values.__getitem__))
        if bulb in free and len(line) >= 3 and lines < THERMOMETERS:
            free, lines = free - set(line), lines + 1
            yield f"Thermo({named(line)})"


def drawn(
    name: str, rules: Callable[[list[int], Random], Iterator[str]], options: argparse.Namespace
) -> Iterator[Row]:
    """Each puzzle has rules of its own, read off a random grid, and is then dug to minimal."""
    random, puzzles = Random(options.seed), []
    for source in dig(SUDOKU, options.puzzles, seed=options.seed):
        calls = rules([BOARD.values[cell] for cell in source.solution.cells], random)
        world = loads("\n".join(["use sudoku9", "use variants", *(f"apply {c}" for c in calls)]))
        puzzles.append((world, [next(dig(world, seed=options.seed)).puzzle]))
    yield name, puzzles


def classic(options: argparse.Namespace) -> Iterator[Row]:
    for path in sorted((options.cases / "classic").glob("*.txt")):
        yield path.stem, [(SUDOKU, open_grids(BOARD, str(path)))]


def published(options: argparse.Namespace) -> Iterator[Row]:
    unique = [record for record in records(options.cases) if record["solution_count"] == 1]
    by_kind: dict[str, list[tuple[World, list[Grid]]]] = {"killer": [], "thermo": [], "other": []}
    for record in unique:
        world, kinds = loads(with_library(record)), {c["kind"] for c in record["constraints"]}
        kind = next(kind for kind in by_kind if kind in kinds or kind == "other")
        by_kind[kind].append((world, [world.givens]))
    yield from ((f"published, {kind}", puzzles) for kind, puzzles in by_kind.items())


SETS = {
    "classic": classic,
    "killer": lambda options: drawn("drawn Killer", cages, options),
    "thermo": lambda options: drawn("drawn thermometer", thermometers, options),
    "published": published,
}


def by_singles(world: World, puzzles: list[Grid]) -> int:
    filled = Digger(world).singles(np.array([puzzle.cells for puzzle in puzzles], dtype=np.int16))
    return int((filled >= 0).all(1).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--cases", type=Path, default=os.environ.get("GW_CASES"))
    parser.add_argument("--depth", type=int, nargs="+", default=[32, 128, 512, 2048])
    parser.add_argument("--puzzles", type=int, default=50, help="How many of each drawn kind.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.sets) - set(SETS):
        parser.error(f"no set is called {min(unknown)}")
    if options.cases is None and {"classic", "published"} & set(options.sets):
        parser.error("classic and published need --cases")
    run = open_run(options.run)
    print(run.heading, end="\n\n")
    print("| Puzzles | Count | Clues | Singles |", *(f"Depth {d} |" for d in options.depth))
    print("|---" * (4 + len(options.depth)) + "|")
    for name, groups in (row for chosen in options.sets for row in SETS[chosen](options)):
        clues = [puzzle.clues for _, puzzles in groups for puzzle in puzzles]
        solved = [sum(by_singles(*group) for group in groups)]
        for depth in options.depth:
            answers = (predict(run, *group, settings={"depth": depth}) for group in groups)
            solved.append(sum(answer.valid for group in answers for answer in group))
        shares = (f"{100 * count / len(clues):.1f} |" for count in solved)
        print(f"| {name} | {len(clues)} | {np.mean(clues):.1f} |", *shares, flush=True)


if __name__ == "__main__":
    main()
