import json

import numpy as np
import pytest
import torch
from slot_families import AFFINE, family

from gw.dsl.diagnostics import InputError
from gw.learn import train
from gw.learn.models.registry import configure
from gw.learn.models.slots.beliefs import Beliefs
from gw.learn.models.slots.initializers import build_initializer
from gw.learn.models.slots.metrics import initial_metrics
from gw.learn.models.slots.supports import Supports, enumerate_family
from gw.worlds.loading import load, loads

QUICK = ["--set", "eval_examples=8", "--set", "validations=1"]


PRODUCT = family("r1c1 * r1c2 % p == d")
UNEVEN = family("r1c1 + d < r1c2", p=7)


def registers(p):
    return load("registers", let={"p": str(p)})


def initializer(name, world):
    torch.manual_seed(0)
    return build_initializer(enumerate_family(world), configure({"initializer": name}, world))


def grid_sets(world):
    grids = enumerate_family(world).grids
    rows = zip(grids.pairs, grids.present, strict=True)
    return [set(map(tuple, pairs[present].tolist())) for pairs, present in rows]


def test_supports_are_the_grids_of_each_world():
    every = [(a, b) for a in range(5) for b in range(5)]
    assert grid_sets(registers(5)) == [{(a, (a + d) % 5) for a in range(5)} for d in range(5)]
    assert grid_sets(loads(PRODUCT)) == [
        {(a, b) for a, b in every if a * b % 5 == d} for d in range(5)
    ]


def test_combinations_without_a_grid_are_no_worlds():
    world = loads(family("r1c2 == (r1c1 + d) % p", pool="1..2"))
    assert enumerate_family(world).worlds == tuple(f"Tie({d})" for d in range(5))


@pytest.mark.parametrize(
    ("name", "p", "expected"),
    [
        ("generic_mlp", 11, dict(lr=0.001, entropy=0.003, steps=1100, batch=256, divisor=4)),
        ("factorized_free_b", 7, dict(lr=0.003, relation=0.2, overlap=0, steps=500, longest=3)),
        ("factorized_free_b", 31, dict(coverage=0.2, balance=0.1, overlap=1, steps=1600)),
        ("factorized_cyclic", 31, dict(entropy=0.02, overlap=2, steps=2400, weight_decay=1e-4)),
        ("sinkhorn_cyclic", 97, dict(steps=1200, batch=16, longest=0, eval_lengths=(0,))),
        ("sinkhorn_cyclic", 61, dict(steps=2400, longest=8, final_temperature=1)),
        ("sinkhorn_annealed", 97, dict(shortest=1, longest=8, eval_lengths=(4, 8, 12, 16, 24))),
    ],
)
def test_recipes(name, p, expected):
    config = configure({"initializer": name}, registers(p))
    assert config.model_dump(include=set(expected)) == expected


def test_sinkhorn_on_shifts_is_the_published_formula():
    model = initializer("sinkhorn_cyclic", registers(7))
    model.matrix.data *= 100
    scores = model.matrix.detach()
    for _ in range(12):
        scores = scores - scores.logsumexp(1, keepdim=True)
        scores = scores - scores.logsumexp(0, keepdim=True)
    a, b = model(np.array([3])).registers[:, 0].permute(1, 2, 0)
    torch.testing.assert_close(a, scores.softmax(1))
    torch.testing.assert_close(b, a.roll(3, 1))


def test_the_mlp_reads_its_two_embeddings_side_by_side():
    mlp = initializer("generic_mlp", registers(5)).mlp
    joined = torch.cat((mlp.worlds.weight[2].expand(5, -1), mlp.slots.weight), dim=1)
    torch.testing.assert_close(mlp(np.array([2]))[0], mlp.rest(mlp.first(joined)))


