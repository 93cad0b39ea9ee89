"""Making a dataset: a benchmark from a family, or the puzzles of one world."""

import secrets
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from gw.compiler.digging import Digger, SymmetryName
from gw.compiler.digging.parallel import cores
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.kernel import supports
from gw.compiler.grid import Board
from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import Deadline, Progress, derive_seed, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.builds.row_digging import (
    Filler,
    Order,
    blank_range,
    joined,
    order_size,
    orders_of,
)
from gw.worlds.datasets.builds.screening import Screen, default_min_grids
from gw.worlds.datasets.builds.selection import Selection
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.dataset import Dataset
from gw.worlds.datasets.store.fingerprints import fingerprints, first_occurrences, on_test_side
from gw.worlds.datasets.store.manifest import STAGING, PartName, Plan, Recipe, WorldRecord
from gw.worlds.datasets.store.novelty import Combination
from gw.worlds.datasets.store.splits import load_split
from gw.worlds.datasets.store.staging import Staging, sources_of, unfinished_recipe, write_dataset
from gw.worlds.loading import load

Blanks: TypeAlias = int | range | tuple[int, int]

_L0_WORLDS = 50
_TEST_PUZZLES = 200
_STOCK_OF_A_BENCHMARK_WORLD = 128
_STOCK_OF_A_LONE_WORLD = range(16, 1_025)
_MOST_HELD_OUT_OF_A_LONE_WORLD = 2_000
_DIGGERS_KEPT = 1_024


