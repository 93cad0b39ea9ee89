"""Datasets of generated puzzles: what is stored, kept apart, audited and exported."""

import json
from pathlib import Path

import numpy as np
import pytest

from gw.compiler import Grid, solve
from gw.dsl.diagnostics import InputError
from gw.worlds import load, loads, prompt, reward
from gw.worlds.datasets import audit, dig_dataset, export_dataset, grade, open_dataset
from gw.worlds.datasets.store import clue_tokens
from gw.worlds.datasets.store.generated import puzzle_world
from gw.worlds.generating import generate
from tests.support.families import contents

FIXTURE = Path(__file__).parents[3] / "fixtures" / "dataset-v2-generated"
# A user's own genre, with a layout, holes, a clue that has a number, and givens.
LAMPS = """
# Title: Lamps
# Rules: A number counts the lamps beside it.
grid 3x4
symbols 0..1
layout pit = pick(row(1))
holes [pit]
## Exactly n of the cell's neighbours hold a 1.
rule Near(n, c: cell) { require count(adjacent(c), 1) == n }
clues { given cells }
clues { for c in cells { Near(?, c) } }
"""
FEW_GRIDS = """
grid 1x4
symbols 0..1
require sum(cells) == 1
rule Off(c: cell) { restrict c to [0] }
rule On(c: cell) { restrict c to [1] }
clues { for c in cells { On(c), Off(c) } }
"""


@pytest.fixture(scope="module")
def lamps(tmp_path_factory):
    return dig_dataset(loads(LAMPS), tmp_path_factory.mktemp("data") / "lamps", 40, seed=1)


def rows_of(dataset):
    for part in dataset.parts.values():
        for row, world in enumerate(part.worlds.tolist()):
            grids = (dataset._grid(world, cells[row]) for cells in (part.puzzles, part.solutions))
            yield dataset.world(world), *grids


def exported(dataset, format, folder, **options):
    export_dataset(dataset, format, folder / "rows.jsonl", **options)
    return [json.loads(line) for line in (folder / "rows.jsonl").read_text().splitlines()]


def test_each_row_is_a_generated_puzzle_with_its_own_layout_and_clues(lamps):
    made = {puzzle.text: puzzle for puzzle in generate(loads(LAMPS), 120, seed=1)}
    assert {name: len(part) for name, part in lamps.parts.items()} == {"train": 36, "L0": 4}
    for world, puzzle, solution in rows_of(lamps):
        original = made[world._sources.files["world.gw"]]
        assert (puzzle, solution) == (original.givens, original.solution)
        assert world.constraints == original.world.constraints
    assert len({world.board.holes for world, *_ in rows_of(lamps)}) > 1


def test_no_solution_stands_in_two_parts_and_equal_givens_are_no_repeat(lamps):
    train, test = ({*map(bytes, lamps[name].solutions)} for name in ("train", "L0"))
    assert not train & test
    assert len({*map(bytes, lamps["train"].puzzles)}) < 36
    report = audit(lamps, sample=4)
    assert report.ok, report.problems
    assert report.repeated_puzzles == {"train": 0, "L0": 0}
    assert report.engines == ["cpsat"]


def test_a_genre_of_few_grids_has_no_test_and_no_repeats(tmp_path):
    dataset = dig_dataset(loads(FEW_GRIDS), tmp_path, 20, seed=0)
    assert [*dataset.parts] == ["train"]
    assert "too few grids to set some apart: 4" in dataset.left_out["L0"]
    assert len(dataset["train"]) == 8  # For each grid, its one `On` or its three `Off`s.
    assert dataset.summary()["dropped"] == {"the generator gave no more new ones": 12}


def test_a_stopped_build_resumes_to_the_same_bytes(lamps, tmp_path):
    def stop(done, total, note):
        if done == 17:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        dig_dataset(loads(LAMPS), tmp_path, 40, seed=1, progress=stop)
    with pytest.raises(InputError, match="not finished"):
        open_dataset(tmp_path)
    seen = []
    resumed = dig_dataset(loads(LAMPS), tmp_path, 40, progress=lambda done, *_: seen.append(done))
    assert (seen[0], resumed.content_hash) == (17, lamps.content_hash)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda text: text.rpartition("apply Near")[0], "several solutions"),
        (lambda text: text + "apply Near(0, r1c1), Near(1, r1c1)", "breaks a rule"),
        (lambda text: text.replace("Near", "Close"), "tokens are not those of its clues"),
    ],
)
def test_the_audit_holds_each_row_to_its_own_text(change, problem, monkeypatch):
    monkeypatch.setattr(
        "gw.worlds.datasets.store.generated.puzzle_world",
        lambda generator, text: puzzle_world(generator, change(text)),
    )
    assert any(problem in text for text in audit(FIXTURE, sample=1).problems)


def test_the_audit_finds_a_clue_that_could_go(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "gw.worlds.datasets.builds.generated.generate",
        lambda *arguments, **options: generate(*arguments, **options | {"all_clues": True}),
    )
    dataset = dig_dataset(loads(LAMPS), tmp_path, 1, seed=0)
    assert "not minimal: Near" in audit(dataset).problems[0]


def test_the_floors_are_those_of_each_puzzles_own_clues(tmp_path):
    source = FEW_GRIDS.replace("1x4", "2x3").replace("require sum(cells) == 1", "")
    floors = dig_dataset(loads(source), tmp_path, 20, seed=0).baselines()["L0"]
    assert (floors.guess, floors.singles, floors.bounds) == (1 / 64, 1, ())


