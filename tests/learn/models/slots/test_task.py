"""The batched task against the specification, written out for one example at a time."""

import numpy as np
import pytest
import torch

from gw.learn.models.slots.beliefs import Beliefs, last_of, run
from gw.learn.models.slots.config import SlotConfig
from gw.learn.models.slots.initializers import Oracle
from gw.learn.models.slots.losses import training_loss
from gw.learn.models.slots.metrics import final_masses, initial_metrics
from gw.learn.models.slots.programs import COMBINE, OBSERVE, SHIFT, draw_programs
from gw.learn.models.slots.supports import Supports

EPSILON = 1e-9
DIVISOR = 3
QUERIES = [lambda a, b: a, lambda a, b: b, lambda a, b: a + b, lambda a, b: a - b]


def shifts(p):
    pairs = [[(x, (x + d) % p) for x in range(p)] for d in range(p)]
    return Supports(p, np.array(pairs), np.ones((p, p), bool))


def draw(p, count, lengths, seed=0):
    rng = np.random.default_rng(seed)
    return draw_programs(
        rng, shifts(p), rng.choice(lengths, count), rng.integers(4, size=count), DIVISOR
    )


def instructions(programs, example):
    return [
        (step.kinds[example], step.registers[example], int(step.arguments[example]))
        for step in programs.steps
        if example < len(step.kinds)
    ]


def as_set(supports, example):
    return set(map(tuple, supports.pairs[example][supports.present[example]].tolist()))


def plain_sets(programs, example, p):
    history = [{(x, (x + int(programs.worlds[example])) % p) for x in range(p)}]
    for kind, register, argument in instructions(programs, example):
        after = set()
        for pair in map(list, history[-1]):
            if kind == SHIFT:
                pair[register] += argument
            elif kind == COMBINE:
                pair[register] += argument * pair[1 - register]
            elif pair[register] % DIVISOR != argument:
                continue
            after.add((pair[0] % p, pair[1] % p))
        history.append(after)
    return history


def plain_slots(initial, programs, example):
    """(a, b, logits) after each instruction, with a and b as (slots, values)."""
    history = [(*initial.registers[:, example].permute(1, 2, 0), initial.logits[example])]
    for kind, register, argument in instructions(programs, example):
        *registers, logits = history[-1]
        own, other = registers[register], registers[1 - register]
        values = range(own.shape[1])
        if kind == SHIFT:
            own = own.roll(argument, 1)
        elif kind == COMBINE:
            own = sum(own.roll(argument * y, 1) * other[:, y, None] for y in values)
        else:
            own = own * torch.tensor([x % DIVISOR == argument for x in values])
            evidence = own.sum(1).clamp_min(EPSILON)
            own, logits = own / evidence[:, None], logits + evidence.log()
        registers[register] = own
        floored = [r.clamp_min(EPSILON) for r in registers]
        history.append((*(r / r.sum(1, keepdim=True) for r in floored), logits))
    return history


def joint(a, b, logits):
    return torch.einsum("s,sx,sy->xy", logits.softmax(0), a, b)


def log(x):
    return x.clamp_min(EPSILON).log()


def answer_masses(belief, query):
    p = len(belief)
    pairs = [(x, y) for x in range(p) for y in range(p)]
    return [sum(belief[pair] for pair in pairs if query(*pair) % p == v) for v in range(p)]


def plain_overlap(rows):
    products = rows @ rows.T
    return products[~torch.eye(len(rows), dtype=torch.bool)].mean()


def plain_terms(initial, programs, p):
    terms = {name: [] for name in ("full_belief", "final_query", "entropy", "relation", "overlap")}
    for example, d in enumerate(programs.worlds.tolist()):
        sets, slots = plain_sets(programs, example, p), plain_slots(initial, programs, example)
        for support, (a, b, logits) in zip(sets, slots, strict=True):
            belief = joint(a, b, logits)
            terms["full_belief"].append(-sum(log(belief[xy]) for xy in support) / len(support))
            terms["entropy"].append(-(a * log(a) + b * log(b)).sum(1).mean())
        query = QUERIES[programs.queries[example]]
        masses = answer_masses(belief, query)
        terms["final_query"].append(
            -sum(log(masses[query(*xy) % p]) for xy in support) / len(support)
        )
        a, b, _ = slots[0]
        terms["relation"].append(-(a.detach().roll(d, 1) * log(b)).sum(1).mean())
        terms["overlap"].append((plain_overlap(a) + plain_overlap(b)) / 2)
    means = {name: torch.stack(values).mean() for name, values in terms.items()}
    means["coverage"] = -log(initial.registers.mean((1, 3))).sum() / (2 * p)
    means["balance"] = -log(initial.logits.softmax(1).mean(0)).sum() / p
    return means


def random_logits(p, count, sharpness):
    generator = torch.Generator().manual_seed(p)
    registers = torch.randn(p, count, 2, p, generator=generator, dtype=torch.float64) * sharpness
    return registers, torch.randn(count, p, generator=generator, dtype=torch.float64)


