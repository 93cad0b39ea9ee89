"""Filling a benchmark: the examples and the puzzles of many worlds of one family."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from math import ceil
from pathlib import Path

from gw.compiler.digging import Digger
from gw.compiler.digging.parallel import cores
from gw.compiler.support.jobs import JobError, derive_seed
from gw.compiler.world import World
from gw.worlds.datasets.builds.matching import Hardness
from gw.worlds.datasets.builds.partners import Matchmaker
from gw.worlds.datasets.builds.row_digging import Filler, Stream, Work, stock_of
from gw.worlds.datasets.builds.screening import Screen
from gw.worlds.datasets.builds.selection import Choice
from gw.worlds.datasets.builds.supply import Sift
from gw.worlds.datasets.builds.twin_filling import TwinFiller
from gw.worlds.datasets.builds.twin_search import TwinSearch
from gw.worlds.datasets.builds.writing import sources_of, write_dataset
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.manifest import STAGING, Outline, Recipe, Role, WorldRecord
from gw.worlds.datasets.store.novelty import Combination
from gw.worlds.datasets.store.parts import PartName
from gw.worlds.datasets.store.sides import LEAST_VALIDATION
from gw.worlds.datasets.store.staging import Staging

_L0_WORLDS = 50
_STOCK = 128
_DIGGERS_KEPT = 1_024


def write_benchmark(
    family: World,
    output: Path,
    recipe: Recipe,
    choose: Callable[[Screen, Sift], Choice],
    work: Work,
) -> Dataset:
    """Build, resume or open the benchmark of the worlds that `choose` picks."""

    @lru_cache(_DIGGERS_KEPT)
    def digger(names: Combination, uniform: bool) -> Digger:
        world = family.with_rules(names)
        return Digger(world, engine=work.engine, uniform=uniform, deadline=work.deadline)

    hardness = Hardness(recipe, lambda names: digger(names, False))
    search = TwinSearch(
        lambda names: digger(names, False),
        lambda names: digger(names, recipe.uniform),
        hardness,
        derive_seed(recipe.seed, recipe.draw),
    )

    def make_plan() -> Outline:
        notes = output / STAGING / "screened.json"
        screen = Screen(
            family, recipe, lambda w: digger(w, False), notes, work.engine, cores(work.jobs)
        )
        with closing(screen):
            worlds, reasons, replaced = _cast(recipe, screen, search, choose)
        if recipe.strict and not recipe.tests_of and not _validation_rows(recipe, worlds):
            reasons["validation"] = f"it needs {LEAST_VALIDATION} puzzles, and training has fewer"
        return Outline(
            recipe=recipe,
            engine=work.engine,
            left_out=reasons,
            replaced=replaced,
            unused={} if recipe.tests_of else screen.unused(world.rules for world in worlds),
            matched=hardness.targets(),
            sources=sources_of(family),
            worlds=tuple(worlds),
        )

    def fill(staging: Staging) -> None:
        worlds = staging.plan.worlds

        def digger_at(index: int) -> Digger:
            return digger(worlds[index].rules, recipe.uniform)

        for index in range(staging.stocked_worlds(), len(worlds)):
            work.progress(index, len(worlds), "drawing examples")
            seed = derive_seed(recipe.seed, recipe.draw, "examples", *worlds[index].rules)
            train_side = recipe.strict and worlds[index].role == "train"
            staging.add_stock(index, stock_of(digger_at(index), seed, _STOCK, train_side))
        filler = (
            TwinFiller(staging, search, work)
            if recipe.twins
            else Filler(staging, digger_at, work, hardness)
        )
        filler.fill(list(_streams(recipe, worlds)))

    return write_dataset(output, family, recipe, make_plan, fill, work.force)


def _cast(
    recipe: Recipe, screen: Screen, search: TwinSearch, choose: Callable[[Screen, Sift], Choice]
) -> tuple[Sequence[WorldRecord], dict[PartName, str], dict[Role, int]]:
    """Worlds that have the kind of puzzle asked for, why a level has none, and how many did not."""
    hardness, matchmaker = search.hardness, Matchmaker(search, screen, recipe)
    replaced = matchmaker.replaced if recipe.twins else hardness.replaced
    lack = "no twins with the partners tried" if recipe.twins else "too few puzzles"
    lack += f", at {hardness}" if hardness.limits else ""
    try:
        if recipe.twins:
            chosen, left_out = choose(screen, matchmaker.sift)
            chosen = matchmaker.with_partners(chosen)
        else:
            chosen, left_out = choose(screen, lambda w, role, _: hardness.sift(screen, w, role))
    except JobError as error:
        if type(error) is not JobError or not (count := replaced().get("train")):
            raise
        raise JobError(f"{count:,} worlds had {lack}, so {error}") from None
    reasons, roles = dict(left_out), {world.role for world in chosen}
    for role, count in replaced().items():
        if role not in roles:
            reasons[role] = f"its {count:,} worlds had {lack}"
    if recipe.twins and "L3" in reasons and "L3" in replaced():
        reasons["L3"] += ", and a partner must hold another held-out rule"
    return chosen, reasons, replaced()


def _validation_rows(recipe: Recipe, worlds: Sequence[WorldRecord]) -> int:
    """The rows that each training world of a strict benchmark gives to `validation`."""
    least = ceil(LEAST_VALIDATION / sum(world.role == "train" for world in worlds))
    rows = max(recipe.test_puzzles, least)
    return rows if least <= max(recipe.puzzles, recipe.test_puzzles) else 0


def _streams(recipe: Recipe, worlds: Sequence[WorldRecord]) -> Iterator[Stream]:
    def stream(index: int, rows: dict[PartName, int]) -> Stream:
        name = "train" if "train" in rows else "held out"
        seed = derive_seed(recipe.seed, recipe.draw, name, *worlds[index].rules)
        return Stream(index, seed, {part: count for part, count in rows.items() if count})

    # Test worlds come first, so that their puzzles do not depend on the training worlds.
    for index, world in enumerate(worlds):
        if world.role != "train":
            yield stream(index, {world.role: recipe.test_puzzles})
    trained = [index for index, world in enumerate(worlds) if world.role == "train"]
    if recipe.tests_of:
        yield from (stream(index, {"L0": recipe.test_puzzles}) for index in trained)
        return
    if recipe.strict:
        validation = _validation_rows(recipe, worlds)
        for index in trained:
            tested = recipe.test_puzzles if index < _L0_WORLDS else 0
            yield stream(index, {"train": recipe.puzzles, "validation": validation, "L0": tested})
        return
    for index in trained:
        yield stream(index, {"L0" if index < _L0_WORLDS else "validation": recipe.test_puzzles})
    for index in trained:
        yield stream(index, {"train": recipe.puzzles})
