"""How far a sweep folder has got with a plan. Nothing here writes, so a dry run asks the same."""

from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import InputError
from gw.learn.runs import manifest as runs
from gw.learn.runs.folder import Run, open_run
from gw.learn.sweeps.folder import MANIFEST, Manifest, inside, read_manifest, run_path, scores_of
from gw.learn.sweeps.pacing import in_steps
from gw.learn.sweeps.planning import Plan, PlannedRun
from gw.worlds.datasets.store import manifest as datasets
from gw.worlds.loading import restore


class Standing:
    """A sweep folder, with its manifest as an earlier command left it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        blank = Manifest(title="", trials=[], families={})
        self.earlier = read_manifest(folder) if (folder / MANIFEST).exists() else blank
        self.paces = dict(self.earlier.paces)
        # For each dataset that has been opened or built, its hash or why it cannot be used.
        self.datasets: dict[str | None, str | InputError | JobError] = {}
        self._sources = {trial.run: trial.data or trial.family for trial in self.earlier.trials}

    def started(self, name: str) -> Run | None:
        path = run_path(self.folder, name)
        return open_run(path) if (path / runs.MANIFEST).exists() else None

    def fitted(self, planned: Plan) -> Plan:
        """The plan on the datasets and runs that are here already, whatever they were named."""
        places = {data: self._place(run) for data, run in planned.datasets.items()}
        here = {
            (source or "", started.config): name
            for name, source in self._sources.items()
            if (started := self.started(name))
        }
        fitted, names = {}, {}
        for name, run in planned.runs.items():
            run = replace(run, data=places[run.data]) if run.data else run
            pace = self.paces.get(run.config.model)
            if run.config.minutes and pace and run.identity not in here:
                run = in_steps(run, pace)
            fitted[name] = run
            if run.identity in here:
                names[name] = here.pop(run.identity)
        # Under its former name, a run whose settings have changed shows as a conflict.
        run_of_trial = {trial.name: trial.run for trial in planned.trials}
        former = {run_of_trial.get(trial.name): trial.run for trial in self.earlier.trials}
        taken = set(names.values())
        for name in [name for name in fitted if name not in names]:
            choices = chain([former.get(name, name), name], (f"{name}-{n}" for n in count(2)))
            names[name] = next(choice for choice in choices if choice not in taken)
            taken.add(names[name])
        trials = []
        for trial in planned.trials:
            run = fitted[trial.run]
            changes = {"run": names[trial.run], "data": run.data, "settings": run.settings}
            trials.append(trial.model_copy(update=changes))
        return Plan(trials, {names[name]: run for name, run in fitted.items()})

    def _place(self, run: PlannedRun) -> str | None:
        """Where the run's dataset is, or else where it goes."""
        assert run.data is not None
        if run.data in self.datasets:
            return run.data
        if (found := self._opened(run, run.data)) is not None:
            self.datasets[run.data] = found
            return run.data
        wanted = (run.origin.split, run.origin.draw)
        others = {t.data for t in self.earlier.trials if t.data and (t.split, t.draw) == wanted}
        for data in sorted(other for other in others if other.startswith("datasets/")):
            if isinstance(found := self._opened(run, data), str):
                self.datasets[data] = found
                return data
        return run.data

    def _opened(self, run: PlannedRun, data: str) -> str | InputError | None:
        """Building a dataset that is finished only opens it, or refuses it for another."""
        path = run.origin.finished or inside(self.folder, data)
        if not (path / datasets.MANIFEST).exists() or (path / datasets.STAGING).exists():
            return None
        try:
            # Rules may be worded anew, by their author or in gw's library, and mean the same.
            if (stored := restore(datasets.read_manifest(path).sources)) == run.origin.family:
                run = replace(run, origin=replace(run.origin, family=stored))
            return run.dataset(path).content_hash
        except InputError as error:
            return error

    def difference(self, name: str, wanted: PlannedRun) -> str:
        """What the run of this name was made with, if it is not the planned one."""
        if (run := self.started(name)) is None:
            return ""
        was = run.config.stored()
        for key, value in wanted.config.stored().items():
            if was.get(key) != value:
                if key == "code":
                    return f"another version of {run.config.model}"
                return f"{key}={was.get(key)}, not {value}"
        if wanted.data in self.datasets:
            return "" if self.datasets[wanted.data] == run.dataset_hash else "another dataset"
        if wanted.data and self._sources.get(name, wanted.data) != wanted.data:
            return "another dataset"
        return "" if run.family == wanted.origin.family else "another family"

    def is_done(self, name: str, planned: Plan) -> bool:
        run = self.started(name)
        if run is None or self.difference(name, planned.runs[name]):
            return False
        scored = (scores_of(trial, run) for trial in planned.trials if trial.run == name)
        return all(scores is not None and scores.complete for scores in scored)
