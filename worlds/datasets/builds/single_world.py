"""A benchmark from one world: training gets some combinations of its rules, and the test all."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import ceil
from pathlib import Path

from gw.compiler import ir
from gw.compiler.digging import Digger
from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import Progress, no_progress
from gw.compiler.world import Pool, Rule, World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.benchmark import write_benchmark
from gw.worlds.datasets.builds.combinations import shuffled_combinations
from gw.worlds.datasets.builds.row_digging import Work
from gw.worlds.datasets.builds.screening import FEWEST_GRIDS, Screen, default_blanks
from gw.worlds.datasets.builds.selection import Choice, record_of
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.manifest import Recipe, Role, WorldRecord
from gw.worlds.datasets.store.novelty import Combination, Experience
from gw.worlds.datasets.store.varying import varying

# Training worlds, training puzzles in all, and test puzzles a world.
_QUICK = 24, 12_000, 200
_SLOW = 6, 1_200, 40
_QUICK_CELLS = 100
_TRIED_PER_WORLD = 3

_PUZZLES_A_GRID = 4


def build_single_world(
    world: World, output: Path, *, force: bool = False, progress: Progress = no_progress
) -> Dataset:
    """Where no smaller combination is a world of its own, the whole is the one training world.

    Where the whole has too few grids to be tested, the dataset has only the smaller ones.
    """
    family = varying(world, _rules_to_vary(world))
    groups, whole = _groups(pool_of(family)), tuple(rule.name for rule in pool_of(family).instances)
    # A guess from the rules alone, since the dataset must not depend on the engine.
    is_quick = world.board.size <= _QUICK_CELLS and ir.all_narrow(world.constraints)
    worlds, puzzles, tested = _QUICK if is_quick else _SLOW
    worlds = min(worlds, 2 ** len(groups) - 1)
    grids = Digger(world).count(2 * tested)
    if grids < 2 * tested and worlds == 1:  # With fewer rules, training would have more grids.
        puzzles = min(puzzles, _PUZZLES_A_GRID * grids)
    if grids >= FEWEST_GRIDS:
        tested = min(tested, grids // 2)
    recipe = Recipe(
        kind="benchmark",
        varied=whole,
        worlds=worlds,
        puzzles=max(1, puzzles // worlds),
        test_worlds=1,
        test_puzzles=tested,
        blanks=(1, default_blanks(world.board)[1]),
        min_grids=FEWEST_GRIDS,
        strict=True,
    )

    def lesser_worlds(screen: Screen) -> Iterator[Combination]:
        """Those that are not the whole under other names. The bare base is the control."""
        for tried, names in enumerate(islice(_combinations(groups), _TRIED_PER_WORLD * worlds)):
            progress(min(tried, worlds), worlds, "choosing worlds")
            ordered = tuple(filter(names.__contains__, whole))
            if screen.passes(ordered) and screen.may_imply(ordered) != set(whole):
                yield ordered

    def choose(screen: Screen, sift: object) -> Choice:
        training = list(islice(lesser_worlds(screen), worlds)) if grids else []
        if screen.passes(whole, "L1") and (training or screen.passes(whole)):
            return _records(family, training, screen), {}
        if training:
            reason = f"all of {world.name} has too few solved grids to set some apart"
            return _records(family, training, screen)[:-1], {"L1": reason}
        raise bad_input(
            f"{world.name} has too few solved grids with puzzles to show some and test on others",
            hint="train on a world with fewer rules; `gw predict pretrained` takes any world",
        )

    return write_benchmark(family, output, recipe, choose, Work(progress=progress, force=force))


def _rules_to_vary(world: World) -> list[str]:
    """All but the first, which stays as the base if two or more are left to combine."""
    names = list(dict.fromkeys(rule.name for rule in world.rules if rule.constraints))
    if not names:
        raise bad_input(f"{world.name} has no rule, so it has no puzzle to learn from")
    return names[1:] if len(names) > 2 else names


def _groups(pool: Pool) -> list[Combination]:
    """The rules that come and go together: all of a kind, such as four windows, unless that is all.

    So the test joins kinds that training kept apart, and is not one window more than it had.
    """
    kinds = defaultdict(list)
    for rule in pool.instances:
        kinds[rule.kind].append(rule.name)
    alone: list[Combination] = [(rule.name,) for rule in pool.instances]
    return list(map(tuple, kinds.values())) if len(kinds) > 1 else alone


def _combinations(groups: list[Combination]) -> Iterator[set[str]]:
    """The rules of no group, and then those of some groups but not all, in a fixed shuffle."""
    yield set()
    leaders = {group[0]: group for group in groups}
    pool = Pool(tuple(Rule(name, ()) for name in leaders), 1, len(groups) - 1)
    for chosen in shuffled_combinations(pool, 0, frozenset(leaders), lambda names: True):
        yield {name for leader in chosen for name in leaders[leader]}


def _records(family: World, training: list[Combination], screen: Screen) -> list[WorldRecord]:
    pool = pool_of(family)
    whole = tuple(rule.name for rule in pool.instances)
    trained = Experience(training or [whole])

    def record(names: Combination, role: Role) -> WorldRecord:
        _, most = screen.blanks(names) or (1, 1)
        blanks = min(default_blanks(family.board)[0], ceil(most * 2 / 3)), most
        return record_of(names, role, screen, trained, pool).model_copy(update={"blanks": blanks})

    if not training:
        return [record(whole, "train")]
    role: Role = (
        "L3" if trained.untrained(whole) else "L1" if trained.has_every_pair(whole) else "L2"
    )
    return [*(record(names, "train") for names in training), record(whole, role)]
