"""From an experiment to its trials, with every setting checked before anything runs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from gw.compiler.support.jobs import derive_seed
from gw.compiler.support.validation import KeyPath, KeyProblem, bad_key
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input, did_you_mean
from gw.learn.models import own
from gw.learn.models.config import Config, PuzzleConfig, Settings, layered
from gw.learn.models.registry import chosen_model, configure, model_kind, with_nulls
from gw.learn.sweeps.experiments import Experiment, Variant
from gw.learn.sweeps.folder import Trial
from gw.learn.training.warm_start import inherited
from gw.worlds.datasets import Dataset, build_dataset, open_dataset
from gw.worlds.datasets.store.splits import load_split
from gw.worlds.loading import load

_MOST_TRIALS = 20_000
_PLAIN = "plain"


@dataclass(frozen=True, slots=True)
class Origin:
    """What runs learn from: a split of a family, a finished dataset, or a family alone."""

    name: str
    family: World
    split: str = ""
    draw: int = 0
    split_file: str | Path | None = None
    finished: Path | None = None


@dataclass(frozen=True, slots=True)
class PlannedRun:
    config: Config
    settings: dict[str, Any]
    origin: Origin
    data: str | None
    dataset_options: dict[str, Any]

    @property
    def identity(self) -> tuple[str, Config]:
        """Trials that agree in this share their training."""
        return self.data or self.origin.name, self.config

    def dataset(self, path: Path, **how: Any) -> Dataset:
        """The run's dataset at `path`, built there unless it is finished."""
        origin = self.origin
        if origin.split_file is None:
            return open_dataset(path)
        options = self.dataset_options | how
        return build_dataset(
            origin.family, path, split=origin.split_file, draw=origin.draw, **options
        )


@dataclass(slots=True)
class Plan:
    trials: list[Trial] = field(default_factory=list)
    runs: dict[str, PlannedRun] = field(default_factory=dict)

    @property
    def datasets(self) -> dict[str, PlannedRun]:
        """The path of each dataset, with a run that learns from it."""
        return {run.data: run for run in self.runs.values() if run.data}


def plan(
    experiment: Experiment, home: Path, overrides: Settings, family: World | None = None
) -> Plan:
    """Paths in the experiment count from `home`. A `family` stands in for the experiment's own."""
    experiment, overrides = _anchored(experiment, home), _with_whole_paths(overrides, Path())
    variants = experiment.variants or {_PLAIN: Variant()}
    setups = experiment.setups or (None,)
    sources = (experiment.splits + experiment.data, experiment.family, *experiment.let.values())
    axes = (*sources, experiment.draws, setups, variants, experiment.seeds)
    if prod(len(axis) or 1 for axis in axes) > _MOST_TRIALS:
        raise bad_input(f"the experiment has over {_MOST_TRIALS:,} runs, which is the limit")
    _refuse_stray_splits(experiment)
    _refuse_idle_keys(experiment)
    planned = Plan()
    run_names: dict[tuple[str, Config], str] = {}
    origins = _origins(experiment, home, overrides, family)
    for origin, setup, (label, variant) in product(origins, setups, variants.items()):
        shared = layered(experiment.settings, variant.settings, overrides)
        told = setup or str(shared.get("setup", PuzzleConfig.model_fields["setup"].default))
        if not variant.covers(origin.split, told, len(origin.family.board.symbols)):
            continue
        if origin.split_file is None and variant.dataset.model_fields_set:
            raise bad_key(
                ("variants", label, "dataset"),
                f"the variant `{label}` changes the dataset, but only a split's is built here",
                hint="name the splits that it is for in `only.splits`",
            )
        options = {**dict(experiment.dataset), **variant.dataset.model_dump(exclude_none=True)}
        options = {key: value for key, value in options.items() if value is not None}
        data = _data_path(origin, options)
        for seed in experiment.seeds:
            grid = {"seed": seed} | ({"setup": setup} if setup else {})
            settings = shared | grid
            layers: dict[KeyPath, Settings] = {("settings",): experiment.settings}
            layers |= {("variants", label, "settings"): variant.settings, (): overrides}
            with _traced_to(layers):
                if clash := min(grid.keys() & shared.keys(), default=None):
                    raise bad_key((clash,), f"`{clash}` is no setting here: list it in `{clash}s`")
                settings = inherited(settings)
                config = configure(settings, origin.family)
            if own.is_own(config.model):  # A job that starts later must find the same code.
                settings["code"] = config.stored()["code"]
            with _traced_to({("variants", label, "evaluation"): variant.evaluation}):
                config.at_test_time(with_nulls(type(config), variant.evaluation))
            _refuse_mismatch(config, data)
            name = _slug(origin.name, setup or "", label, f"seed{seed}")
            wanted = PlannedRun(config, settings, origin, data, options)
            run = run_names.setdefault(wanted.identity, name)
            planned.runs.setdefault(run, wanted)
            planned.trials.append(
                Trial(
                    name=name,
                    run=run,
                    split=origin.split,
                    draw=origin.draw,
                    variant="" if label == _PLAIN else label,
                    settings=settings,
                    evaluation=variant.evaluation,
                    data=data,
                    family=None if data else origin.name,
                )
            )
    _refuse_repeats(planned.trials)
    return planned


