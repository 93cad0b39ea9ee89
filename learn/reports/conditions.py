"""Finding the runs, and grouping those that differ only in their seed."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, TypeVar

from gw.learn.models import own
from gw.learn.models.config import Config
from gw.learn.models.interface import Scores
from gw.learn.models.registry import configure, with_nulls
from gw.learn.models.slots.metrics import SlotScores
from gw.learn.reports.measures import SETUPS
from gw.learn.runs import manifest as runs
from gw.learn.runs.folder import Run, RunLike, open_run
from gw.learn.sweeps import folder as sweeps
from gw.worlds.datasets.formats.graded import GRADED, Graded, read_graded
from gw.worlds.datasets.store.manifest import read_manifest as read_dataset_manifest

_Scores = TypeVar("_Scores", bound=Scores, covariant=True)

# These are in every label, or change nothing that is reported.
_UNREMARKABLE = {"seed", "model", "setup", "initializer", "validations", "eval_batch", "log_levels"}


@dataclass(frozen=True, slots=True)
class Condition(Generic[_Scores]):
    """Runs of one recipe on one dataset or family. `config` is as they were scored."""

    config: Config
    split: str
    draw: int
    variant: str
    runs: tuple[Run, ...]
    scores: tuple[_Scores, ...]
    label: str = ""

    @property
    def title(self) -> str:
        """The label, with its setup explained."""
        setup = str(self.config.condition.get("setup", ""))
        words = [f"{w} ({SETUPS[w]})" if w == setup and w else w for w in self.label.split(", ")]
        return ", ".join(words)

    @property
    def source(self) -> str:
        """The family and the split of its dataset, if it has one."""
        return self.split and f"{Path(self.runs[0].family.name).stem}: {self.split}"

    @property
    def steps(self) -> str:
        least, most = min(run.steps for run in self.runs), max(run.steps for run in self.runs)
        return str(least) if least == most else f"{least} to {most}"


@dataclass(slots=True)
class Findings:
    titles: list[str] = field(default_factory=list)
    conditions: list[Condition[Scores]] = field(default_factory=list)
    graded: dict[Path, Graded] = field(default_factory=dict)
    unfinished: list[str] = field(default_factory=list)


def find_conditions(sources: Sequence[RunLike]) -> Findings:
    found = Findings()
    splits: dict[str | None, tuple[str, int]] = {}
    for source in sources:
        path = source.path if isinstance(source, Run) else Path(source)
        if (path / sweeps.MANIFEST).exists():
            _add_sweep(found, path)
            continue
        graded = [*path.glob(GRADED), *sorted(path.glob(f"*/{GRADED}"))]
        found.graded |= {file.resolve(): read_graded(file.parent) for file in graded}
        for run in map(open_run, _runs_in(source, path, may_be_empty=bool(graded))):
            if run.scores is None:
                found.unfinished.append(str(run.path))
                continue
            if run.dataset_hash not in splits:
                splits[run.dataset_hash] = _split_of(run)
            split, draw = splits[run.dataset_hash]
            found.conditions.append(Condition(run.config, split, draw, "", (run,), (run.scores,)))
    found.conditions = _labelled(_merged(found.conditions))
    return found


def _runs_in(source: RunLike, path: Path, may_be_empty: bool) -> Sequence[RunLike]:
    within = sorted(manifest.parent for manifest in path.glob(f"*/{runs.MANIFEST}"))
    return within if (within or may_be_empty) and not (path / runs.MANIFEST).exists() else [source]


def _add_sweep(found: Findings, path: Path) -> None:
    manifest = sweeps.read_manifest(path)
    found.titles.append(manifest.title)
    for trial in manifest.trials:
        folder = sweeps.run_path(path, trial.run)
        run = open_run(folder) if (folder / runs.MANIFEST).exists() else None
        if run is None or (scores := sweeps.scores_of(trial, run)) is None:
            found.unfinished.append(trial.name)
            continue
        config = run.config.at_test_time(with_nulls(type(run.config), trial.evaluation))
        found.conditions.append(
            Condition(config, trial.split, trial.draw, trial.variant, (run,), (scores,))
        )


def _split_of(run: Run) -> tuple[str, int]:
    if run.dataset_hash is None:
        return "", 0
    if (path := run.dataset_path) is None:
        return f"dataset {run.dataset_hash[:8]}", 0
    recipe = read_dataset_manifest(path).recipe
    return recipe.split.name if recipe.split else path.name, recipe.draw


def _merged(singles: list[Condition[Scores]]) -> list[Condition[Scores]]:
    groups: dict[object, dict[Path, Condition[Scores]]] = defaultdict(dict)
    for single in singles:
        (run,) = single.runs
        recipe = single.config.model_copy(update={"seed": 0})
        groups[recipe, single.variant, _learned_from(run)][run.path.resolve()] = single
    merged = []
    for group in groups.values():
        members = sorted(group.values(), key=lambda member: member.config.seed)
        all_runs = tuple(member.runs[0] for member in members)
        all_scores = tuple(member.scores[0] for member in members)
        merged.append(replace(members[0], runs=all_runs, scores=all_scores))
    return merged


def _learned_from(run: Run) -> Hashable:
    return run.dataset_hash or (run.family.board, run.family.rules, run.family.pool)


def _labelled(conditions: list[Condition[Scores]]) -> list[Condition[Scores]]:
    """Label each by what it is, and by whatever else tells it from those of the same name."""
    several_models = len({c.config.model for c in conditions if c.runs[0].dataset_hash}) > 1
    namesakes = defaultdict(list)
    for condition in conditions:
        place = (condition.source, condition.draw, len(condition.runs[0].family.board.symbols))
        namesakes[place, _name(condition, several_models)].append(condition)
    return [
        replace(condition, label=", ".join([name, *_distinctions(condition, group)]))
        for (_, name), group in namesakes.items()
        for condition in group
    ]


def _name(condition: Condition[Scores], with_model: bool) -> str:
    config, variant, scores = condition.config, condition.variant, condition.scores[0]
    if isinstance(scores, SlotScores):
        name = scores.initializer + "_final_query" * (scores.supervision == "final_query")
        return variant if variant.startswith(name) else ", ".join(filter(None, (name, variant)))
    told = map(str, config.condition.values())
    return ", ".join(filter(None, (config.model * with_model, *told, variant)))


def _distinctions(condition: Condition[Scores], group: list[Condition[Scores]]) -> Iterator[str]:
    run = condition.runs[0]
    if len({other.config.preset for other in group}) > 1:
        yield f"preset={condition.config.preset}"
    for key, value in changed_settings(condition).items():
        if any(getattr(other.config, key, None) != value for other in group):
            yield f"{key}={value}"
    if len({_learned_from(other.runs[0]) for other in group}) > 1:
        yield f"dataset {run.dataset_hash[:8]}" if run.dataset_hash else run.family.name


def changed_settings(condition: Condition[Scores]) -> dict[str, object]:
    """Where its settings differ from those of its preset."""
    config = condition.config
    identity = config.model_dump(include={"model", "preset", "setup", "initializer"})
    if own.is_own(config.model):
        preset = condition.runs[0]._manifest.defaults or {}
    else:
        preset = dict(configure(identity, condition.runs[0].family))
    return {
        key: value
        for key, value in (config.stored().items() if own.is_own(config.model) else config)
        if key not in _UNREMARKABLE and value is not None and value != preset.get(key)
    }
