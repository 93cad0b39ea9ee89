# mypy: allow-untyped-decorators
"""Triton kernels for y = rms_norm(x + down(silu(gate x) * up x)), and for the damped update.

x has `rows` vectors of SIZE features: in rows for the channel MLP, and TRANSPOSED for the one
across positions. `weights` is (3, HIDDEN, PADDED): gate, up, and down transposed, padded with
zeros. The hidden activations are the step's largest tensors, and here they stay in registers.
"""

import triton
import triton.language as tl
from triton.language.extra import libdevice

from gw.learn.models.recurrent.layers import EPSILON

_EPSILON = tl.constexpr(EPSILON)
_INTERPRETED = tl.constexpr(triton.knobs.runtime.interpret)
_FEATURES = tl.constexpr(32)
_TURN = tl.constexpr(6.283185307179586)


@triton.jit
def _sigmoid(x: tl.tensor) -> tl.tensor:
    if _INTERPRETED:
        return tl.sigmoid(x)
    else:
        # One special-function instruction, where an exponential and a division take two.
        tanh = tl.inline_asm_elementwise(
            "tanh.approx.f32 $0, $1;", "=f,f", [0.5 * x], tl.float32, is_pure=True, pack=1
        )
        return 0.5 * tanh + 0.5


@triton.jit
def _tile(
    row: tl.tensor,
    feature: tl.tensor,
    rows: tl.tensor,
    SIZE: tl.constexpr,
    TRANSPOSED: tl.constexpr,
) -> tl.tensor:
    """The offsets of these rows and features, and which of them exist."""
    offsets = feature * rows + row if TRANSPOSED else row * SIZE + feature
    return offsets, (row < rows) & (feature < SIZE)


@triton.jit
def _gates_and_ups(
    weights: tl.tensor,
    start: tl.tensor,
    feature: tl.tensor,
    HIDDEN: tl.constexpr,
    PADDED: tl.constexpr,
    UNITS: tl.constexpr,
) -> tl.tensor:
    """Both matrices for some hidden units, so that one product twice as wide serves for two."""
    both = tl.arange(0, 2 * UNITS)
    lines = both // UNITS * HIDDEN + both % UNITS + start
    return tl.load(weights + lines[:, None] * PADDED + feature[None, :])