def _anchored(experiment: Experiment, home: Path) -> Experiment:
    variants = {
        label: variant.model_copy(update={"settings": _with_whole_paths(variant.settings, home)})
        for label, variant in experiment.variants.items()
    }
    settings = _with_whole_paths(experiment.settings, home)
    return experiment.model_copy(update={"settings": settings, "variants": variants})


def _with_whole_paths(settings: Settings, home: Path) -> Settings:
    """A job may start in another folder."""
    if (run := settings.get("warm_start")) and (home / str(run)).is_dir():
        settings = {**settings, "warm_start": str((home / str(run)).absolute())}
    if own.is_file(model := str(settings.get("model"))):
        return {**settings, "model": str((home / model).absolute())}
    return settings


@contextmanager
def _traced_to(layers: Mapping[KeyPath, Settings]) -> Iterator[None]:
    """Give a bad setting the path of the last table that has it. A flag's table has no path."""
    try:
        yield
    except InputError as error:
        problems = list(error.diagnostics)
        for place, problem in enumerate(problems):
            if isinstance(problem, KeyProblem) and problem.key:
                tables = (path for path in reversed([*layers]) if problem.key[0] in layers[path])
                table = next(tables, ())
                problems[place] = replace(problem, key=table and (*table, problem.key[0]))
        raise InputError(*problems) from None


@contextmanager
def _named_in(key: str) -> Iterator[None]:
    """An error with no line of its own is about the name that this key gives."""
    try:
        yield
    except InputError as error:
        first = error.diagnostics[0]
        raise error if first.span else bad_key((key,), first.title, first.hint) from None


def _origins(
    experiment: Experiment, home: Path, overrides: Settings, family: World | None
) -> Iterator[Origin]:
    for path in experiment.data:
        with _named_in("data"):
            dataset = open_dataset(home / path)
        place = dataset.path.resolve()
        yield Origin(place.name, dataset.family, place.name, dataset.draw, finished=place)
    if experiment.data and not experiment.splits:
        return
    first = next(iter(experiment.variants.values()), Variant())
    with _traced_to({("settings",): experiment.settings, (): overrides}):
        kind = model_kind(chosen_model(layered(experiment.settings, first.settings, overrides)))
    names = experiment.family if experiment.family and family is None else (kind.default_family,)
    for name, *values in product(names, *experiment.let.values()):
        lets = dict(zip(experiment.let, values, strict=True))
        with _named_in("let" if lets else "family"):
            world = family or load(_beside(home, name), let=lets)
        which = Path(name).stem if names[1:] else ""
        label = _slug(which, *(key + value for key, value in lets.items()))
        if not experiment.splits:
            yield Origin(label, world)
        for split, draw in product(experiment.splits, experiment.draws):
            file = _beside(home, split)
            with _named_in("splits"):
                load_split(file)
            stem = Path(split).stem
            yield Origin(_slug(label, stem, f"draw{draw}"), world, stem, draw, file)


def _beside(home: Path, name: str) -> str | Path:
    """The file of this name beside the experiment, if there is one."""
    return home / name if (home / name).is_file() else name


def _data_path(origin: Origin, options: Mapping[str, object]) -> str | None:
    if origin.finished:
        return str(origin.finished)
    if origin.split_file is None:
        return None
    # Variants that change the dataset need one each.
    mark = f"-{derive_seed(repr(sorted(options.items()))):016x}"[:7] if options else ""
    return f"datasets/{origin.name}{mark}"


def _slug(*parts: str) -> str:
    return re.sub(r"[^\w.+-]", "_", "-".join(filter(None, parts))).lstrip(".+-")


def _refuse_mismatch(config: Config, data: str | None) -> None:
    if config.reads_dataset and data is None:
        hint = 'add a line such as splits = ["mixed"], or data = ["my-dataset"]'
        raise bad_input(f"the {config.model} model needs puzzles to learn from", hint=hint)
    if not config.reads_dataset and data is not None:
        raise bad_input(f"the {config.model} model reads no dataset", hint="remove the splits")


def _refuse_stray_splits(experiment: Experiment) -> None:
    """A misspelt one would drop its variant in silence."""
    known = [Path(split).stem for split in experiment.splits]
    known += [Path(path).name for path in experiment.data]
    for label, variant in experiment.variants.items():
        for key, selection in (("only", variant.only), ("unless", variant.unless)):
            for split in selection.splits if selection else ():
                if split not in known:
                    title = f"the variant `{label}` names `{split}`, which is not among the splits"
                    raise bad_key(("variants", label, key), title, did_you_mean(split, known))


def _refuse_idle_keys(experiment: Experiment) -> None:
    """A finished dataset brings its own family, draw and size."""
    idle = experiment.model_fields_set & {"dataset", "draws", "family", "let"}
    if idle and experiment.data and not experiment.splits:
        raise bad_key(
            (min(idle),), f"`{min(idle)}` applies to splits, and the experiment has only `data`"
        )


def _refuse_repeats(trials: list[Trial]) -> None:
    if not trials:
        raise bad_input("the experiment has no runs", hint="look at each variant's `only`")
    seen = set()
    for trial in trials:
        if (name := trial.name.casefold()) in seen:
            raise bad_input(f"the experiment lists {trial.name} twice")
        seen.add(name)
