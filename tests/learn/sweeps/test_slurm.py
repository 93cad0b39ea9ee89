import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from tiny_experiments import SLOTS

from gw.learn import open_run, sweep
from gw.learn.sweeps import slurm
from gw.learn.sweeps.experiments import SlurmOptions


@pytest.mark.skipif("GW_SLURM_PARTITION" not in os.environ, reason="needs a Slurm partition")
def test_slurm_gives_the_scores_of_a_local_run(experiment, tmp_path):
    path, sbatch = experiment(SLOTS), {"partition": os.environ["GW_SLURM_PARTITION"]}
    queued = sweep(path, tmp_path / "on slurm", slurm=True, sbatch=sbatch)
    local = sweep(path, tmp_path / "here")
    assert [run.status for run in queued.runs] == ["finished", "finished"]
    assert open_run(queued.runs[1].path).scores == open_run(local.runs[1].path).scores


def test_slurm_must_be_there(gw, experiment, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "leave out --slurm" in gw("sweep", experiment(SLOTS), "--slurm", status=1).stderr
    assert not (tmp_path / "sweeps").exists()


@pytest.fixture
def commands(monkeypatch, tmp_path):
    """Put these shell scripts on the PATH, in place of Slurm's commands."""

    def install(**bodies):
        (tmp_path / "bin").mkdir()
        for name, body in (dict(srun="", squeue="", sbatch="", scancel="") | bodies).items():
            (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        monkeypatch.chdir(tmp_path)

    return install


def test_the_job_script_quotes_what_users_wrote(gw, experiment, commands, tmp_path):
    commands(sbatch='cp "$1" job.sh; exit 1')
    path = experiment(SLOTS + "[slurm.sbatch]\nexclusive = true\ncomment = '$(a); b'")
    command = ["sweep", path, "--slurm", "-o", "$(c); d"]
    assert "unknown device" in gw(*command, "--device", "gpu", status=2).stderr
    assert "Slurm refused" in gw(*command, "--sbatch", "cpus-per-task=8", status=1).stderr
    lines = (tmp_path / "job.sh").read_text().splitlines()
    assert {"#SBATCH --exclusive", "#SBATCH --comment='$(a); b'"} <= set(lines)
    assert [line for line in lines if "cpus-per-task" in line] == ["#SBATCH --cpus-per-task=8"]
    words = shlex.split(lines[-1])
    assert words[-1] == str(tmp_path / "$(c); d" / "logs")
    assert words[words.index(sys.executable) + 1] == "-P"


def test_the_users_variables_neither_hide_nor_rename_the_jobs(commands, monkeypatch, tmp_path):
    commands(
        sbatch="env > sbatch.env; echo Submitted batch job 7",
        squeue='[ -n "$SQUEUE_STATES$SQUEUE_PARTITION" ] || printf "CLUSTER: far\\n7_1\\n"',
        scancel="env > scancel.env",
    )
    unwanted = ("SQUEUE_STATES", "SQUEUE_PARTITION", "SCANCEL_STATE")
    overruled = ("SBATCH_JOB_NAME", "SBATCH_PARTITION")
    for name in (*unwanted, *overruled, "SBATCH_ACCOUNT", "SBATCH_CLUSTERS"):
        monkeypatch.setenv(name, "far")
    options, notes = SlurmOptions(sbatch={"partition": "gpu"}), []

    def stop(done, total, note):
        notes.append(note)
        raise KeyboardInterrupt

    ended = slurm.run_as_array(tmp_path, ["first", "second"], "cpu", options, stop)
    assert next(ended) == "first"
    with pytest.raises(KeyboardInterrupt):
        next(ended)
    assert notes == ["1 jobs queued or running"]
    submitted, cancelled = (Path(f"{name}.env").read_text() for name in ("sbatch", "scancel"))
    assert "SBATCH_ACCOUNT=far" in submitted and not any(name in submitted for name in overruled)
    assert "SLURM_CLUSTERS=far" in cancelled and not any(name in cancelled for name in unwanted)
    assert os.environ["SBATCH_JOB_NAME"] == "far"


def test_a_job_that_starts_elsewhere_finds_the_users_model(data, commands, monkeypatch, tmp_path):
    # The job's script runs to its end at the first look at the queue.
    job = f"cd / && SLURM_JOB_ID=7 bash {shlex.quote(str(tmp_path / 'job.sh'))}"
    commands(
        sbatch='cp "$1" job.sh; echo Submitted batch job 7',
        srun='while [ "${1#-}" != "$1" ] || [ ! -x "$1" ]; do shift; done; exec "$@"',
        squeue=f"[ ! -e job.sh ] || ({job}) >&2",
    )
    monkeypatch.setattr(sys, "path", [*sys.path])
    shutil.copy(Path(__file__).parents[3] / "examples" / "own_model.py", "mine.py")
    Path("mine.toml").write_text(
        f"data = [{str(data.path)!r}]\nsetups = ['none']\n"
        "settings = { model = 'mine.py', steps = 2, layers = 1, heads = 1, validations = 1 }\n"
    )
    [run] = sweep("mine.toml", slurm=True, device="cpu").runs
    assert run.status == "finished", run.error
    assert open_run(run.path).steps == 2


def test_a_length_in_minutes_is_refused(gw, experiment, commands, tmp_path):
    commands()
    result = gw("sweep", experiment(SLOTS), "--slurm", "--set", "minutes=5", status=2)
    assert "equal steps" in result.stderr and not (tmp_path / "sweeps").exists()
