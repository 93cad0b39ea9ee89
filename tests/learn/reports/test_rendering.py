import csv
import io
import re

from gw.learn.reports import rendering
from gw.learn.reports.tables import Row, Table, Value


def test_names_stay_text_in_every_format():
    name = r"=<i>|[a](b) \input{x}_ 5%"
    tables = [Table("T", "", [Row({"split": name}, {"L1": Value(1.0, 0.5, 2)})])]
    assert "<i>" not in rendering.as_html(name, [name], tables, [])
    markdown = r"| =\<i\>\|[a]\(b) \\input{x}\_ 5% | 1.0 ± 0.5 |"
    assert markdown in rendering.as_markdown("", [], tables, {})
    latex = r"\textbackslash{}input\{x\}\_ 5\% & 1.0 $\pm$ 0.5 \\"
    assert latex in rendering.as_latex("", [], tables, {})
    assert next(csv.DictReader(io.StringIO(rendering.as_csv(tables))))["split"] == "'" + name


def test_a_folder_that_is_no_run_is_bad_input(gw):
    assert "is not a run" in gw("report", "nowhere", status=2).stderr


def test_a_mark_is_explained_in_every_format():
    values = {
        "L0": Value(50.0, chose_checkpoint=True),
        "L1": Value(9, is_bound=True, puzzles=(3, 9)),
    }
    tables = [Table("T", "", [Row({"split": "a"}, values)])]
    for text in (str(tables[0]), re.sub("</?span>", "", rendering.as_html("", [], tables, []))):
        assert "50.0†" in text and "≥ 9.0 (3 of 9)" in text and "chose the checkpoint" in text
    assert rendering.as_latex("", [], tables, {}).isascii()
    first, second = csv.DictReader(io.StringIO(rendering.as_csv(tables)))
    assert (first["chose_checkpoint"], second["chose_checkpoint"]) == ("1", "0")
    assert (second["puzzles"], second["available"], second["lower_bound"]) == ("3", "9", "1")
