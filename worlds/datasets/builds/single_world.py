"""A benchmark from one world: training gets some combinations of its rules, and the test all."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from gw.compiler.digging import Digger
from gw.compiler.engines.kernel import supports
from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import Progress, derive_seed, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.benchmark import Choice, write_benchmark
from gw.worlds.datasets.builds.combinations import shuffled_combinations
from gw.worlds.datasets.builds.row_digging import Work
from gw.worlds.datasets.builds.screening import Screen, default_blanks
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.manifest import Recipe, Role, WorldRecord
from gw.worlds.datasets.store.novelty import Combination, Experience
from gw.worlds.datasets.store.varying import varying

# Training worlds, training puzzles in all, and test puzzles a world. SAT digs far more slowly.
_ON_THE_KERNEL = 24, 24_000, 200
_OFF_THE_KERNEL = 6, 1_200, 40
_TRIED_PER_WORLD = 3
_FEWEST_GRIDS = 3  # A solution, and two others as examples.
_PUZZLES_A_GRID = 4
_CALIBRATION_DIGS = 5


def build_single_world(
    world: World, output: Path, *, force: bool = False, progress: Progress = no_progress
) -> Dataset:
    """Where no smaller combination is a world of its own, the whole is the one training world."""
    whole = _rules_to_vary(world)
    family, digger = varying(world, whole), Digger(world)
    worlds, puzzles, tested = _ON_THE_KERNEL if supports(world) else _OFF_THE_KERNEL
    worlds = min(worlds, 2 ** len(whole) - 1)
    grids = digger.count(tested)
    if grids < _FEWEST_GRIDS:
        raise _too_few_grids(world, grids)
    if grids < tested:
        puzzles, tested = min(puzzles, _PUZZLES_A_GRID * grids * worlds), max(1, grids // 2)
    depth = int(np.median(digger.depths(derive_seed("single world"), range(_CALIBRATION_DIGS))))
    low, high = default_blanks(world.board)
    recipe = Recipe(
        kind="benchmark",
        varied=whole,
        worlds=worlds,
        puzzles=puzzles // worlds,
        test_worlds=1,
        test_puzzles=tested,
        blanks=(max(1, min(low, depth // 2)), high),
        min_grids=_FEWEST_GRIDS,
        strict=True,
    )

    def choose(screen: Screen) -> Choice:
        if not screen.passes(whole, "L1"):
            raise _too_few_grids(world, grids)
        training = list(islice(_lesser_worlds(family, worlds, screen, progress), worlds))
        if not training and not screen.passes(whole):
            raise _too_few_grids(world, grids)
        return _records(family, training, screen), {}

    return write_benchmark(family, output, recipe, choose, Work(progress=progress, force=force))


def _rules_to_vary(world: World) -> Combination:
    """All but the first, which stays as the base if two or more are left to combine."""
    names = list(dict.fromkeys(rule.name for rule in world.rules if rule.constraints))
    if not names:
        raise bad_input(f"{world.name} has no rule, so it has no puzzle to learn from")
    varied = names[1:] if len(names) > 2 else names
    return tuple(rule.name for rule in pool_of(varying(world, varied)).instances)


def _lesser_worlds(
    family: World, wanted: int, screen: Screen, progress: Progress
) -> Iterator[Combination]:
    """Combinations that are not the whole under other names. The bare base is the control."""
    pool = pool_of(family)
    whole = frozenset(rule.name for rule in pool.instances)
    others = shuffled_combinations(pool, 0, whole, lambda names: 0 < len(names) < len(whole))
    candidates = islice(chain([()], others), _TRIED_PER_WORLD * wanted)
    for tried, names in enumerate(candidates):
        progress(min(tried, wanted), wanted, "choosing worlds")
        if screen.passes(names) and screen.may_imply(names) != whole:
            yield names


def _records(family: World, training: list[Combination], screen: Screen) -> list[WorldRecord]:
    pool = pool_of(family)
    whole = tuple(rule.name for rule in pool.instances)
    trained = Experience(training or [whole])

    def record(names: Combination, role: Role) -> WorldRecord:
        held_out = trained.untrained(names)
        return WorldRecord(
            rules=names,
            role=role,
            blanks=screen.blanks(names),
            sampling=screen.sampling(names),
            held_out=held_out,
            supported=trained.supports(held_out, pool) if held_out else None,
        )

    if not training:
        return [record(whole, "train")]
    role: Role = (
        "L3" if trained.untrained(whole) else "L1" if trained.has_every_pair(whole) else "L2"
    )
    return [*(record(names, "train") for names in training), record(whole, role)]


def _too_few_grids(world: World, grids: int) -> Exception:
    return bad_input(
        f"{world.name} has too few solved grids to show some and test on others"
        + (f": {grids}" if grids < _OFF_THE_KERNEL[-1] else ", or too few cells that may be blank"),
        hint="train on a world with fewer rules; `gw predict pretrained` takes any world",
    )