def build_dataset(
    family: World | str | Path,
    output: str | Path,
    *,
    split: str | Path = "mixed",
    draw: int = 0,
    worlds: int = 500,
    puzzles: int = 2_000,
    test_worlds: int = 30,
    test_puzzles: int | None = None,
    blanks: Blanks | None = None,
    minimal: bool = False,
    min_grids: int | None = None,
    strict: bool = False,
    uniform: bool = False,
    seed: int = 0,
    engine: EngineName = "auto",
    jobs: int | None = None,
    timeout: float | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Dataset:
    """Build a benchmark of `worlds` training worlds with `puzzles` training puzzles each.

    If `output` holds the same benchmark, finished or not, it is opened or resumed.
    """
    base = family if isinstance(family, World) else load(family)
    pool = pool_of(base)
    chosen_split = load_split(split, pool)
    if base.added:
        hint = "`apply` it in the family's file"
        raise bad_input(f"a benchmark's family cannot have `{base.added[0].name}` added", hint=hint)
    if test_worlds < 1 or (test_puzzles is not None and test_puzzles < 1):
        raise bad_input("test_worlds and test_puzzles must be at least 1")
    recipe = _recipe(
        kind="benchmark",
        split=chosen_split,
        seed=seed,
        draw=draw,
        worlds=worlds,
        puzzles=puzzles,
        test_worlds=test_worlds,
        test_puzzles=test_puzzles or min(_TEST_PUZZLES, puzzles),
        blanks=_limits(blanks, base.board),
        minimal=minimal,
        min_grids=default_min_grids(base.board) if min_grids is None else min_grids,
        uniform=uniform,
        strict=strict,
    )
    deadline = Deadline.after(timeout)

    @lru_cache(_DIGGERS_KEPT)
    def digger(names: Combination, exactly: bool) -> Digger:
        return Digger(base.with_rules(names), engine=engine, uniform=exactly, deadline=deadline)

    def make_plan() -> Plan:
        notes = Path(output) / STAGING / "screened.json"
        screen = Screen(base, recipe, lambda names: digger(names, False), notes)
        selection = Selection(base, pool, chosen_split, recipe, screen, progress)
        return Plan(
            recipe=recipe,
            engine=engine,
            left_out=selection.left_out,
            sources=sources_of(base),
            worlds=tuple(selection.worlds),
        )

    def fill(staging: Staging) -> None:
        records = staging.plan.worlds
        for index in range(staging.stocked_worlds(), len(records)):
            progress(index, len(records), "drawing examples")
            names = records[index].rules
            stock_seed = derive_seed(seed, draw, "examples", *names)
            train_side = strict and records[index].role == "train"
            stock = _stock(
                digger(names, uniform), stock_seed, _STOCK_OF_A_BENCHMARK_WORLD, train_side
            )
            staging.add_stock(index, stock)
        total = worlds * puzzles + len(records) * recipe.test_puzzles
        filler = Filler(
            staging, lambda i: digger(records[i].rules, uniform), "none", total, progress
        )
        # A SAT solver holds the interpreter's lock, so threads help the kernel alone.
        threaded = engine in ("auto", "kernel") and all(
            supports(base.with_rules(world.rules)) for world in records
        )
        filler.fill(_benchmark_orders(base, staging.plan), cores(jobs) if threaded else 1)

    return write_dataset(Path(output), base, recipe, make_plan, fill, force)


def _benchmark_orders(family: World, plan: Plan) -> Iterator[Order]:
    recipe = plan.recipe
    places = range(len(plan.worlds))
    sizes = [order_size(family.with_rules(world.rules)) for world in plan.worlds]

    def held_out_part(index: int) -> PartName:
        role = plan.worlds[index].role
        return role if role != "train" else "L0" if index < _L0_WORLDS else "validation"

    def orders(part: PartName, index: int, rows: int) -> Iterator[Order]:
        stream = "train" if part == "train" else "held out"
        seed = derive_seed(recipe.seed, recipe.draw, stream, *plan.worlds[index].rules)
        return orders_of(part, index, seed, rows, sizes[index])

    # Test worlds come first, so that their puzzles do not depend on the training worlds.
    for index in (*places[recipe.worlds :], *places[: recipe.worlds]):
        yield from orders(held_out_part(index), index, recipe.test_puzzles)
    for index in places[: recipe.worlds]:
        yield from orders("train", index, recipe.puzzles)


def dig_dataset(
    world: World | str | Path,
    output: str | Path,
    count: int,
    *,
    blanks: Blanks | None = None,
    symmetry: SymmetryName = "none",
    uniform: bool = False,
    seed: int | None = None,
    engine: EngineName = "auto",
    jobs: int | None = None,
    timeout: float | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Dataset:
    """Dig `count` puzzles of one world, minimal unless `blanks` is given. The last tenth is L0.

    Without a `seed`, an unfinished dataset in `output` keeps its own, and a new one draws one.
    """
    lone = world if isinstance(world, World) else load(world)
    if seed is None:
        unfinished = unfinished_recipe(Path(output))
        seed = unfinished.seed if unfinished else secrets.randbits(32)
    recipe = _recipe(
        kind="dug",
        seed=seed,
        puzzles=count,
        blanks=_limits(blanks, lone.board),
        minimal=blanks is None,
        symmetry=symmetry,
        uniform=uniform,
    )
    digger = Digger(lone, engine=engine, uniform=uniform, deadline=Deadline.after(timeout))

    @cache
    def held_out() -> int:
        # Each grid has its own puzzles, so however few there are, half stay free for training.
        wanted = lone_held_out(count)
        return wanted and digger.count(2 * wanted) // 2

    def make_plan() -> Plan:
        # A dig that cannot succeed fails here, before anything is replaced.
        digger.dig(seed, range(1), blank_range(recipe.blanks), symmetry)
        names = tuple(rule.name for rule in lone.added)
        return Plan(
            recipe=recipe,
            engine=engine,
            left_out={} if held_out() else {"L0": "it needs two puzzles and two grids"},
            sources=sources_of(lone),
            worlds=(WorldRecord(rules=names, blanks=recipe.blanks, sampling=digger.sampling),),
        )

    def fill(staging: Staging) -> None:
        if not staging.stocked_worlds():
            size = min(max(count // 10, _STOCK_OF_A_LONE_WORLD[0]), _STOCK_OF_A_LONE_WORLD[-1])
            staging.add_stock(0, _stock(digger, derive_seed(seed, "examples"), size, False))
        if held_out() and not staging.rows("L0"):
            batches = []
            indexes = range(count - held_out(), count)
            for batch in digger.batches(seed, indexes, blank_range(recipe.blanks), symmetry, jobs):
                batches.append(batch)
                progress(sum(len(dug.puzzles) for dug in batches), count, "digging")
            staging.add(0, {"L0": joined(batches)})
        filler = Filler(staging, lambda _: digger, symmetry, count, progress)
        filler.fill_train(seed, count - staging.rows("L0"), jobs)

    return write_dataset(Path(output), lone, recipe, make_plan, fill, force)


def lone_held_out(count: int) -> int:
    return min(max(count // 10, 1), _MOST_HELD_OUT_OF_A_LONE_WORLD, count - 1)


def _stock(digger: Digger, seed: int, size: int, train_side: bool) -> Integers:
    """The distinct grids among `size` samples, and among more if those leave too few to choose."""
    for draws in (size, 16 * size):
        grids = digger.sample(seed, range(draws))
        grids = grids[first_occurrences(fingerprints(grids))]
        grids = grids[~on_test_side(grids)] if train_side else grids
        if len(grids) > size // 4:
            break
    return grids[:size]


def _limits(blanks: Blanks | None, board: Board) -> tuple[int, int] | None:
    if blanks is None:
        return None
    if isinstance(blanks, range):
        blanks = blanks.start, blanks.stop - 1
    low, high = (blanks, blanks) if isinstance(blanks, int) else blanks
    if not 0 <= low <= high or low > board.size:
        raise bad_input(f"{low}..{high} is no range of blanks on a grid of {board.size} cells")
    return low, min(high, board.size)


def _recipe(**fields: Any) -> Recipe:
    try:
        return Recipe(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise bad_input(f"{first['loc'][0]}: {first['msg']}") from None
