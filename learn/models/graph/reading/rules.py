"""The reader that weighs candidate rules against the grids that it is shown.

A grid that breaks a rule ends it. One that obeys it is evidence, the more so the less likely that
was, given the base and the rules of earlier tiers. A small network turns the evidence into odds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag, softplus

from gw.compiler.grid import BLANK
from gw.compiler.world import TOKENS_PER_RULE, World
from gw.learn.models.graph.reading.candidates import TRAITS, Candidates
from gw.learn.models.graph.reading.interface import RULE_WIDTH, Reader, rows_of, token_network
from gw.learn.models.graph.reading.mining import MOST_RULES
from gw.learn.models.graph.reading.scopes import Scopes
from gw.learn.models.graph.reading.soft_tables import SoftTables
from gw.learn.models.graph.reading.survey import survey
from gw.learn.models.interface import Batch
from gw.worlds.datasets import Dataset

_WEIGHED = (MOST_RULES, 48, 64)  # The most rules of each tier that the network is asked about.
_FEATURES, _HIDDEN = 9 + TRAITS + len(_WEIGHED), 48
_BROKEN = -1e6
_MOST_STRENGTH, _MOST_PENALTY = 3.0, 12.0
# In training, the share of each tier that is hidden, so that the next learns to stand in for it.
_FORGOTTEN = (0.15, 0.3, 0.0)
# Numbers of examples in training. Puzzles that too few leave open teach the network to hedge.
_TO_READ, _TO_SOLVE = (1, 2, 2, 2, 3, 4, 6, 8, 8, 8, 12, 16, 32), (8, 16, 32)
_TUPLES_AT_ONCE = 1_000_000


class _Stored(nn.Module):
    """Arrays whose sizes are only known once there has been a survey."""

    def __init__(self, **arrays: Any) -> None:
        super().__init__()
        for name, array in arrays.items():
            self.register_buffer(name, torch.as_tensor(array))
        self.register_load_state_dict_pre_hook(_Stored._resize)

    def fill(self, **arrays: Any) -> None:
        for name, array in arrays.items():
            setattr(self, name, torch.as_tensor(array).to(self.get_buffer(name)))

    def _resize(self, weights: Mapping[str, Tensor], prefix: str, *_: object) -> None:
        self.fill(**{n: weights[prefix + n] for n in self._buffers if prefix + n in weights})


class _Tier(_Stored):
    """`Candidates`, as tensors."""

    bans: Tensor
    ban_starts: Tensor
    factors: Tensor
    factor_starts: Tensor
    traits: Tensor

    def __init__(self) -> None:
        empty, start = np.zeros(0, np.int32), np.zeros(1, np.int32)
        traits = np.zeros((0, TRAITS), np.float32)
        super().__init__(**Candidates(empty, start, empty, start, traits)._asdict())

    def evidence(self, chances: Tensor, shown: Tensor, grids: Tensor) -> Tensor:
        """(lanes, rules): the log odds that each rule gains, or far below 0 if it is broken.

        All three are (tuples, lanes). `grids` counts those that have no blank in a tuple's scope.
        """
        banned = _sums(self.bans, self.ban_starts, chances.masked_fill(shown, _BROKEN))
        strength = banned.clamp(0, 1 - np.exp(-_MOST_STRENGTH)).neg_().log1p_().neg_()
        tested = grids.index_select(0, self.bans[self.ban_starts[:-1]])
        gained = banned.clamp_(max=0).addcmul_(strength, tested)
        return _sums(self.factors, self.factor_starts, gained).T

    def tuples(self, rules: Tensor) -> tuple[Tensor, Tensor]:
        """Every tuple that one of these rules bans, and the place of that rule among them."""
        factors, of_rule = _members(self.factors, self.factor_starts, rules)
        tuples, of_factor = _members(self.bans, self.ban_starts, factors)
        return tuples, of_rule[of_factor]


def _sums(members: Tensor, starts: Tensor, rows: Tensor) -> Tensor:
    return embedding_bag(members, rows, starts, mode="sum", include_last_offset=True)


def _members(members: Tensor, starts: Tensor, lists: Tensor) -> tuple[Tensor, Tensor]:
    first = starts[lists].long()
    lengths = starts[lists + 1] - first
    owners = torch.repeat_interleave(lengths)
    offsets = (first + lengths - lengths.cumsum(0))[owners]
    return members[offsets + torch.arange(len(owners), device=owners.device)].long(), owners


class _Verdicts(NamedTuple):
    """On the rules of one tier that were weighed, in all lanes."""

    logits: Tensor
    places: Tensor  # Into (lanes, tuples), flat: what the rules ban.
    owners: Tensor  # The rule of each of those.


class RuleReader(Reader):
    """Under `none` the givens are the only grid, and `description` adds a vote on learned rules."""

    def __init__(self, base: World, vocabulary: int | None) -> None:
        super().__init__()
        self._base, self._scopes = base, Scopes(base.board, [])
        self.found = _Stored(
            dataset=np.zeros(0, np.uint8),
            scopes=np.zeros((0, 0), np.int32),
            chances=np.zeros(0, np.float32),
        )
        self.tiers = nn.ModuleList(_Tier() for _ in _WEIGHED)
        self.odds = nn.Sequential(
            nn.Linear(_FEATURES, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, 2),
        )
        self.turns = 1 / 3 if vocabulary is None else 1
        self.told = None
        if vocabulary is not None:
            self.told = nn.Sequential(
                token_network(vocabulary), nn.Linear(2 * RULE_WIDTH, MOST_RULES)
            )
        self.register_load_state_dict_post_hook(RuleReader._open_scopes)

    def prepare(self, dataset: Dataset, seed: int) -> None:
        """Survey the training worlds, unless this has been done."""
        name = dataset.content_hash.encode()
        if bytes(self.found.get_buffer("dataset").tolist()) != name:
            scopes, chances, tiers = survey(dataset, self._base, seed)
            width = len(scopes.scopes[-1])
            padded = [(*scope, *[-1] * (width - len(scope))) for scope in scopes.scopes]
            self.found.fill(dataset=list(name), scopes=padded, chances=chances)
            for tier, candidates in zip(self.tiers, tiers, strict=True):
                tier.fill(**candidates._asdict())
            self._open_scopes()

    def _open_scopes(self, *_: object) -> None:
        padded = self.found.get_buffer("scopes").tolist()
        scopes = (tuple(cell for cell in scope if cell >= 0) for scope in padded)
        self._scopes = Scopes(self._base.board, scopes)

    @property
    def scopes(self) -> Scopes:
        return self._scopes

    def read(self, batch: Batch) -> SoftTables:
        return SoftTables.of(self._scopes, self.penalties(batch), self.found.get_buffer("chances"))

    def penalties(self, batch: Batch) -> Tensor:
        """(lanes, tuples): minus the log chance that the world allows each tuple."""
        rows = torch.arange(len(batch.puzzles), device=batch.puzzles.device)
        chunks = rows.split(max(4, _TUPLES_AT_ONCE // max(1, self._scopes.size)))
        return torch.cat([self._weigh(rows_of(batch, chunk))[0] for chunk in chunks])

    def losses(self, batch: Batch, solutions: Tensor) -> Iterator[Tensor]:
        """From one puzzle of each group, it predicts which rules all the group's solutions obey."""
        group = batch.group
        leaders = torch.arange(0, len(solutions), group, device=solutions.device)
        shown = self._shown(solutions.view(-1, group, solutions.shape[1]))[0].T.flatten().float()
        while True:
            rows = leaders + torch.randint_like(leaders, group)
            total = torch.zeros((), device=solutions.device)
            for logits, places, owners in self._weigh(_varied(batch, solutions, rows, _TO_READ))[1]:
                broken = torch.zeros_like(logits).index_add_(0, owners, shown[places])
                holds = (broken == 0).float()
                total = total + binary_cross_entropy_with_logits(logits, holds, reduction="sum")
            yield total / (len(rows) * sum(_WEIGHED[1:]))

    def practice(self, batch: Batch, solutions: Tensor, rows: Tensor) -> Batch:
        """These rows of a training batch, for the network to solve."""
        return _varied(batch, solutions, rows, _TO_SOLVE)

    def _shown(self, grids: Tensor) -> tuple[Tensor, Tensor]:
        """Which tuples the grids of each lane have, and how many grids have one on each scope."""
        scopes, (lanes, count, _) = self._scopes, grids.shape
        strides = torch.as_tensor(scopes.strides, device=grids.device)
        numbers = grids.masked_fill(grids == BLANK, int(_BROKEN)).float() @ strides
        known = numbers >= 0
        starts = torch.as_tensor(scopes.starts, device=grids.device)
        numbers = torch.where(known, numbers.long() + starts, scopes.size)
        shown = torch.zeros(lanes, scopes.size + 1, dtype=torch.bool, device=grids.device)
        return shown.scatter_(1, numbers.flatten(1), True)[:, :-1].T.contiguous(), known.sum(1).T

    def _weigh(self, batch: Batch) -> tuple[Tensor, list[_Verdicts]]:
        grids = batch.puzzles[:, None]
        if batch.examples is not None:
            repeats = (batch.examples[:, :, None] == batch.examples[:, None]).all(3).tril(-1).any(2)
            grids = torch.cat([grids, batch.examples.masked_fill(repeats[..., None], BLANK)], 1)
        (shown, tested), size = self._shown(grids), self._scopes.size
        examples = (grids[:, 1:, 0] != BLANK).sum(1)
        sizes = torch.as_tensor(self._scopes.sizes, device=grids.device)
        scope_of, usual = torch.repeat_interleave(sizes), self.found.get_buffer("chances")[:, None]
        tested = tested.float()[scope_of]
        penalties, verdicts = usual.new_zeros(len(grids), size), []
        explained = usual.new_zeros(len(grids))
        for number, tier in enumerate(self.tiers):
            if not len(tier.traits):
                continue
            chances = usual * (-penalties).exp().T.contiguous()
            totals = torch.zeros_like(chances[: len(sizes)]).index_add_(0, scope_of, chances)
            evidence = tier.evidence(chances / totals[scope_of], shown, tested)
            if self.training and _FORGOTTEN[number] and self.told is None:
                evidence = evidence.masked_fill(torch.rand_like(evidence) < _FORGOTTEN[number], _BROKEN)
            merits, leading = (evidence + tier.traits[:, 0]).topk(min(_WEIGHED[number], len(tier.traits)))
            lanes, ranks = (merits > -100).nonzero().T
            rules = leading[lanes, ranks]
            gained, merit = evidence[lanes, rules], merits[lanes, ranks]
            features = [
                gained.log1p() - 1,
                (gained / (examples[lanes] + 1) + 0.05).log(),
                merit.clamp(-12, 12) / 4,
                examples[lanes].log1p() - 1,
                ranks.log1p() / 2 - 1,
                (merits[lanes, 0] - merit).log1p() - 1,
                (merits > 0).sum(1)[lanes].log1p() - 1,
                explained[lanes].log1p() - 1,
                torch.ones_like(gained),
                *(tier.traits[rules].T / 3),
                *(torch.full_like(gained, number == other) for other in range(len(_WEIGHED))),
            ]
            bias, trust = self.odds(torch.stack(features, 1)).T
            logits = 4 * bias + trust.sigmoid() * merit.clamp(max=40)
            if self.told is not None and not number:
                logits = logits + self._votes(batch)[lanes, rules]
            tuples, owners = tier.tuples(rules)
            places, sure = lanes[owners] * size + tuples, logits.detach()
            penalties.view(-1).scatter_reduce_(0, places, softplus(sure).clamp(max=_MOST_PENALTY)[owners], "amax")
            explained = explained.index_add(0, lanes, sure.sigmoid() * gained / (examples[lanes] + 1))
            verdicts.append(_Verdicts(logits, places, owners))
        return penalties, verdicts

    def _votes(self, batch: Batch) -> Tensor:
        """Any one described rule may be the cause of a learned one."""
        assert batch.tokens is not None and self.told is not None
        return self.told(batch.tokens.unflatten(1, (-1, TOKENS_PER_RULE))).logsumexp(1)


def _varied(batch: Batch, solutions: Tensor, rows: Tensor, counts: tuple[int, ...]) -> Batch:
    """These rows, each with its own number of examples: other solutions of its group."""
    chosen, group = rows_of(batch, rows), batch.group
    if chosen.examples is None or group < 4:
        return chosen
    order = torch.rand(len(rows), group).argsort(1)[:, : group // 2].to(rows)
    grids = solutions[(rows - rows % group)[:, None] + order]
    shown = torch.tensor(counts)[torch.randint(len(counts), (len(rows), 1))]
    hidden = (torch.arange(group // 2) >= shown).to(rows.device)
    hidden |= (grids == solutions[rows, None]).all(2)
    return replace(chosen, examples=grids.masked_fill(hidden[..., None], BLANK))
