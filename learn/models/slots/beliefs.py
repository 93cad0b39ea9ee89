"""A belief held in slots, its exact transition, and the probabilities that it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from gw.learn.models.slots.programs import COMBINE, OBSERVE, QUERIES, SHIFT, Instructions, Programs
from gw.learn.models.slots.supports import Integers, Supports

EPSILON = 1e-9


@dataclass(frozen=True, slots=True)
class Beliefs:
    """For each example, a mixture over slots of independent distributions of A and B.

    Values come first, so that a sum over them is a sum of whole rows and a Fourier transform is one
    matrix product. Slots come last, so that looking up a value copies one short row.
    """

    registers: Tensor  # (values, examples, 2, slots)
    logits: Tensor  # (examples, slots)

    def __len__(self) -> int:
        return len(self.logits)

    def __getitem__(self, which: slice) -> "Beliefs":
        return Beliefs(self.registers[:, which], self.logits[which])

    def select(self, examples: Integers) -> "Beliefs":
        index = torch.from_numpy(examples)
        return Beliefs(self.registers.index_select(1, index), self.logits.index_select(0, index))

    def at(self, values: Integers, examples: Integers, registers: Integers) -> Tensor:
        """Each slot's probability of these values. The three arrays broadcast: (..., slots)."""
        rows = (values * len(self) + examples) * 2 + registers
        found = self.registers.flatten(0, 2).index_select(0, torch.from_numpy(rows.ravel()))
        return found.view(*rows.shape, self.logits.shape[1])

    def of_pairs(self, supports: Supports) -> tuple[Tensor, Tensor]:
        """Each slot's probability of the A and of the B of every present pair: (pairs, slots)."""
        examples = supports.present.nonzero()[0]
        values = supports.pairs[supports.present].T
        a, b = self.at(values, examples, np.arange(2)[:, None])
        return a, b

    def probabilities(self, supports: Supports) -> Tensor:
        """The belief in every present pair, in order. No other pair is computed."""
        a, b = self.of_pairs(supports)
        examples = torch.from_numpy(supports.present.nonzero()[0])
        return (self.logits.softmax(1).index_select(0, examples) * a * b).sum(1)

    def answers(self, queries: Integers) -> Tensor:
        """The belief pushed forward through each example's query: (examples, values)."""
        a, b = self.registers.permute(2, 1, 0, 3).unbind()
        joint = (a * self.logits.softmax(1)[:, None]) @ b.mT
        modulus = a.shape[1]
        answer_of_pair = QUERIES @ np.indices((modulus, modulus)).reshape(2, -1) % modulus
        index = torch.from_numpy(answer_of_pair[queries])
        return a.new_zeros(len(self), modulus).scatter_add(1, index, joint.flatten(1))


def floored_log(probabilities: Tensor) -> Tensor:
    return _at_least_epsilon(probabilities).log()


def run(initial: Beliefs, programs: Programs) -> Iterator[Beliefs]:
    """The beliefs after 0, 1, 2 ... instructions, of the programs that have that many."""
    yield (beliefs := initial)
    for step in programs.steps:
        beliefs = _advance(beliefs, step, programs.divisor)
        # Flooring twice changes nothing, so later steps floor only what they compute.
        if step is programs.steps[0]:
            beliefs = Beliefs(_floor(beliefs.registers), beliefs.logits)
        yield beliefs


def last_of(history: Sequence[Beliefs]) -> Beliefs:
    """Each program's belief after its last instruction, from all that `run` gave."""
    survivors = [*map(len, history[1:]), 0]
    ended = [beliefs[count:] for beliefs, count in zip(history, survivors, strict=True)][::-1]
    registers = torch.cat([beliefs.registers for beliefs in ended], dim=1)
    return Beliefs(registers, torch.cat([beliefs.logits for beliefs in ended]))


def _advance(beliefs: Beliefs, step: Instructions, divisor: int) -> Beliefs:
    """Apply each kind of instruction to its own examples, and drop the finished programs."""
    modulus = len(beliefs.registers)
    values = np.arange(modulus)[:, None]
    shifting, combining, observing = (
        np.flatnonzero(step.kinds == kind) for kind in (SHIFT, COMBINE, OBSERVE)
    )
    # One look-up fetches every operand. It also does the shifts, and negates what is subtracted.
    groups = (shifting, combining, combining, observing)
    examples = np.concatenate(groups)
    is_other = np.repeat((0, 0, 1, 0), list(map(len, groups)))
    arguments = step.arguments[examples]
    offsets = np.where(step.kinds[examples] == SHIFT, arguments, 0)
    sources = (values * np.where(is_other, arguments, 1) - offsets) % modulus
    operands = beliefs.at(sources, examples, step.registers[examples] ^ is_other)
    shifted, own, other, observed = torch.split(operands, list(map(len, groups)), dim=1)

    matches = torch.from_numpy(values % divisor == step.arguments[observing]).to(observed.dtype)
    matching = observed * matches[..., None]
    evidence = _at_least_epsilon(matching.sum(0))
    results = (shifted, _floor(_convolve(own, other)), _floor(matching * evidence.reciprocal()))

    changed = np.concatenate((shifting, combining, observing))
    running = beliefs[: len(step.kinds)]
    registers = running.registers.flatten(1, 2).index_copy(
        1, torch.from_numpy(changed * 2 + step.registers[changed]), torch.cat(results, dim=1)
    )
    logits = running.logits.index_add(0, torch.from_numpy(observing), evidence.log())
    return Beliefs(registers.view_as(running.registers), logits)


def _at_least_epsilon(probabilities: Tensor) -> Tensor:
    """As `clamp_min`, whose backward pass is several times slower."""
    return torch.threshold(probabilities, EPSILON, EPSILON)


def _floor(distributions: Tensor) -> Tensor:
    floored = _at_least_epsilon(distributions)
    return floored * floored.sum(0).reciprocal()


def _convolve(left: Tensor, right: Tensor) -> Tensor:
    """Cyclic convolution along the values. Float32 would bury the floor under rounding noise."""
    forward, back = _fourier_matrices(len(left))
    products = (forward @ left.double().flatten(1)) * (forward @ right.double().flatten(1))
    return (back @ products).to(left.dtype).view_as(left)


@cache
def _fourier_matrices(size: int) -> tuple[Tensor, Tensor]:
    """F and G with conv(x, y) = G (Fx * Fy), which at prime sizes beats an FFT.

    A complex product takes three real ones: re·re, im·im and (re + im)·(re + im).
    """
    spectra = np.fft.rfft(np.eye(size), axis=0)
    units = np.eye(len(spectra))
    real, imaginary = (np.fft.irfft(units * unit, n=size, axis=0) for unit in (1, 1j))
    forward = np.vstack((spectra.real, spectra.imag, spectra.real + spectra.imag))
    back = np.hstack((real - imaginary, -real - imaginary, imaginary))
    return torch.from_numpy(forward), torch.from_numpy(back)
