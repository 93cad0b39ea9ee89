"""Running a sweep as a Slurm job array."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import submitit
import torch
from submitit.core.utils import DelayedSubmission, FailedJobError

from gw.compiler.support.jobs import JobError, Progress, derive_seed
from gw.dsl.diagnostics import bad_input
from gw.learn.sweeps.experiments import SlurmOptions
from gw.learn.sweeps.one_trial import work

_MOST_TIMEOUTS = 50
_POLL_SECONDS = (1.0, 30.0)
_SQUEUE_TRIES = 4
# An SBATCH_ variable outranks the job script. These would undo what gw writes there.
_OWN_VARIABLES = ("job_name", "array_inx", "signal", "timelimit", "output", "no_requeue", "wait")


class _Job:
    """Pre-empted or out of time, it is queued again, and goes on from the run's last checkpoint."""

    def __call__(self, folder: str, name: str, device: str) -> None:
        # torch would take every core of the node, and so differ from one node to the next.
        torch.set_num_threads(int(os.environ.get("SLURM_CPUS_PER_TASK", 1)))
        work(Path(folder), name, device)

    def checkpoint(self, *arguments: str) -> DelayedSubmission:
        return DelayedSubmission(self, *arguments)


def require_slurm(folder: Path) -> None:
    if not all(map(shutil.which, ("sbatch", "srun", "squeue"))):
        raise JobError("Slurm's commands are not on the PATH; leave out --slurm to run here")
    if re.search(r"[%\\'\x00-\x1f]", str(folder.resolve())):
        raise bad_input(f"Slurm cannot keep logs in {str(folder)!r}", hint="choose a plainer -o")


def wait_for_earlier(folder: Path, options: SlurmOptions, progress: Progress) -> None:
    """Jobs outlive a command that was killed, and must not be submitted twice."""
    for queued in _watch(folder, options):
        progress(0, 1, f"waiting for {len(queued)} jobs that were submitted earlier")


def run_as_array(
    folder: Path, names: Sequence[str], device: str, options: SlurmOptions, progress: Progress
) -> Iterator[str]:
    """Yield each run's name as its job leaves the queue. Ctrl-C cancels the jobs."""
    # -P keeps the current folder's files from being imported.
    python = shlex.join([sys.executable, "-P"])
    executor = submitit.SlurmExecutor(folder.resolve() / "logs", _MOST_TIMEOUTS, python=python)
    sbatch = {key: value or True for key, value in options.sbatch.items()}
    executor.update_parameters(
        job_name=_job_name(folder),
        time=options.minutes,
        cpus_per_task=options.cpus,
        gpus_per_node=options.gpus or None,
        array_parallelism=options.parallel,
        stderr_to_stdout=True,
        additional_parameters={"requeue": True, **sbatch},
    )
    try:
        count, place = len(names), str(folder.resolve())
        with _hidden([f"SBATCH_{key.upper()}" for key in (*_OWN_VARIABLES, *sbatch)]):
            jobs = executor.map_array(_Job(), [place] * count, names, [device] * count)
        left = {job.job_id: name for job, name in zip(jobs, names, strict=True)}
        for queued in _watch(folder, options):
            yield from [left.pop(job) for job in list(left) if job not in queued]
            progress(count - len(left), count, f"{len(left)} jobs queued or running")
        yield from left.values()
    except FailedJobError as error:
        raise JobError(f"Slurm refused the jobs: {error}") from None
    except (KeyboardInterrupt, GeneratorExit):
        _cancel(folder, options)
        raise


@contextmanager
def _hidden(variables: Sequence[str]) -> Iterator[None]:
    """submitit gives `sbatch` this process's own environment."""
    values = {name: os.environ.pop(name) for name in variables if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(values)


def _environment(options: SlurmOptions) -> dict[str, str]:
    """For finding our jobs: on their cluster, and with none of the user's standing filters."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    cluster = options.sbatch.get("clusters") or kept.get("SBATCH_CLUSTERS")
    return kept | ({"SLURM_CLUSTERS": cluster} if cluster else {})


def _cancel(folder: Path, options: SlurmOptions) -> None:
    command = ["scancel", "--me", "--name", _job_name(folder)]
    while True:
        with suppress(KeyboardInterrupt):  # A second Ctrl-C must not leave the jobs running.
            subprocess.run(command, env=_environment(options))
            return


def _job_name(folder: Path) -> str:
    return f"gw-{derive_seed(str(folder.resolve())):016x}"


def _watch(folder: Path, options: SlurmOptions) -> Iterator[set[str]]:
    """The ids of this folder's jobs, again and again until there are none.

    This asks `squeue`, since `sacct` needs an accounting database that not every cluster has.
    """
    command = ["squeue", "--me", "--noheader", "--array", "--all", "--format=%i"]
    command += ["-n", _job_name(folder)]
    (pause, longest), failures = _POLL_SECONDS, 0
    while True:
        answer = subprocess.run(command, capture_output=True, text=True, env=_environment(options))
        failures = failures + 1 if answer.returncode else 0
        if failures == _SQUEUE_TRIES:
            raise JobError(f"squeue keeps failing: {answer.stderr.strip()}")
        if not failures:
            # With a cluster named, a line that names it comes first.
            if not (queued := set(re.findall(r"^\s*(\d\S*)", answer.stdout, re.MULTILINE))):
                return
            yield queued
        time.sleep(pause)
        pause = min(longest, pause * 1.05)