def test_jsonl_has_each_puzzles_world(lamps, tmp_path):
    for row in exported(lamps, "jsonl", tmp_path, parts=["L0"]):
        world = loads(row["world"])
        assert row["rules"] == [rule.name for rule in world.rules] != []
        (solution,) = solve(world).solutions
        assert row["solution"] == [[None if s == "#" else s for s in r] for r in solution.rows()]


def test_hrms_inputs_hold_every_clue(lamps, tmp_path):
    export_dataset(lamps, "hrm", tmp_path / "arrays")
    words = json.loads((tmp_path / "arrays/tokens.json").read_text())
    inputs, labels = (np.load(tmp_path / f"arrays/test/L0__{n}.npy") for n in ("inputs", "labels"))
    for row, index in enumerate(lamps["L0"].worlds):
        world = lamps.world(index)
        read = {(at % 12, words[token]) for at, token in enumerate(inputs[row, :-12])}
        stated = {(rule.cells[0], f"Near.n={rule.arguments['n']}") for rule in world.rules}
        assert {each for each in read if "=" in each[1]} == stated
        assert (world.board.holes[0], "#") in read
    assert not labels[:, :-12].any()
    assert (labels[:, -12:] == lamps["L0"].solutions + 2).all()


def test_prompts_are_in_the_genres_words_and_are_graded_by_their_own_clues(lamps, tmp_path):
    records = exported(lamps, "prompts", tmp_path, parts=["L0"])
    for record, (world, puzzle, solution) in zip(records, [*rows_of(lamps)][36:], strict=True):
        assert record["prompt"] == prompt(world, puzzle)
        assert record["prompt"].startswith("Lamps: A number counts the lamps beside it.")
        assert all(
            "n={n}, c=r".format(**rule.arguments) in record["prompt"] for rule in world.rules
        )
        assert reward(world, puzzle, f"<answer>{solution}</answer>") == 1
        flipped = Grid(world.board, tuple(1 - held for held in solution.cells))
        assert reward(world, puzzle, f"<answer>{flipped}</answer>") == 0
        record["response"] = record["answer"]
    records[0]["response"] = records[1]["answer"]
    (tmp_path / "responses").write_text("\n".join(map(json.dumps, records)))
    assert grade(lamps, tmp_path / "responses")["L0"].exact_match == 3 / 4
    assert "completion" in exported(lamps, "steps", tmp_path, parts=["L0"], force=True)[0]


def test_what_cannot_hold_the_clues_is_refused(lamps, tmp_path):
    with pytest.raises(InputError, match="csv has no column"):
        export_dataset(lamps, "csv", tmp_path / "rows.csv")
    with pytest.raises(InputError, match="has no examples"):
        export_dataset(lamps, "prompts", tmp_path / "rows", setup="examples")
    with pytest.raises(InputError, match="--blanks does not go"):
        dig_dataset(loads(LAMPS), tmp_path / "data", 5, blanks=3)
    with pytest.raises(InputError, match="changes its grid or its symbols"):
        source = "layout n = pick(2..9)\ngrid 2x2\nsymbols 1..n\nclues { given cells }"
        dig_dataset(loads(source), tmp_path / "data", 5, seed=0)
    assert not (tmp_path / "rows.csv").exists()


@pytest.mark.parametrize(
    ("rule", "tokens"),
    [
        ("R(r1c2, r1c1)", [(0, "R.b<E"), (1, "R.a>W")]),
        ("R(7, [r1c1, r2c1])", [(0, "R.a=7>S"), (0, "R.b>S"), (3, "R.b<N")]),
        ("R([2, 1], r1c2)", [(1, "R.a[1]=2"), (1, "R.a[2]=1"), (1, "R.b")]),
        ("R(r1c1, r2c3)", [(0, "R.a"), (0, "R.a>+1+2"), (5, "R.b"), (5, "R.b<-1-2")]),
        ("R([], [[r2c1], [r1c1]])", [(0, "R.a=[]"), (0, "R.b"), (3, "R.b")]),
        ("R([[0, 1, 2], [3, 4, 5]], 9)", [(0, "R.b=9"), *((c, f"R.a={c}") for c in range(6))]),
    ],
)
def test_a_clue_is_tokens_at_the_cells_that_it_names(rule, tokens):
    base = "grid 2x3\nsymbols 0..1\nrule R(a, b) { require r1c1 == 1 }\n"
    genre = clue_tokens.Genre(loads(base + "clues { given cells }"))
    assert genre.tokens(loads(f"{base}apply {rule}")) == sorted(tokens)


def test_a_layout_that_is_no_argument_has_tokens_too(tmp_path):
    source = "grid 2x3\nsymbols 0..1\nlayout spot = pick(cells)\nrequire spot == 1\n"
    dataset = dig_dataset(loads(source), tmp_path, 6, seed=0)
    for index in range(6):
        ((cell, token),) = dataset._generated.placed(index)
        assert (token, dataset.world(index).constraints[0].cell) == ("spot.at", cell)


def test_a_stored_one_opens_with_the_library_that_made_it(monkeypatch):
    monkeypatch.setattr("gw.worlds.loading.bundled_source", None)
    before, dataset = contents(FIXTURE), open_dataset(FIXTURE)
    assert dataset.is_generated
    assert dataset.content_hash.startswith("379efc468fd1")
    for world, puzzle, solution in rows_of(dataset):
        assert [*solve(world, puzzle, engine="sat").solutions] == [solution]
    assert contents(FIXTURE) == before


def test_the_command_writes_a_bundled_genre(gw):
    summary = json.loads(gw("dig", "genres/akari", "-n", "3", "-o", "data", "--json").stdout)
    assert (summary["generated"], summary["puzzles"]) == (True, 3)
    assert open_dataset("data").family.rules == load("genres/akari").rules
