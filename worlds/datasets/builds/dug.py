"""Filling the dataset of `gw dig -o`: the puzzles of one world, parted by grid."""

from pathlib import Path

from gw.compiler.digging import Digger
from gw.compiler.support.jobs import derive_seed
from gw.compiler.world import World
from gw.worlds.datasets.builds.row_digging import (
    Filler,
    Stream,
    Work,
    dig_by,
    stock_of,
)
from gw.worlds.datasets.builds.writing import sources_of, write_dataset
from gw.worlds.datasets.dataset import Dataset
from gw.worlds.datasets.store.manifest import Outline, Recipe, WorldRecord
from gw.worlds.datasets.store.parts import PartName
from gw.worlds.datasets.store.sides import LEAST_VALIDATION, held_out_sizes
from gw.worlds.datasets.store.staging import Staging

_LEAST_STOCK, _MOST_STOCK = 16, 1_024
# A held-out part gets an eighth of the grids, and a score on one or two grids says nothing.
LEAST_GRIDS: dict[PartName, int] = {"L0": 32, "validation": LEAST_VALIDATION}


def parts_left_out(grids: int, puzzles: int) -> dict[PartName, str]:
    left_out = {}
    for part, least in LEAST_GRIDS.items():
        if grids < least:
            left_out[part] = (
                f"the world has too few grids to set some apart: {grids}, and it takes {least}"
            )
        elif part not in held_out_sizes(puzzles):
            left_out[part] = f"-n {puzzles} is too few puzzles to set enough apart"
    return left_out


def rows_wanted(plan: Outline) -> dict[PartName, int]:
    """Training gets the rows of a part that is left out."""
    sizes = held_out_sizes(plan.recipe.puzzles)
    rows = {part: size for part, size in sizes.items() if part not in plan.left_out}
    return rows | {"train": plan.recipe.puzzles - sum(rows.values())}


def write_dug(world: World, output: Path, recipe: Recipe, work: Work) -> Dataset:
    digger = Digger(world, engine=work.engine, uniform=recipe.uniform, deadline=work.deadline)

    def make_plan() -> Outline:
        # A dig that cannot succeed fails here, before anything is replaced.
        next(dig_by(recipe, digger, recipe.seed, range(1), recipe.blanks))
        names = tuple(rule.name for rule in world.added)
        return Outline(
            recipe=recipe,
            engine=work.engine,
            left_out=parts_left_out(digger.count(max(LEAST_GRIDS.values())), recipe.puzzles),
            sources=sources_of(world),
            worlds=(WorldRecord(rules=names, blanks=recipe.blanks, sampling=digger.sampling),),
        )

    def fill(staging: Staging) -> None:
        rows = rows_wanted(staging.plan)
        if not staging.stocked_worlds():
            size = min(max(recipe.puzzles // 10, _LEAST_STOCK), _MOST_STOCK)
            seed = derive_seed(recipe.seed, "examples")
            staging.add_stock(0, stock_of(digger, seed, size, train_side=len(rows) > 1))
        Filler(staging, lambda _: digger, work).fill([Stream(0, recipe.seed, rows)])

    return write_dataset(output, world, recipe, make_plan, fill, work.force)
