"""The reader on small families, with rules of kinds that no part of it names."""

import json

import numpy as np
import pytest
import torch

from gw.compiler.digging import Digger
from gw.compiler.evaluator import obeyed
from gw.dsl.diagnostics import InputError
from gw.learn import evaluate, predict, train
from gw.learn.models.graph import incidence
from gw.learn.models.graph.reading import candidates, soft_tables, survey
from gw.learn.models.graph.reading.rules import RuleReader
from gw.learn.models.interface import Batch
from gw.worlds import load, loads
from gw.worlds.datasets import build_dataset, dig_dataset

FAMILY = """grid 3x4 wrap cols
symbols 1..4
distinct rows
rule Total(r, n) { require cell(r, 1) + cell(r % 3 + 1, 3) + cell((r + 1) % 3 + 1, 4) == n }
rule Never(a, b) { forbid [a; b] }
rule Less(c) { require cell(1, c) < cell(3, 5 - c) }
pool 1..2 {
  for r in 1..3, n in [7, 8] { Total(r, n) }
  for a, b in [[1, 2], [2, 1], [3, 3], [4, 2]] { Never(a, b) }
  for c in 1..4 { Less(c) }
}
"""
SHORT = {"steps": 40, "batch": 256, "group": 32, "unroll": 4, "rounds": 3, "depth": 8}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    (folder / "family.gw").write_text(FAMILY)
    sizes = {"worlds": 40, "puzzles": 60, "test_worlds": 3, "test_puzzles": 10}
    return build_dataset(str(folder / "family.gw"), folder / "data", minimal=True, jobs=1, **sizes)


@pytest.fixture(scope="module")
def run(dataset):
    output = dataset.path.with_name("run")
    return train(SHORT, setup="examples", data=dataset, output=output, validations=1)


@pytest.fixture(scope="module")
def reader(run, dataset):
    reader = RuleReader(dataset.base, "examples", 1).eval().requires_grad_(False)
    weights = run.weights().items()
    reader.load_state_dict({k[7:]: v for k, v in weights if k.startswith("reader.")})
    return reader


def batch_of(dataset, level, count):
    part, rng = dataset[level], np.random.default_rng(0)
    examples = dataset.examples(part.worlds, part.solutions, count, rng)
    return Batch(torch.tensor(part.puzzles).long(), examples=torch.tensor(examples).long())


def test_the_survey_learns_the_trained_rules_and_not_a_held_out_one(dataset, reader):
    grids = Digger(dataset.base).sample(1, range(600))
    tier, held = reader.tiers[0], reader.scopes.tuples(grids)
    learned = set()
    for rule in torch.arange(len(tier.traits)):
        learned.add(tuple(~np.isin(held, tier.tuples(rule[None])[0].numpy()).any(1)))
    trained = {name for world in dataset.worlds if world.role == "train" for name in world.rules}
    found = {
        rule.name
        for rule in dataset.family.pool.instances
        if tuple(obeyed(rule.constraints, grids, 4)) in learned
    }
    assert found == trained
    assert len(trained) < len(dataset.family.pool.instances)


def test_more_examples_read_new_worlds_and_a_held_out_rule_better(run):
    def scores(count):
        levels = evaluate(run, parts=["L2", "L3"], settings={"examples": count, "search": True})
        return [level.searched_match for level in levels.levels.values()]

    few, many = scores(1), scores(32)
    assert min(many) >= 0.9
    assert all(a < b for a, b in zip(few, many, strict=True))


def test_a_tuple_that_a_grid_shows_is_never_penalised(dataset, reader):
    batch = batch_of(dataset, "L3", 3)
    penalties = reader.penalties(batch)
    shown = torch.tensor(reader.scopes.tuples(batch.examples.numpy())).flatten(1)
    assert penalties.any() and not penalties.gather(1, shown).any()


def test_examples_count_once_and_in_any_order(dataset, reader):
    batch = batch_of(dataset, "L0", 3)
    again = Batch(batch.puzzles, examples=batch.examples[:, [2, 0, 0, 1, 2]])
    assert torch.equal(reader.penalties(batch), reader.penalties(again))


def test_told_nothing_it_takes_the_givens_as_evidence(dataset):
    reader = RuleReader(dataset.base, "none", 1).eval().requires_grad_(False)
    reader.prepare(dataset, 0)
    grid = torch.tensor(dataset["train"].solutions[:1]).long()
    blank, full = reader.penalties(Batch(torch.cat([torch.full_like(grid, -1), grid])))
    own = torch.tensor(reader.scopes.tuples(grid.numpy()))
    assert blank[own].any() and not full[own].any() and full.max() > blank.max()


