import pytest
from tiny_experiments import SLOTS

from gw.learn import sweep


def test_a_scales_length_replaces_the_files(experiment):
    path = experiment(
        SLOTS
        + "[variants.a]\n[variants.b]\nsettings.minutes = 1\n"
        + "[scales.real]\nsettings.minutes = 10\nvariants.b.settings.steps = 7\n"
    )
    runs = sweep(path, scale="real", seeds=range(1), dry_run=True).runs
    assert [(run.steps, run.minutes) for run in runs] == [(None, 10), (7, None)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("let.p = 3\nvariants.a.settings.initializer = 'oracle'", ["p3-a-seed0"]),
        (
            "splits = 'axis'\nsettings.setup = 'none'\n"
            "variants.a.only.setups = 'none'\nvariants.b.only.setups = 'examples'",
            ["axis-draw0-a-seed0"],
        ),
    ],
)
def test_a_model_or_a_setup_counts_wherever_it_is_set(experiment, text, names):
    assert [run.name for run in sweep(experiment(text), dry_run=True).runs] == names


@pytest.mark.parametrize("line", ["draws = [0, 1]", "variants.more.dataset.worlds = 9"])
def test_a_finished_dataset_cannot_be_varied(gw, experiment, data, line):
    result = gw("sweep", experiment(f"data = '{data.path}'\n{line}"), "--dry-run", status=2)
    assert "mine.toml:2:" in result.stderr and "split" in result.stderr


def test_a_bad_flag_is_not_blamed_on_the_file(gw, experiment):
    result = gw("sweep", experiment(SLOTS), "--set", "steps=x", status=2)
    assert "steps=x" in result.stderr and "mine.toml" not in result.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("title = 'x'\nseeds = [0", "is not TOML"),
        ("title = 'x'\nsedes = [0]", "mine.toml:2:1"),
        ("sedes = [0]", "did you mean `seeds`?"),
        ("setups = ['descripton']", "'description'"),
        ("splits = ['axsi']", "did you mean `axis`?"),
        ("setups = ['none']", "needs puzzles to learn from"),
        ("splits = ['axis']\nseeds = [1, 1]", "twice"),
        ("splits = ['axis']\n[variants.a]\nonly.splits = ['axes']", "did you mean `axis`?"),
        ("splits = ['axis']\n[variants.'../up']", "up to 60 letters, digits"),
        ("splits = ['axis']\n[variants.a]\nevaluation.lr = 1", "fixed in training"),
        ("scale = 'huge'", "no scale `huge`"),
        (SLOTS + "entorpy = 1", "did you mean `entropy`?"),
        (SLOTS + "entropy = -1", "mine.toml:11:1"),
        (SLOTS + "seed = 1", "list it in `seeds`"),
        (SLOTS + '[slurm.sbatch]\ncomment = "a\\nb"', "one line of plain text"),
        (SLOTS + "[slurm.sbatch]\njob-name = 'x'", "gw sets `job-name` itself"),
        (SLOTS + "[slurm]\nminutes = 1", "equal to 3"),
        ("let.p = []", "at least 1 item"),
        (f"splits = 'axis'\nsettings.steps = {10**400}", "less than or equal"),
        (f"seeds = {list(range(200))}\ndraws = {list(range(200))}", "over 20,000 runs"),
    ],
    ids=lambda text: text[-24:],
)
def test_bad_experiments_are_named_before_anything_runs(gw, experiment, tmp_path, text, message):
    assert message in gw("sweep", experiment(text), status=2).stderr
    assert not (tmp_path / "sweeps").exists()


def test_a_file_as_windows_saves_it(gw, experiment):
    clean = gw("sweep", path := experiment(SLOTS), "--dry-run").stdout
    path.write_text(SLOTS, encoding="utf-8-sig", newline="\r\n")
    assert gw("sweep", path, "--dry-run").stdout == clean


@pytest.mark.parametrize(
    ("more", "line"),
    [
        (
            "entropy = 1\n[variants.a]\nsettings.entropy = 2\n[variants.b]\nsettings.entropy = -1",
            15,
        ),
        ("entropy = 1\n[scales.big]\nsettings.entropy = -1", 13),
        ("entropy = -1\n[scales.big]\nsettings.batch = 8", 11),
        ("[variants.a]\nevaluation.batch = 8", 12),
    ],
)
def test_a_bad_setting_is_blamed_on_the_table_that_set_it(gw, experiment, more, line):
    path = experiment(SLOTS + more + "\n[scales.big]" * ("scales" not in more))
    assert f"mine.toml:{line}:" in gw("sweep", path, "--scale", "big", status=2).stderr
