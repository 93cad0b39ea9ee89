"""Doing one run of a sweep. It may be killed and started again, here or on another machine."""

import os
import sys
import traceback
from pathlib import Path

from gw.compiler.support.files import write_atomically
from gw.compiler.support.jobs import JobError, Progress, no_progress
from gw.compiler.support.workers import end_with_parent
from gw.dsl.diagnostics import InputError
from gw.learn.evaluation.evaluating import evaluate
from gw.learn.sweeps.folder import error_path, keep_scores, read_manifest, run_path, scores_of
from gw.learn.training.starting import train
from gw.worlds.loading import restore


def work(folder: Path, name: str, device: str, progress: Progress = no_progress) -> None:
    """Train the run and score its trials. A failure is written to the run's error file."""
    try:
        manifest = read_manifest(folder)
        trials = [trial for trial in manifest.trials if trial.run == name]
        first = trials[0]
        data = None if first.data is None else folder / first.data
        run = train(
            first.settings,
            data=data,
            world=None if first.family is None else restore(manifest.families[first.family]),
            output=run_path(folder, name),
            resume=True,
            sample=False,
            device=device,
            progress=progress,
        )
        for trial in trials:
            if scores_of(trial, run) is None:
                scores = evaluate(run, data, settings=trial.evaluation, device=device)
                keep_scores(trial, run, scores)
    except (InputError, JobError, OSError) as error:
        write_atomically(error_path(folder, name), str(error).removeprefix("error: "))
    except Exception:  # One run's fault must not cost the others.
        write_atomically(error_path(folder, name), traceback.format_exc())


if __name__ == "__main__":
    end_with_parent(lambda: os.read(sys.stdin.fileno(), 1))
    work(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