def test_the_search_has_its_own_name_and_leaves_the_networks_score_alone(gw, run):
    plain, both = (
        json.loads(gw("eval", run.path, "--part", "L3", "--json", *flag).stdout)["levels"]["L3"]
        for flag in ([], ["--search"])
    )
    assert plain["searched_match"] is None and both["searched_match"] > 0
    assert both["exact_match"] == plain["exact_match"]
    refusal = gw("predict", "pretrained", "sudoku4", "." * 16, "--search", status=2).stderr
    assert "needs a setup other than compiled" in refusal


def test_predict_can_search_under_what_was_read(run, dataset):
    part = dataset["L0"]
    world, puzzle = dataset.world(part.worlds[0]), dataset._grid(0, part.puzzles[0])
    [answer] = predict(run, world, [puzzle], settings={"search": True, "examples": 32})
    assert answer.valid and answer.depth == 0


@pytest.mark.parametrize(
    "text",
    [
        "grid 1x1\nsymbols 1..3",
        "grid 5x1\nsymbols red, green\nforbid [red; red]",
        "grid 3x3\nsymbols 1..3\nholes [r1c1, r2c2]\ndistinct rows",
        "grid 2x2\nsymbols 1..40\ndistinct cells",
    ],
)
def test_any_board_is_surveyed(text, tmp_path):
    (tmp_path / "world.gw").write_text(text)
    world = load(str(tmp_path / "world.gw"))
    grids = Digger(world).sample(0, range(8))
    data = dig_dataset(world, tmp_path / "data", 12, blanks=0, seed=0, jobs=1)
    reader = RuleReader(world, "examples", 1).eval()
    reader.prepare(data, 0)
    shown = torch.tensor(grids).long()
    assert not reader.read(Batch(shown[:1], examples=shown[None])).penalty(shown[:1].T).any()


def test_a_board_too_large_to_read_is_refused():
    with pytest.raises(InputError, match="too large for a learned graph"):
        RuleReader(loads("grid 25x25\nsymbols 1..25"), "examples", 1)


@pytest.mark.parametrize(("settings", "read"), [({}, 9), ({"examples": 3}, 3)])
def test_predict_reads_every_example_that_it_is_given(run, dataset, monkeypatch, settings, read):
    part, shown, original = dataset["L0"], [], RuleReader.read
    monkeypatch.setattr(RuleReader, "read", lambda r, b: shown.append(b) or original(r, b))
    grids = [dataset._grid(0, grid) for grid in dataset.stock(part.worlds[0])[:9]]
    puzzle = dataset._grid(0, part.puzzles[0])
    predict(run, dataset.world(part.worlds[0]), [puzzle], examples=grids, settings=settings)
    assert len(shown[0].examples[0].unique(dim=0)) == read


def test_a_base_that_needs_sat_is_sampled_less(monkeypatch):
    monkeypatch.setattr(survey, "_MOST_BY_SAT", 4)
    plain = "grid 2x2\nsymbols 0..1\n"
    texts = plain, plain + "require connected([c for c in cells if c == 1])"
    assert [len(survey._grids_of_base(loads(text), 0, 6)) for text in texts] == [6, 4]


def test_a_layout_with_too_many_bans_is_passed_over(reader, monkeypatch):
    monkeypatch.setattr(candidates, "_MOST_BANS_A_LAYOUT", 1_000)
    chances = reader.found.chances.numpy()
    rules = candidates.plain(reader.scopes, [((0, 0), (1, 0))], [], chances)
    assert set(np.diff(rules.factor_starts)) == {1, 2}  # Not a row of 4, nor all 8.


def test_a_new_survey_drops_the_votes_on_the_old_rules(tmp_path):
    world = loads("grid 2x2\nsymbols 1..3")
    reader, votes = RuleReader(world, "description", 3), []
    for seed in range(2):
        reader.prepare(dig_dataset(world, tmp_path / str(seed), 8, blanks=0, seed=seed, jobs=1), 0)
        votes.append(reader.told(torch.zeros(1, 4, dtype=torch.int64)))
    assert votes[0].any() and not votes[1].any()


def test_the_sums_that_a_gpu_uses_agree(dataset, reader, monkeypatch):
    def heard():
        tables = reader.read(batch)
        strain = tables.ports.collect(tables.strain(tables.ports.spread(beliefs)))
        return strain, *torch.autograd.grad(strain.sum(), beliefs)

    batch = batch_of(dataset, "L3", 3)
    noise = torch.rand(12, 4, len(batch.puzzles), generator=torch.Generator().manual_seed(0))
    beliefs = noise.softmax(1).requires_grad_()
    expected = heard()
    for module in (incidence, soft_tables):
        monkeypatch.setattr(module, "scatter_repeats", lambda values: False)
    torch.testing.assert_close(heard(), expected, atol=1e-3, rtol=1e-3)
