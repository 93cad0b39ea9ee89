"""A benchmark's test worlds once more, on a larger grid than training's."""

from dataclasses import replace

from gw.compiler.queries.inferring import pool_of
from gw.compiler.support.jobs import JobError
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.worlds.datasets.builds.benchmark import write_benchmark
from gw.worlds.datasets.builds.row_digging import Work
from gw.worlds.datasets.builds.screening import Screen
from gw.worlds.datasets.builds.selection import Choice
from gw.worlds.datasets.builds.supply import Sift
from gw.worlds.datasets.builds.writing import sources_of
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.arrays import runs
from gw.worlds.datasets.store.manifest import LARGER, WorldRecord
from gw.worlds.datasets.store.parts import PARTS, PartName
from gw.worlds.datasets.store.splits import Split
from gw.worlds.loading import restore


def enlarged(family: World, split: Split) -> World:
    """The family with the split's `test_let`, which must give it more cells."""
    sources, setting = sources_of(family), f"the `test_let` of the split `{split.name}`"
    try:
        larger = restore(replace(sources, lets={**sources.lets, **dict(split.test_let)}))
    except InputError as error:
        first = error.diagnostics[0]
        title = f"{setting} does not suit {family.name}: {first.title}"
        hint = "it sets top-level values, such as the n of `let n = 6` and `grid n by n`"
        raise bad_input(title, first.span, hint=hint) from None
    if larger.board.size <= family.board.size:
        cells = f"{larger.board.size} cells, and training has {family.board.size}"
        raise bad_input(f"{setting} must make the grid larger, but gives {cells}")
    if {r.name for r in pool_of(larger).instances}.isdisjoint(
        r.name for r in pool_of(family).instances
    ):
        hint = "give the rules arguments that keep their names at any size, as in `Rising(1)`"
        raise bad_input(f"{setting} leaves no instance of the pool with its name", hint=hint)
    return larger


def write_larger(dataset: Dataset, family: World, work: Work) -> None:
    """Build, resume or open the levels of `dataset` on the grid of the enlarged `family`."""
    recipe, pool = dataset._manifest.recipe, pool_of(family)
    growth, names = family.board.size / dataset.board.size, {r.name for r in pool.instances}
    blanks = recipe.blanks and tuple(int(growth * number) for number in recipe.blanks)
    recipe = recipe.model_copy(update={"tests_of": dataset.content_hash, "blanks": blanks})

    def carries_over(world: WorldRecord, screen: Screen) -> bool:
        if not names.issuperset(world.rules) or not pool.admits(world.rules):
            return False
        if not screen.passes(world.rules, "L1"):
            return False
        others = tuple(name for name in world.rules if name not in world.held_out)
        is_tested = recipe.strict and world.held_out
        return not is_tested or screen.may_imply(others).isdisjoint(world.held_out)

    def choose(screen: Screen, sift: Sift) -> Choice:
        worlds: list[WorldRecord] = []
        left_out: dict[PartName, str] = {}
        for level in PARTS:
            before = len(worlds)
            for index, _ in runs(dataset[level].worlds) if level in dataset.levels else ():
                work.progress(len(worlds), 4 * recipe.test_worlds, "choosing larger worlds")
                world = dataset.worlds[index]
                if len(worlds) - before < recipe.test_worlds and carries_over(world, screen):
                    measured = {
                        "blanks": screen.blanks(world.rules),
                        "sampling": screen.sampling(world.rules),
                    }
                    worlds.append(world.model_copy(update=measured))
            if level in ("train", "validation"):
                left_out[level] = "the larger grid is for tests alone"
            elif len(worlds) == before:
                reason = "none of its worlds is one on the larger grid"
                left_out[level] = dataset.left_out.get(level, reason)
        if not worlds:
            cause = f"no test world of {family.name} is a world on the larger grid."
            raise JobError(f"{cause} {screen.failures()}".strip())
        return worlds, left_out

    write_benchmark(family, dataset.path / LARGER, recipe, choose, work)
