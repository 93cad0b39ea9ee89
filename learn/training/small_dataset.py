"""The dataset that a run builds for itself when it is given none."""

from pathlib import Path

from gw.compiler.support.jobs import Progress
from gw.compiler.world import World
from gw.learn.evaluation.evaluating import Notify
from gw.worlds.datasets import Dataset, build_dataset, dig_dataset
from gw.worlds.datasets.builds.combinations import number_of_combinations
from gw.worlds.datasets.builds.single_world import build_single_world

_WORLDS, _PUZZLES, _TEST_PUZZLES = 300, 400, 40
_GENERATED = 2_000
# A small pool must keep combinations for the test levels, and some are no worlds at all.
_COMBINATIONS_A_WORLD = 3


def small_dataset(
    world: World, path: Path, force: bool, progress: Progress, notify: Notify
) -> Dataset:
    """A benchmark of a family or of the combinations of one world's rules, or a genre's puzzles."""

    def report(done: float, total: float, note: str) -> None:
        progress(done, total, f"(dataset) {note}")

    notify(f"No --data was given, so a small dataset of {world.name} is built in {path}")
    if world.pool and not world.added:
        worlds = min(_WORLDS, number_of_combinations(world.pool) // _COMBINATIONS_A_WORLD)
        return build_dataset(
            world,
            path,
            worlds=max(1, worlds),
            puzzles=_PUZZLES,
            test_puzzles=_TEST_PUZZLES,
            force=force,
            progress=report,
        )
    if world.is_generator:
        return dig_dataset(world, path, _GENERATED, seed=0, force=force, progress=report)
    dataset = build_single_world(world, path, force=force, progress=report)
    if lesser := sum(record.rules != dataset.varied for record in dataset.worlds):
        base = " + ".join(rule.name for rule in dataset.base.rules)
        whole = (
            f"Only the test level {dataset.levels[-1]} has them all."
            if lesser < len(dataset.worlds)
            else "No test has them all, since together they leave too few grids to set some apart."
        )
        over = f", over {base}" if base else ""
        notify(f"Training has {lesser} combination{'s' * (lesser > 1)} of its rules{over}. {whole}")
    else:
        notify(
            f"{world.name} has nothing to vary: fewer of its rules make no other world with "
            "puzzles. Training and test share the one world, and no grid."
        )
    return dataset
