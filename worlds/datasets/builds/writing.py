"""What a build does with its folder: start a dataset, resume it, open it, or refuse."""

import shutil
from collections.abc import Callable
from pathlib import Path

from gw.compiler.support.files import sole_writer
from gw.compiler.support.jobs import JobError
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.dsl.sources import Sources
from gw.worlds.datasets.dataset import Dataset, open_dataset
from gw.worlds.datasets.store.manifest import MANIFEST, STAGING, Outline, Recipe, read_manifest
from gw.worlds.datasets.store.staging import Journal, Staging, is_sealed, publish, read_journal

_CHOOSE_OR_FORCE = "choose another folder, or add --force"


def write_dataset(
    folder: Path,
    world: World,
    recipe: Recipe,
    make_plan: Callable[[], Outline],
    fill: Callable[[Staging], None],
    force: bool,
) -> Dataset:
    """Build, resume or just open the dataset of this recipe. `fill` adds the rows still missing."""
    staged = folder / STAGING
    if not force and not staged.exists() and _is_finished(folder, world, recipe):
        return open_dataset(folder)  # No lock, so the folder may be read-only.
    with sole_writer(folder):
        if staged.is_symlink():
            raise bad_input(f"{staged} is a link", hint="remove it, or choose another folder")
        # A stopped --force is no leave to replace the finished dataset without one.
        if not force and _is_finished(folder, world, recipe):
            return open_dataset(folder)
        journal = read_journal(folder)
        if journal is None or _differences(journal.plan, world, recipe):
            journal = Journal(plan=make_plan())
            shutil.rmtree(staged, ignore_errors=True)
            staged.mkdir()
        if not is_sealed(folder):
            _complete(Staging(folder, world.board, journal), fill)
        publish(folder)
    return open_dataset(folder)


def _is_finished(folder: Path, world: World, recipe: Recipe) -> bool:
    """Whether the folder holds this dataset. One that holds somebody's other work is refused."""
    if (folder / MANIFEST).exists():
        if differences := _differences(read_manifest(folder), world, recipe):
            title = f"{folder} already holds another dataset, which differs in {differences}"
            raise bad_input(title, hint=_CHOOSE_OR_FORCE)
        return True
    if journal := read_journal(folder):
        if not (differences := _differences(journal.plan, world, recipe)):
            return False
        if journal.has_puzzles:
            title = f"{folder} holds an unfinished dataset, which differs in {differences}"
            raise bad_input(title, hint=f"repeat its command to resume it, {_CHOOSE_OR_FORCE}")
    if folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise bad_input(f"{folder} is not empty", hint=_CHOOSE_OR_FORCE)
    return False


def sources_of(world: World) -> Sources:
    if world._sources is None:
        raise bad_input(f"{world.name} has no source text to store", hint="make it with `load`")
    return world._sources


def _complete(staging: Staging, fill: Callable[[Staging], None]) -> None:
    staging.checkpoint()
    try:
        fill(staging)
    except (KeyboardInterrupt, JobError):
        staging.checkpoint()
        raise
    staging.seal()


def _differences(plan: Outline, world: World, recipe: Recipe) -> str:
    held, wanted = _identity(plan.recipe, plan.sources), _identity(recipe, sources_of(world))
    return ", ".join(key for key in wanted if held[key] != wanted[key])


def _identity(recipe: Recipe, sources: Sources) -> dict[str, object]:
    """What decides a dataset's puzzles. The paths by which its files were found do not."""
    rules = Path(sources.entry).name, [*sources.files.values()], sources.lets, sources.rules
    return {"rules": rules, **dict(recipe)}