@pytest.mark.parametrize("p", [2, 6, 7, 31])
def test_supports_follow_plain_sets_of_pairs(p):
    programs = draw(p, 60, range(10), seed=p)
    for example in range(60):
        expected = plain_sets(programs, example, p)
        assert all(expected)
        assert [as_set(s, example) for s in programs.supports if example < len(s)] == expected
        assert as_set(programs.final, example) == expected[-1]


def test_instructions_have_the_published_distribution():
    (step,) = draw(7, 40_000, [1]).steps
    shares = np.bincount(step.kinds) / 40_000
    assert shares[[SHIFT, COMBINE, OBSERVE]] == pytest.approx([0.35, 0.35, 0.3], abs=0.01)
    assert step.registers.mean() == pytest.approx(0.5, abs=0.01)
    assert set(step.arguments[step.kinds == SHIFT]) == set(range(-6, 7)) - {0}
    assert set(step.arguments[step.kinds == COMBINE]) == {-1, 1}
    # Three of the seven values leave 0, but each distinct remainder is as likely as another.
    remainders = step.arguments[step.kinds == OBSERVE]
    assert np.bincount(remainders) / len(remainders) == pytest.approx([1 / 3] * 3, abs=0.015)


@pytest.mark.parametrize("p", [2, 6, 11])
def test_oracle_slots_end_uniform_on_the_plain_set(p):
    programs = draw(p, 30, range(8), seed=p)
    final = last_of(list(run(Oracle(shifts(p), None)(programs.worlds), programs)))
    for example in range(30):
        support = plain_sets(programs, example, p)[-1]
        expected = [[((x, y) in support) / len(support) for y in range(p)] for x in range(p)]
        a, b = final.registers[:, example].permute(1, 2, 0)
        np.testing.assert_allclose(joint(a, b, final.logits[example]), expected, atol=1e-4)


@pytest.mark.parametrize(("p", "sharpness"), [(6, 1), (7, 15), (31, 15)])
def test_float32_transition_is_right_down_to_the_floor(p, sharpness):
    programs, (registers, logits) = draw(p, 12, range(1, 7)), random_logits(p, 12, sharpness)
    exact = Beliefs(registers.softmax(0), logits)
    history = list(run(Beliefs(exact.registers.float(), logits.float()), programs))
    for example in range(12):
        plain = plain_slots(exact, programs, example)
        for ours, (a, b, weights) in zip(history, plain, strict=False):
            both = torch.stack((a, b)).permute(2, 0, 1)
            np.testing.assert_allclose(ours.registers[:, example], both, rtol=1e-4, atol=1e-30)
            np.testing.assert_allclose(ours.logits[example], weights, atol=1e-4)


@pytest.mark.parametrize("supervision", ["full_belief", "final_query"])
@pytest.mark.parametrize("term", ["entropy", "coverage", "balance", "relation", "overlap"])
def test_losses_and_gradients_match_the_specification(supervision, term):
    programs = draw(5, 10, range(5))
    leaves = [leaf.requires_grad_() for leaf in random_logits(5, 10, 4)]
    initial = Beliefs(leaves[0].softmax(0), leaves[1])
    config = SlotConfig(model="initializer", steps=0, supervision=supervision, **{term: 0.7})
    terms = plain_terms(initial, programs, 5)
    ours, expected = (
        training_loss(initial, programs, config),
        terms[supervision] + 0.7 * terms[term],
    )
    torch.testing.assert_close(ours, expected)
    gradients = [torch.autograd.grad(loss, leaves, retain_graph=True) for loss in (ours, expected)]
    torch.testing.assert_close(*gradients)


def test_masses_match_the_specification():
    programs, (registers, logits) = draw(7, 12, [4]), random_logits(7, 12, 3)
    initial, masses = Beliefs(registers.softmax(0), logits), []
    for example in range(12):
        support, query = plain_sets(programs, example, 7)[-1], QUERIES[programs.queries[example]]
        belief = joint(*plain_slots(initial, programs, example)[-1])
        of_answers = answer_masses(belief, query)
        possible = {query(*pair) % 7 for pair in support}
        masses.append([sum(belief[xy] for xy in support), sum(of_answers[v] for v in possible)])
    assert final_masses(initial, programs) == pytest.approx(np.mean(masses, axis=0))


def test_initial_metrics_of_a_repeated_slot_and_a_wrong_one():
    held = torch.tensor([(0, 1), (0, 1), (2, 3), (3, 2)])  # B = A + 1 modulo 4, but for the last.
    registers = torch.nn.functional.one_hot(held).permute(2, 1, 0)[:, None].float()
    metrics = initial_metrics(Beliefs(registers, torch.zeros(1, 4)), shifts(4)[1:2])
    assert metrics == pytest.approx(
        {"initial_mass": 0.75, "relation": 0.75, "unique": 0.75, "overlap": 2 / 12, "purity": 1}
    )
