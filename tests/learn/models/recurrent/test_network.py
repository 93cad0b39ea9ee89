import math
from functools import partial

import pytest
import torch
import torch.nn.functional as F

from gw.dsl import InputError
from gw.learn.evaluation.tasks import build_solver
from gw.learn.models.interface import Batch, Source
from gw.learn.models.recurrent import layers, network
from gw.learn.models.recurrent.layers import Kernels
from gw.learn.models.registry import configure
from gw.worlds.datasets.store.token_ids import vocabulary
from gw.worlds.loading import load

SMALL = {"width": 12, "passes": 2, "fast_updates": 2, "batch": 5, "precision": "float32"}


@pytest.fixture(scope="module")
def source():
    family = load("paper")
    return Source(family, ("_", *vocabulary(family)), 16)


def solver_for(source, **settings):
    config = configure({"preset": "paper", "model": "recurrent", "setup": "description"} | settings)
    return build_solver(config, source, torch.device("cpu"))


def problem(size=5):
    generator = torch.Generator().manual_seed(1)
    solutions = torch.randint(6, (size, 36), generator=generator)
    puzzles = solutions.masked_fill(torch.rand(size, 36, generator=generator) < 0.5, -1)
    return Batch(puzzles, tokens=torch.randint(1, 29, (size, 16), generator=generator)), solutions


def first_step(solver):
    torch.manual_seed(0)
    loss = next(solver.losses(*problem(), 0.0))
    gradients = torch.autograd.grad(loss, list(solver.parameters()))
    return loss.detach(), dict(zip(dict(solver.named_parameters()), gradients, strict=True))


@pytest.mark.parametrize(
    ("setup", "count"), [("none", 1_088_513), ("description", 1_111_145), ("examples", 1_254_401)]
)
def test_the_paper_preset_has_the_published_size(source, setup, count):
    assert sum(p.numel() for p in solver_for(source, setup=setup).parameters()) == count


def test_the_paper_preset_is_the_published_recipe():
    published = {
        **{"model": "recurrent", "steps": 80_000, "minutes": None, "batch": 512, "segments": 8},
        **{"optimizer": "adamw", "lr": 1e-4, "beta1": 0.9, "beta2": 0.95, "weight_decay": 0.01},
        **{"warmup": 200, "schedule": "constant", "clip": None, "checkpoint": "best"},
        **{"passes": 3, "fast_updates": 6, "damping": 0.95, "noise": 0.01, "start_noise": 1},
        **{"loss": "stablemax", "halt_weight": 0.5, "halt_threshold": 0.9, "depth": 32},
    }
    assert configure({"preset": "paper"}).model_dump(include=set(published)) == published
    screening = configure({"preset": "screening"})
    assert (screening.steps, screening.schedule) == (12 * 500 * 8, "cosine")


@pytest.mark.parametrize("kernels", ["plain", "lean"])
def test_a_step_is_the_one_that_the_paper_describes(source, kernels):
    """The reference is batch first, and shares no code with the network."""
    solver = solver_for(source, **SMALL, noise=0, kernels=kernels)
    net, (batch, solutions) = solver.network, problem()
    net.halt_weight.data.normal_()

    def mlp(h, weights):
        gate, up = F.linear(h, weights.gate_up).chunk(2, -1)
        h = h + F.linear(F.silu(gate) * up, weights.down)
        return h / (h.square().mean(-1, keepdim=True) + 1e-5).sqrt()

    def update(h, injected):
        new = h + injected
        for block in net.blocks:
            new = mlp(mlp(new.mT, block.positions).mT, block.channels)
        return 0.05 * h + 0.95 * new

    def one_pass(slow, fast):
        for _ in range(2):
            fast = update(fast, slow + x)
        return update(slow, fast), fast

    torch.manual_seed(0)
    slow, fast = (net.start(5, torch.float32).transpose(0, 1) for _ in range(2))
    x = net.embedding[torch.cat([batch.tokens, batch.puzzles + 30], 1)] * math.sqrt(12)
    slow, fast = one_pass(*(state.detach() for state in one_pass(slow, fast)))
    logits = F.linear(slow[:, 16:], net.head)
    mass = torch.where(logits >= 0, logits + 1, 1 / (1 - logits.clamp(max=0)))
    chosen = mass.gather(2, solutions[..., None] + 30)[..., 0] / mass.sum(2)
    solved = (logits.argmax(2) == solutions + 30).all(1).float()
    halt = (slow[:, 0] @ net.halt_weight + net.halt_bias).sigmoid()
    expected = -chosen.log().mean() + 0.5 * F.binary_cross_entropy(halt, solved)

    loss, gradients = first_step(solver)
    torch.testing.assert_close(loss, expected.detach())
    wanted = torch.autograd.grad(expected, list(solver.parameters()))
    torch.testing.assert_close(list(gradients.values()), list(wanted), rtol=1e-3, atol=1e-5)