@pytest.mark.parametrize(
    ("name", "source", "reason"),
    [
        ("factorized_cyclic", AFFINE, r"needs B = A \+ d for every A, which Tie\(0\) lacks"),
        ("indexed_cyclic", AFFINE, "these fit: oracle, .*sinkhorn_annealed"),
        ("factorized_free_b", PRODUCT, "exactly one B for every A"),
        ("sinkhorn_cyclic", PRODUCT, "as many grids as the largest world"),
        ("oracle", "grid 2x2\nsymbols 0..3", "a grid of two cells"),
        ("oracle", "grid 1x2\nsymbols 1..3", "count from 0"),
        ("oracle", "grid 1x2\nsymbols 0..20", "over 256 grids"),
        ("oracle", family("r1c1 > r1c1 + d"), "no world of"),
        ("sinkhorn", AFFINE, "did you mean `sinkhorn_cyclic`"),
    ],
)
def test_a_misfit_is_refused_before_anything_is_written(name, source, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        train(initializer=name, world=loads(source), output=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", ["oracle", "untrained_hungarian"])
@pytest.mark.parametrize("source", [AFFINE, PRODUCT, UNEVEN])
def test_any_permutation_of_the_grids_is_perfect_untrained(name, source, tmp_path):
    run = train(initializer=name, world=loads(source), output=tmp_path, eval_examples=8)
    assert run.steps == 0
    assert run.scores.belief_mass == run.scores.untrained.belief_mass > 0.9999
    assert run.scores.unique == run.scores.relation == 1 and run.scores.purity > 0.9999


def test_spare_slots_earn_nothing_and_cost_nothing():
    held = torch.tensor([(0, 0), (1, 2), (0, 3), (2, 2)])
    registers = torch.nn.functional.one_hot(held).permute(2, 1, 0)[:, None].float()
    pairs, present = np.array([[(0, 3), (1, 2), (0, 0), (0, 0)]]), np.arange(4)[None] < 2
    beliefs = Beliefs(registers, torch.tensor([[-99.0, 0, -99, 0]]))
    assert initial_metrics(beliefs, Supports(4, pairs, present)) == pytest.approx(
        {"initial_mass": 0.5, "relation": 0.5, "unique": 0.5, "overlap": 0, "purity": 1}
    )


def test_a_users_own_rule_trains_and_evaluates_with_no_python(gw, tmp_path):
    (tmp_path / "affine.gw").write_text(AFFINE)
    arguments = ["--model", "initializer", "--world", "affine.gw", "--set", "steps=150", *QUICK]
    trained = json.loads(gw("train", *arguments, "-o", "run", "--json").stdout)
    assert (trained["initializer"], trained["length"]) == ("sinkhorn_annealed", 3)
    assert trained["belief_mass"] > 0.995 and trained["untrained"]["belief_mass"] < 0.5
    (tmp_path / "affine.gw").unlink()
    again = json.loads(gw("eval", "run", "--json").stdout)
    assert all(again[key] == trained[key] for key in ("belief_mass", "query_mass", "untrained"))
    longer = json.loads(gw("eval", "run", "--set", "eval_lengths=0,9", "--json").stdout)
    assert (longer["length"], list(longer["lengths"])) == (9, ["0", "9"])


@pytest.mark.parametrize("name", ["factorized_free_b", "sinkhorn_annealed"])
def test_a_stopped_run_resumes_to_the_same_weights(name, tmp_path):
    def stop_late(done, total, note):
        if done / total > 0.6:
            raise KeyboardInterrupt

    settings = dict(initializer=name, steps=12, batch=8, eval_examples=2, validations=3)
    whole = train(settings, world=registers(5), output=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(settings, world=registers(5), output=tmp_path / "cut", progress=stop_late)
    resumed = train(output=tmp_path / "cut", resume=True)
    torch.testing.assert_close(resumed.weights(), whole.weights(), rtol=0, atol=0)
    assert resumed.scores == whole.scores


def test_flags_for_puzzles_are_refused(gw):
    arguments = ["train", "--initializer", "oracle", "--let", "p=3", "-o", "run", *QUICK]
    assert "solve puzzles" in gw(*arguments, "--setup", "none", status=2).stderr
    gw(*arguments)
    assert "solves none" in gw("eval", "run", "--by", "world", status=2).stderr
