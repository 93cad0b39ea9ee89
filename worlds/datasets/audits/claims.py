"""The checks behind an audit's verdict. Each yields the problems that it finds."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from gw.compiler.analysis.domains import domains_of, full_mask
from gw.compiler.engines.interface import Engine
from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK, Grid
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import Pool
from gw.worlds.datasets.audits.generated import record_problems
from gw.worlds.datasets.store.arrays import Integers, blocks, runs
from gw.worlds.datasets.store.manifest import WorldRecord
from gw.worlds.datasets.store.novelty import Experience, name_of
from gw.worlds.datasets.store.parts import Part
from gw.worlds.datasets.store.splits import Groups, Split
from gw.worlds.datasets.store.stored import StoredDataset


def row_problems(dataset: StoredDataset, part: Part, tick: Callable[[], None]) -> Iterator[str]:
    """Every row, by the plain evaluator: its solution, its givens and its number of blanks."""
    symbols = len(dataset.board.symbols)
    for world, rows in runs(part.worlds):
        low, high = dataset.worlds[world].blanks or (0, dataset.board.size)
        if own := dataset._generated:
            for row in rows:
                faults = record_problems(own, world, part.puzzles[row])
                yield from (f"{part.name} row {row}: {fault}" for fault in faults)
        for block in blocks(rows, dataset.board.size):
            tick()
            puzzles, solutions = part.puzzles[block], part.solutions[block]
            blanks = (puzzles == BLANK).sum(axis=1)
            checks: dict[str, NDArray[np.bool_]] = {
                "the solution breaks a rule": obeyed(
                    dataset.world(world).constraints, solutions, symbols
                ),
                "the solution changes a given": (
                    (puzzles == solutions).sum(axis=1) + blanks == dataset.board.size
                ),
                f"the blanks are outside {low}..{high}": (low <= blanks) & (blanks <= high),
            }
            for fault, holds in checks.items():
                if not holds.all():
                    yield f"{part.name} row {block.start + holds.argmin()}: {fault}"


def stock_problems(dataset: StoredDataset) -> Iterator[str]:
    for index, world in enumerate(() if dataset.is_generated else dataset.worlds):
        constraints, symbols = dataset.world(index).constraints, len(dataset.board.symbols)
        if not obeyed(constraints, dataset.stock(index), symbols).all():
            yield f"an example grid of {name_of(world.rules)} breaks a rule"


def uniqueness_problem(engine: Engine, puzzle: Grid, minimal: bool, deadline: Deadline) -> str:
    """What is wrong with the puzzle, or nothing."""
    domains = domains_of(puzzle.board, puzzle)
    found = engine.count(domains, 2, deadline)
    if found != 1:
        return "the puzzle has several solutions" if found else "the puzzle has no solution"
    cells = sorted(set(range(puzzle.board.size)).difference(puzzle.board.holes))
    for cell in cells if minimal else ():
        others = [*domains[:cell], full_mask(puzzle.board) ^ domains[cell], *domains[cell + 1 :]]
        if puzzle.cells[cell] != BLANK and engine.find(others, deadline) is None:
            return f"the puzzle is not minimal: {puzzle.board.cell_name(cell)} could be blank"
    return ""


def novelty_problems(dataset: StoredDataset, split: Split, pool: Pool) -> Iterator[str]:
    """Each level against the worlds that have training rows, whatever the manifest calls them."""
    groups = Groups(split, pool)
    training = _worlds_in(dataset, dataset["train"].worlds)
    trained = Experience(world.rules for world in training)
    for name in sorted(groups.held_out & trained.rules):
        yield f"training holds {name}, which the split holds out"
    for world in dataset.worlds if not dataset.varied else ():
        if not pool.admits(world.rules):
            yield f"{name_of(world.rules)} is no combination that the pool allows"
    exposed = sum(groups.exposes(world.rules) for world in training)
    if exposed != (allowed := split.exposed_among(len(training))[0]):
        yield f"{exposed} training worlds are exposed, and the split says {allowed}"

    def fault(level: str, world: WorldRecord) -> str:
        untrained = trained.untrained(world.rules)
        if level in ("L0", "validation"):
            return "" if trained.has_world(world.rules) else "is not a training world"
        if trained.has_world(world.rules):
            return "is also a training world"
        if level == "L3":
            if not untrained or untrained != world.held_out:
                return "has a held-out rule that training holds"
            return "" if world.supported == trained.supports(untrained, pool) else "is mislabelled"
        if untrained:
            return f"holds the untrained rule {untrained[0]}"
        if level == "L2" and groups.apart:
            return "" if groups.mixes(world.rules) else "does not mix the split's two groups"
        if level == "L2" and groups.separates:
            return "" if groups.mixes(world.rules) else "holds none of the split's pairs"
        return "has no new pair" if level == "L2" and trained.has_every_pair(world.rules) else ""

    for level, part in dataset.parts.items():
        for world in _worlds_in(dataset, part.worlds) if level != "train" else ():
            if problem := fault(level, world):
                yield f"the {level} world {name_of(world.rules)} {problem}"


def larger_problems(dataset: StoredDataset, larger: StoredDataset) -> Iterator[str]:
    """The larger grid's levels are as new as they claim if their worlds are those of `dataset`."""
    split, sources = dataset._manifest.recipe.split, dataset._manifest.sources
    wanted = {**sources.lets, **(split.test_let if split else {})}
    found = larger._manifest.sources
    if (found.lets, [*found.files.values()]) != (wanted, [*sources.files.values()]):
        yield "the larger grid's rules are not the family's, with the split's `test_let`"
    if larger.board.size <= dataset.board.size:
        yield "the larger grid has no more cells than training's"
    for level, part in larger.parts.items():
        own = _worlds_in(dataset, dataset[level].worlds) if level in dataset.levels else []
        known = {(world.rules, world.held_out) for world in own}
        for world in _worlds_in(larger, part.worlds):
            if (world.rules, world.held_out) not in known:
                yield f"the larger {level} world {name_of(world.rules)} is not one of {level}"


def _worlds_in(dataset: StoredDataset, rows: Integers) -> list[WorldRecord]:
    return [dataset.worlds[index] for index in np.unique(rows)]
