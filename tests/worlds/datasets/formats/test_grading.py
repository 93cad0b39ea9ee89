import json
import runpy
from pathlib import Path

import pytest
from families import small_dataset

from gw.compiler.grid import Grid
from gw.dsl import InputError
from gw.worlds.datasets import export_dataset, grade
from gw.worlds.datasets.formats.graded import read_graded

CASES = [*map(json.loads, Path(__file__).with_name("responses.jsonl").read_text().splitlines())]


@pytest.fixture(scope="module")
def prompts(small, tmp_path_factory):
    return exported(small, tmp_path_factory.mktemp("prompts") / "p.jsonl")


def exported(dataset, path, **settings):
    export_dataset(dataset, "prompts", path, parts=["L1"], **settings)
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def graded(small, tmp_path):
    def run(*records, **settings):
        (tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, records)))
        return grade(small, tmp_path / "r.jsonl", **settings)["L1"]

    return run


def right(prompt):
    return {"id": prompt["id"], "response": prompt["answer"]}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_responses_as_models_give_them(small, prompts, graded, case):
    solution = str(Grid(small.board, tuple(small["L1"].solutions[0])))
    text = json.dumps(case["response"])
    for name, grid in (
        ("RIGHT", solution),
        ("WRONG", solution[::-1]),
        ("LATEX", solution.replace(" ", " & ").replace("\n", " \\\\ ")),
    ):
        text = text.replace(name, json.dumps(grid)[1:-1])
    assert graded({"id": prompts[0]["id"], "response": json.loads(text)}).correct == case["correct"]


def test_an_unanswered_prompt_is_wrong_unless_a_subset_was_meant(prompts, graded):
    records = [right(prompts[0])]
    records += [{**p, "response": r} for p, r in zip(prompts[1:], ["1" * 16, "No"], strict=False)]
    whole, subset = graded(*records), graded(*records, subset=True)
    assert (whole.responses, whole.correct, whole.unreadable) == (3, 1, 1)
    assert (whole.exact_match, whole.unanswered) == (1 / len(prompts), len(prompts) - 3)
    assert (subset.exact_match, subset.prompts, subset.puzzles) == (1 / 3, 3, len(prompts))


def test_a_prompt_counts_once_however_often_it_is_answered(prompts, graded):
    several = {"id": prompts[1]["id"], "response": [prompts[1]["answer"], "No", None, "No"]}
    found = graded(*[right(prompts[0])] * 50, several, subset=True)
    assert (found.exact_match, found.responses) == ((1 + 1 / 4) / 2, 54)


def test_structured_output_is_one_response(small, prompts, graded):
    grid = Grid(small.board, tuple(small["L1"].solutions[0]))
    for response in (grid.rows(), str(grid).split("\n"), int(grid.line()), [[grid.line()]]):
        found = graded({"id": prompts[0]["id"], "response": response})
        assert (found.responses, found.correct) == (1, 1)


def test_responses_for_another_dataset_are_refused(prompts, graded, tmp_path):
    other = exported(small_dataset(tmp_path / "other", seed=1, worlds=8), tmp_path / "p.jsonl")[0]
    with pytest.raises(InputError, match="(?s)another dataset.*r.jsonl:2"):
        graded(right(prompts[0]), right(other))
    for field in ("prompt", "answer"):
        with pytest.raises(InputError, match=f"its `{field}` is of another puzzle"):
            graded({**right(other), "id": "L1-0", field: other[field]})
    assert graded({**prompts[0], **right(prompts[0]), "id": "L1-0"}).correct == 1


def test_short_ids_are_refused_where_the_grids_solve_other_puzzles(small, graded):
    def short(solutions):
        grids = (Grid(small.board, tuple(grid)) for grid in solutions.tolist())
        return [{"id": f"L1-{row}", "response": str(grid)} for row, grid in enumerate(grids)]

    puzzles, solutions = small["L1"].puzzles, small["L1"].solutions
    with pytest.raises(InputError, match="made for another dataset"):
        graded(*short((solutions + 1) % 4))
    assert graded(*short(puzzles.clip(min=0))).responses == len(puzzles)
    assert graded(*short(solutions[:, [0, *range(15)]])).correct == 0


def test_two_setups_are_never_blended(small, prompts, graded, tmp_path):
    with pytest.raises(InputError, match="two setups, description and examples2"):
        graded(right(prompts[0]), right(exported(small, tmp_path / "p", setup="examples")[1]))


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": "L1-0"}, "an `id` and a `response`"),
        (["L1-0"], "an `id` and a `response`"),
        ({"id": "L1-9999", "response": ""}, "no prompt with this id"),
        ({"id": 7, "response": ""}, "no prompt with this id"),
        ({"id": "L1-0", "response": {"content": "1"}}, "must be the model's text"),
        ({"id": "L1-0", "response": [{"text": "1"}]}, "must be the model's text"),
    ],
)
def test_a_bad_line_is_named(graded, record, message):
    with pytest.raises(InputError, match=f"(?s){message}.*r.jsonl:1"):
        graded(record)


def test_the_command_says_what_it_counted(gw, small, prompts):
    line = json.dumps(right(prompts[0]))
    result = gw("grade", small.path, "-", stdin=line)
    assert f"{1 / len(prompts):.1%}" in result.stdout and "--subset" in result.stderr
    assert f"1 of {len(prompts)}" in gw("grade", small.path, "-", "--subset", stdin=line).stdout


def test_grades_are_kept_with_the_floors_of_the_same_puzzles(gw, small, prompts):
    lines = "\n".join(json.dumps(right(prompt)) for prompt in prompts[:3])
    command = ("grade", small.path, "-", "--subset", "-o", "runs/scripted")
    gw(*command, stdin=lines)
    kept = read_graded(Path("runs/scripted"))
    assert (kept.model, kept.told, kept.dataset_hash) == (
        "scripted",
        "description",
        small.content_hash,
    )
    assert (kept.parts["L1"].exact_match, kept.baselines["L1"].puzzles) == (1, 3)
    assert "already exists" in gw(*command, stdin=lines, status=2).stderr
    Path("runs/scripted/graded.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="format version 2"):
        read_graded(Path("runs/scripted"))


def test_the_grpo_example_rewards_a_scripted_model(small):
    example = runpy.run_path(Path(__file__).parents[4] / "examples" / "grpo.py")
    rows = list(example["training_rows"](small, 2))
    solution = Grid(small.board, tuple(small["train"].solutions[0])).line()
    completions = [[{"content": text}] for text in (solution, rows[1]["prompt"][0]["content"])]
    columns = {name: [row[name] for row in rows] for name in ("world", "puzzle")}
    assert example["reward_function"](small, True)(completions=completions, **columns) == [1, 0]