def test_stablemax_has_true_slopes_at_zero_and_one():
    logits = torch.tensor([0.0, -0.0, 1.0, -1.0], requires_grad=True)
    network.stablemax_log(logits)[0].backward()
    torch.testing.assert_close(logits.grad, torch.tensor([3.5, -1, -1, -0.25]) / 4.5)


def test_a_truncated_normal_keeps_its_deviation():
    torch.manual_seed(0)
    sample = layers.truncated_normal(200_000, deviation=3)
    assert sample.std() == pytest.approx(3, rel=0.01)
    assert sample.abs().max() == pytest.approx(2 * 3 / 0.8796, rel=0.01)


@pytest.mark.parametrize("injection", ["composed", "cross_attention", "spatial", "film"])
def test_an_injection_starts_as_the_identity_and_learns_to_read(source, injection):
    solver = solver_for(source, **SMALL, injection=injection)
    null_prefix = solver_for(source, **SMALL, setup="none", pad_to=52)
    batch, solutions = problem()

    def loss_of(model, batch):
        torch.manual_seed(0)
        return next(model.losses(batch, solutions, 0.0))

    assert loss_of(solver, batch) == loss_of(null_prefix, Batch(batch.puzzles))
    loss_of(solver, batch).backward()
    for parameter in solver.network.injection.parameters():
        parameter.data -= parameter.grad
    assert loss_of(solver, batch) != loss_of(solver, Batch(batch.puzzles, batch.tokens.flip(0)))


def test_dropout_nulls_whole_prefixes_and_padding_adds_nulls(source):
    batch, _ = problem(400)
    ids, _ = solver_for(source, **SMALL, pad_to=108).encode(batch, 0.5)
    kept = (ids[:16] == batch.tokens.T).all(0)
    assert 160 < kept.sum() < 240
    assert not ids[:16, ~kept].any() and not ids[16:72].any()
    assert torch.equal(ids[72:], batch.puzzles.T + 30)


@pytest.mark.parametrize("masked", [False, True])
def test_a_masked_model_cannot_see_the_description(source, masked):
    solver, (batch, _) = solver_for(source, **SMALL, masked=masked, depth=1), problem()
    answers = []
    for tokens in (batch.tokens, batch.tokens.flip(0)):
        torch.manual_seed(0)
        answers.append(solver.answer(Batch(batch.puzzles, tokens), 0).grids)
    assert torch.equal(*answers) == masked


def test_halting_freezes_each_answer_at_its_own_depth(source):
    def answers(**settings):
        solver = solver_for(source, **SMALL, noise=0, start_noise=0, **settings)
        solver.network.halt_weight.data = torch.linspace(-9, 9, 12)
        solver.network.halt_bias.data.zero_()
        return solver.answer(problem(40)[0], 0)

    halted = answers(depth=3)
    assert len(halted.depth.unique()) > 1
    for depth in (1, 2, 3):
        full, rows = answers(depth=depth, halting=False), halted.depth == depth
        assert (full.depth == depth).all()
        assert torch.equal(halted.grids[rows], full.grids[rows])


def test_recomputing_to_spare_memory_changes_nothing(source, monkeypatch):
    kept = first_step(solver_for(source, **SMALL))
    monkeypatch.setattr(network, "_KEPT_ON_A_CPU", 0)
    torch.testing.assert_close(first_step(solver_for(source, **SMALL)), kept)


def test_the_compiled_step_matches_the_plain_one(source, monkeypatch):
    # Generating C++ takes a minute, so that last stage is left to `benchmarks/gpu.py check`.
    compile_whole = partial(torch.compile, backend="aot_eager", fullgraph=True)
    monkeypatch.setattr(torch, "compile", compile_whole)
    settings = SMALL | {"noise": 0, "passes": 1, "fast_updates": 1, "blocks": 1}
    plain = first_step(solver_for(source, **settings, kernels="plain"))
    compiled = first_step(solver_for(source, **settings, kernels="compiled"))
    torch.testing.assert_close(compiled, plain, rtol=1e-3, atol=1e-5)


def test_padding_the_hidden_width_changes_nothing():
    torch.manual_seed(0)
    state, plain = torch.randn(7, 3, 7), Kernels()
    weights = layers.SwiGlu(7, 4).stacked(torch.float32)
    assert layers.padded(weights, 16).shape == (3, 32, 7)
    for mix in (plain.mix_positions, plain.mix_channels):
        torch.testing.assert_close(mix(state, layers.padded(weights, 16)), mix(state, weights))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pad_to": 40}, "less than the 52 positions"),
        ({"width": 8000}, "the limit is"),
        ({"setup": "compiled"}, "use --model graph"),
        ({"setup": "none", "injection": "film"}, "needs the setup `description`"),
        ({"kernels": "fused"}, "needs a Hopper GPU"),
    ],
)
def test_settings_that_cannot_work_are_refused(source, settings, message):
    with pytest.raises(InputError, match=message):
        first_step(solver_for(source, **SMALL | settings))
