import csv
import io

from tiny_experiments import FAMILY, PUZZLES, write_experiment

from gw.learn import report, sweep


def test_a_sweep_of_two_families_gets_a_column_for_each(tmp_path):
    (tmp_path / "other.gw").write_text(FAMILY.replace("cell(r, r)", "cell(r, 1)"))
    text = PUZZLES.replace('"small.gw"', '["small.gw", "other.gw"]')
    path = write_experiment(tmp_path, text.replace("test_worlds = 1", "test_worlds = 2"))
    result = sweep(path, tmp_path / "both")
    assert [run.name for run in result.runs] == [
        f"{family}-mixed-draw0-none-plain-seed0" for family in ("small", "other")
    ]
    assert {run.status for run in sweep(path, result.path).runs} == {"skipped"}

    made = report(result.path)
    across, by_level = made.tables[:2]
    assert across.title == "Exact match by family, %"
    cells = [
        (row.keys["level"][:2], row.keys["condition"], column.split(",")[0], value)
        for row in across.rows
        for column, value in row.values.items()
        if value
    ]
    same = [
        (level, row.title, row.keys["world"], value)
        for row in by_level.rows
        for level, value in row.values.items()
        if value
    ]
    assert sorted(cells) == sorted(same)
    assert [row.title for row in by_level.rows if not row.is_baseline] == [
        "none (told nothing)"
    ] * 2
    assert across.title not in {row[0] for row in csv.reader(io.StringIO(made.render("csv")))}
    curves = next(plot for plot in made.plots if plot.name == "puzzles-loss")
    assert [axes.get_title() for axes in curves.figure.axes] == ["small: mixed", "other: mixed"]