@triton.jit
def _halves(both: tl.tensor) -> tl.tensor:
    split = tl.reshape(both, (both.shape[0], 2, both.shape[1] // 2))
    return tl.split(tl.permute(split, (0, 2, 1)))


@triton.jit
def _through_swiglu(gate: tl.tensor, up: tl.tensor, d_hidden: tl.tensor) -> tl.tensor:
    """The hidden activations, and the gradients of gate and up."""
    sigmoid = _sigmoid(gate)
    silu = gate * sigmoid
    return silu * up, d_hidden * up * (sigmoid + silu - silu * sigmoid), d_hidden * silu


@triton.jit
def forward(
    xs: tl.tensor,
    weights: tl.tensor,
    ys: tl.tensor,
    scales: tl.tensor,
    rows: tl.tensor,
    SIZE: tl.constexpr,
    PADDED: tl.constexpr,
    HIDDEN: tl.constexpr,
    TRANSPOSED: tl.constexpr,
    ROWS: tl.constexpr,
    UNITS: tl.constexpr,
) -> None:
    row, feature = tl.program_id(0) * ROWS + tl.arange(0, ROWS), tl.arange(0, PADDED)
    at, exists = _tile(row[:, None], feature[None, :], rows, SIZE, TRANSPOSED)
    x = tl.load(xs + at, exists, 0.0)
    downs = weights + (2 * HIDDEN + tl.arange(0, UNITS))[:, None] * PADDED + feature[None, :]
    total = x.to(tl.float32)
    for start in range(0, HIDDEN, UNITS):
        matrix = _gates_and_ups(weights, start, feature, HIDDEN, PADDED, UNITS)
        gate, up = _halves(tl.dot(x, tl.trans(matrix)))
        hidden = (gate * _sigmoid(gate) * up).to(x.dtype)
        total = tl.dot(hidden, tl.load(downs + start * PADDED), total)
    scale = tl.rsqrt(tl.sum(total * total, 1) / SIZE + _EPSILON)
    tl.store(ys + at, (total * scale[:, None]).to(x.dtype), exists)
    tl.store(scales + row, scale, row < rows)


@triton.jit
def backward(
    xs: tl.tensor,
    weights: tl.tensor,
    ys: tl.tensor,
    scales: tl.tensor,
    d_ys: tl.tensor,
    d_sums: tl.tensor,
    d_xs: tl.tensor,
    rows: tl.tensor,
    SIZE: tl.constexpr,
    PADDED: tl.constexpr,
    HIDDEN: tl.constexpr,
    TRANSPOSED: tl.constexpr,
    ROWS: tl.constexpr,
    UNITS: tl.constexpr,
) -> None:
    """The gradient of the sum before the norm and, unless `d_xs` is None, that of x."""
    row, feature = tl.program_id(0) * ROWS + tl.arange(0, ROWS), tl.arange(0, PADDED)
    at, exists = _tile(row[:, None], feature[None, :], rows, SIZE, TRANSPOSED)
    y = tl.load(ys + at, exists, 0.0).to(tl.float32)
    d_y = tl.load(d_ys + at, exists, 0.0).to(tl.float32)
    scale = tl.load(scales + row, row < rows, 0.0)
    d_sum = (d_y - y * (tl.sum(d_y * y, 1) / SIZE)[:, None]) * scale[:, None]
    d_sum = d_sum.to(xs.dtype.element_ty)
    tl.store(d_sums + at, d_sum, exists)
    if d_xs is not None:
        x = tl.load(xs + at, exists, 0.0)
        downs = weights + (2 * HIDDEN + tl.arange(0, UNITS))[:, None] * PADDED + feature[None, :]
        d_x = d_sum.to(tl.float32)
        for start in range(0, HIDDEN, UNITS):
            matrix = _gates_and_ups(weights, start, feature, HIDDEN, PADDED, UNITS)
            gate, up = _halves(tl.dot(x, tl.trans(matrix)))
            d_hidden = tl.dot(d_sum, tl.trans(tl.load(downs + start * PADDED)))
            _, d_gate, d_up = _through_swiglu(gate, up, d_hidden)
            both = tl.reshape(tl.permute(tl.join(d_gate, d_up), (0, 2, 1)), (ROWS, 2 * UNITS))
            d_x = tl.dot(both.to(x.dtype), matrix, d_x)
        tl.store(d_xs + at, d_x.to(x.dtype), exists)


@triton.jit
def hidden_gradients(
    xs: tl.tensor,
    weights: tl.tensor,
    d_sums: tl.tensor,
    results: tl.tensor,
    rows: tl.tensor,
    SIZE: tl.constexpr,
    PADDED: tl.constexpr,
    HIDDEN: tl.constexpr,
    TRANSPOSED: tl.constexpr,
    ROWS: tl.constexpr,
    UNITS: tl.constexpr,
) -> None:
    """For an MLP too wide to go back through in registers. `results` is (rows, 3, HIDDEN).

    It holds the gradients of gate and up, then the activations. Plain products give the rest.
    """
    parts: tl.constexpr = HIDDEN // UNITS
    row = tl.program_id(0) // parts * ROWS + tl.arange(0, ROWS)[:, None]
    start = tl.program_id(0) % parts * UNITS
    unit = start + tl.arange(0, UNITS)
    both, d_hidden = tl.zeros((ROWS, 2 * UNITS), tl.float32), tl.zeros((ROWS, UNITS), tl.float32)
    for first in range(0, SIZE, _FEATURES):
        feature = first + tl.arange(0, _FEATURES)
        at, exists = _tile(row, feature[None, :], rows, SIZE, TRANSPOSED)
        matrix = _gates_and_ups(weights, start, feature, HIDDEN, PADDED, UNITS)
        down = tl.load(weights + (2 * HIDDEN + unit)[:, None] * PADDED + feature[None, :])
        both = tl.dot(tl.load(xs + at, exists, 0.0), tl.trans(matrix), both)
        d_hidden = tl.dot(tl.load(d_sums + at, exists, 0.0), tl.trans(down), d_hidden)
    gate, up = _halves(both)
    hidden, d_gate, d_up = _through_swiglu(gate, up, d_hidden)
    out = results + row.to(tl.int64) * (3 * HIDDEN) + unit[None, :]
    tl.store(out, d_gate.to(xs.dtype.element_ty), row < rows)
    tl.store(out + HIDDEN, d_up.to(xs.dtype.element_ty), row < rows)
    tl.store(out + 2 * HIDDEN, hidden.to(xs.dtype.element_ty), row < rows)


@triton.jit
def weight_gradients(
    xs: tl.tensor,
    weights: tl.tensor,
    d_sums: tl.tensor,
    partials: tl.tensor,
    rows: tl.tensor,
    SIZE: tl.constexpr,
    PADDED: tl.constexpr,
    HIDDEN: tl.constexpr,
    TRANSPOSED: tl.constexpr,
    ROWS: tl.constexpr,
    UNITS: tl.constexpr,
) -> None:
    """Each program sums over its share of the rows. With no atomics, the result repeats exactly."""
    unit, feature = tl.program_id(0) * UNITS + tl.arange(0, UNITS), tl.arange(0, PADDED)
    mine, real = unit[:, None] * PADDED + feature[None, :], unit[:, None] < HIDDEN
    gates = tl.load(weights + mine, real, 0.0)
    ups = tl.load(weights + HIDDEN * PADDED + mine, real, 0.0)
    downs = tl.load(weights + 2 * HIDDEN * PADDED + mine, real, 0.0)
    d_gates = tl.zeros((UNITS, PADDED), tl.float32)
    d_ups = tl.zeros((UNITS, PADDED), tl.float32)
    d_downs = tl.zeros((UNITS, PADDED), tl.float32)
    for tile in range(tl.program_id(1), tl.cdiv(rows, ROWS), tl.num_programs(1)):
        row = tile * ROWS + tl.arange(0, ROWS)
        at, exists = _tile(row[None, :], feature[:, None], rows, SIZE, TRANSPOSED)
        x, d_sum = tl.load(xs + at, exists, 0.0), tl.load(d_sums + at, exists, 0.0)
        hidden, d_gate, d_up = _through_swiglu(
            tl.dot(gates, x), tl.dot(ups, x), tl.dot(downs, d_sum)
        )
        d_gates = tl.dot(d_gate.to(x.dtype), tl.trans(x), d_gates)
        d_ups = tl.dot(d_up.to(x.dtype), tl.trans(x), d_ups)
        d_downs = tl.dot(hidden.to(x.dtype), tl.trans(d_sum), d_downs)
    out = partials + tl.program_id(1) * (3 * HIDDEN * PADDED) + mine
    tl.store(out, d_gates, real)
    tl.store(out + HIDDEN * PADDED, d_ups, real)
    tl.store(out + 2 * HIDDEN * PADDED, d_downs, real)


@triton.jit
def _two_normals(first: tl.tensor, second: tl.tensor) -> tl.tensor:
    """Box and Muller's transform of two random words, with the hardware's own functions."""
    uniform = tl.maximum(tl.uint_to_uniform_float(first), 1e-10)
    angle = _TURN * (tl.uint_to_uniform_float(second) - 0.5)
    if _INTERPRETED:
        log, cos, sin = tl.log(uniform), tl.cos(angle), tl.sin(angle)
    else:
        log = libdevice.fast_logf(uniform)
        cos, sin = libdevice.fast_cosf(angle), libdevice.fast_sinf(angle)
    radius = tl.sqrt(2.0 * tl.abs(log))
    return tl.join(radius * cos, radius * sin)


@triton.jit
def blend(
    olds: tl.tensor,
    news: tl.tensor,
    states: tl.tensor,
    seed: tl.tensor,
    count: tl.tensor,
    damping: tl.tensor,
    noise: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    old = tl.load(olds + at, at < count).to(tl.float32)
    new = tl.load(news + at, at < count).to(tl.float32)
    draws = tl.program_id(0) * (BLOCK // 4) + tl.arange(0, BLOCK // 4)
    a, b, c, d = tl.randint4x(tl.load(seed), draws)
    normal = tl.reshape(tl.join(_two_normals(a, b), _two_normals(c, d)), (BLOCK,))
    state = old + damping * (new - old) + noise * normal
    tl.store(states + at, state.to(states.dtype.element_ty), at < count)
