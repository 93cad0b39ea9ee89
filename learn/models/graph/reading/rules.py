"""The reader that weighs candidate rules against the grids that it is shown.

A grid that breaks a rule ends it. One that obeys it is evidence, the more so the less likely that
was, given the base and the rules of earlier tiers. A small network turns the evidence into odds.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from gw.compiler.grid import BLANK
from gw.compiler.world import TOKENS_PER_RULE, World
from gw.learn.models.config import Setup
from gw.learn.models.graph.incidence import added_at
from gw.learn.models.graph.reading.candidates import TRAITS
from gw.learn.models.graph.reading.interface import RULE_WIDTH, Reader, rows_of, token_network
from gw.learn.models.graph.reading.mining import MOST_RULES
from gw.learn.models.graph.reading.scopes import Scopes
from gw.learn.models.graph.reading.soft_tables import SoftTables, focused, highest, with_clashes
from gw.learn.models.graph.reading.survey import require_readable, survey
from gw.learn.models.graph.reading.tiers import BROKEN, Stored, Tier
from gw.learn.models.interface import Batch
from gw.worlds.datasets import Dataset

_WEIGHED = (MOST_RULES, 48, 64)  # The most rules of each tier that the network is asked about.
_FEATURES, _HIDDEN = 8 + TRAITS + len(_WEIGHED), 48
_MOST_PENALTY, _MOST_MERIT = 12.0, 40.0
# In training, the share of each tier that is hidden, so that the next learns to stand in for it.
_FORGOTTEN = (0.15, 0.3, 0.0)
# Numbers of examples in training. Puzzles that too few leave open teach the network to hedge.
_TO_READ, _TO_SOLVE = (1, 2, 2, 2, 3, 4, 6, 8, 8, 8, 12, 16, 32), (8, 16, 32)
# A setup without examples has some in training, so that the network meets puzzles it can solve.
_TO_READ_WITHOUT = (0, 0, 0, 0, 8, 32)
_FEW_GIVENS = 0.25  # As a share of the cells.
_TUPLES_AT_ONCE = 1_000_000


class _Verdicts(NamedTuple):
    """On the rules of one tier that were weighed, in all lanes."""

    logits: Tensor
    places: Tensor  # Into (lanes, tuples), flat: what the rules ban.
    owners: Tensor  # The rule of each of those.


class RuleReader(Reader):
    """Under `none` the givens are the only grid, and `description` adds a vote on learned rules."""

    turns = 1 / 3

    def __init__(self, base: World, setup: Setup, vocabulary: int) -> None:
        super().__init__()
        require_readable(base)
        self._base, self.scopes = base, Scopes(base.board, [])
        self.found = Stored(
            dataset=np.zeros(0, np.uint8),
            scopes=np.zeros((0, 0), np.int32),
            chances=np.zeros(0, np.float32),
        )
        self._tiers = [Tier() for _ in _WEIGHED[: None if setup == "examples" else 2]]
        self.tiers = nn.ModuleList(self._tiers)
        self.odds = nn.Sequential(
            nn.Linear(_FEATURES, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            nn.Linear(_HIDDEN, 2),
        )
        self._shows = setup == "examples"
        self.told = None
        if setup == "description":
            self.told = nn.Sequential(
                token_network(vocabulary), nn.Linear(2 * RULE_WIDTH, MOST_RULES)
            )
        self.register_load_state_dict_post_hook(RuleReader._open_scopes)  # type: ignore[no-untyped-call]

    def prepare(self, dataset: Dataset, seed: int) -> None:
        """Survey the training worlds, unless this has been done."""
        name = dataset.content_hash.encode()
        if bytes(self.found.get_buffer("dataset").tolist()) != name:
            if self.told is not None and self.scopes.size:
                # After a warm start: each vote is for a place in the list that is now replaced.
                for weights in self.told[-1].parameters():
                    nn.init.zeros_(weights)
            scopes, chances, tiers = survey(dataset, self._base, seed, self._shows)
            width = len(scopes.scopes[-1])
            padded = [(*scope, *[-1] * (width - len(scope))) for scope in scopes.scopes]
            self.found.fill(dataset=list(name), scopes=padded, chances=chances)
            for tier, candidates in zip(self._tiers, tiers, strict=True):
                tier.fill(**candidates._asdict())
            self._open_scopes()

    def _open_scopes(self, *_: object) -> None:
        padded = self.found.get_buffer("scopes").tolist()
        scopes = (tuple(cell for cell in scope if cell >= 0) for scope in padded)
        self.scopes = Scopes(self._base.board, scopes)

    def read(self, batch: Batch) -> SoftTables:
        penalties, chances = self.penalties(batch), self.found.get_buffer("chances")
        if self.training:  # At test time each chain has a focus of its own.
            penalties = focused(penalties, highest(penalties), 1)
        else:
            penalties = with_clashes(self.scopes, penalties, chances)
        return SoftTables.of(self.scopes, penalties, chances)

    def penalties(self, batch: Batch) -> Tensor:
        """(lanes, tuples): minus the log chance that the world allows each tuple."""
        rows = torch.arange(len(batch.puzzles), device=batch.puzzles.device)
        chunks = torch.split(rows, max(4, _TUPLES_AT_ONCE // max(1, self.scopes.size)))
        return torch.cat([self._weigh(rows_of(batch, chunk))[0] for chunk in chunks])

    def losses(self, batch: Batch, solutions: Tensor) -> Iterator[Tensor]:
        """From one puzzle of each group, it predicts which rules all the group's solutions obey."""
        group = batch.group
        leaders = torch.arange(0, len(solutions), group, device=solutions.device)
        shown = self._shown(solutions.view(-1, group, solutions.shape[1]))[0].T.flatten().float()
        counts = _TO_READ if self._shows else _TO_READ_WITHOUT
        while True:
            rows = leaders + torch.randint_like(leaders, group)
            total = torch.zeros((), device=solutions.device)
            for logits, places, owners in self._weigh(_varied(batch, solutions, rows, counts))[1]:
                broken = torch.zeros_like(logits).index_add_(0, owners, shown[places])
                holds = (broken == 0).float()
                total = total + binary_cross_entropy_with_logits(logits, holds, reduction="sum")
            yield total / (len(rows) * sum(_WEIGHED[1:]))

    def practice(self, batch: Batch, solutions: Tensor, rows: Tensor) -> Batch:
        """These rows of a training batch, for the network to solve.

        Half of them lose some givens, since easy puzzles alone teach it nothing of dead ends.
        """
        chosen, holes = _varied(batch, solutions, rows, _TO_SOLVE), list(self._base.board.holes)
        spare = 1 - _FEW_GIVENS / (chosen.puzzles != BLANK).float().mean(1, keepdim=True)
        lost = torch.rand_like(chosen.puzzles, dtype=spare.dtype) < spare.clamp(min=0)
        lost[::2], lost[:, holes] = False, False
        return replace(chosen, puzzles=chosen.puzzles.masked_fill(lost, BLANK))

    def _shown(self, grids: Tensor) -> tuple[Tensor, Tensor]:
        """Which tuples the grids of each lane have, and how many grids have one on each scope."""
        scopes, lanes = self.scopes, len(grids)
        strides = torch.as_tensor(scopes.strides, device=grids.device)
        # A blank makes the number of its scope's tuple negative. Those go to a spare column.
        numbers = grids.masked_fill(grids == BLANK, int(BROKEN)).float() @ strides
        known = numbers >= 0
        starts = torch.as_tensor(scopes.starts, device=grids.device)
        numbers = torch.where(known, numbers.long() + starts, scopes.size)
        shown = torch.zeros(lanes, scopes.size + 1, dtype=torch.bool, device=grids.device)
        return shown.scatter_(1, numbers.flatten(1), True)[:, :-1].T.contiguous(), known.sum(1).T

    def _weigh(self, batch: Batch) -> tuple[Tensor, list[_Verdicts]]:
        """The penalties, and for a loss the verdicts that they come from."""
        grids, size = _distinct_grids(batch), self.scopes.size
        (shown, tested), examples = self._shown(grids), (grids[:, 1:, 0] != BLANK).sum(1)
        scope_of = torch.repeat_interleave(torch.as_tensor(self.scopes.sizes, device=grids.device))
        usual, tested = self.found.get_buffer("chances")[:, None], tested.float()[scope_of]
        penalties, explained = usual.new_zeros(len(grids), size), usual.new_zeros(len(grids))
        verdicts = []
        for number, tier in enumerate(self._tiers):
            if not len(tier.traits):
                continue
            chances = usual * (-penalties).exp().T.contiguous()
            totals = chances.new_zeros(len(self.scopes.sizes), len(grids))
            evidence = tier.evidence(
                chances / added_at(totals, scope_of, chances)[scope_of], shown, tested
            )
            if self.training and self._shows and _FORGOTTEN[number]:
                evidence.masked_fill_(torch.rand_like(evidence) < _FORGOTTEN[number], BROKEN)
            lanes, rules, logits = self._odds(number, evidence, examples, explained)
            if self.told is not None and not number:
                logits = logits + self._votes(batch)[lanes, rules]
            (tuples, owners), sure = tier.tuples(rules), logits.detach()
            places, own = lanes[owners] * size + tuples, softplus(sure)
            # Beyond the cap it still rises a little, so that a search can tell which is surer.
            own = own.minimum(_MOST_PENALTY + own / 1000)
            penalties.view(-1).scatter_reduce_(0, places, own[owners], "amax")
            strengths = evidence[lanes, rules] / (examples[lanes] + 1)
            explained = added_at(explained, lanes, sure.sigmoid() * strengths)
            verdicts.append(_Verdicts(logits, places, owners))
        return penalties, verdicts

    def _odds(
        self, number: int, evidence: Tensor, examples: Tensor, explained: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The leading unbroken rules of a tier: the lane and the place of each, and its logit.

        `explained` is how far, in nats, earlier tiers have narrowed each lane's world.
        """
        traits = self._tiers[number].traits
        merits, leading = (evidence + traits[:, 0]).topk(min(_WEIGHED[number], len(traits)))
        lanes, ranks = (merits > BROKEN / 2).nonzero().T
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
            *(traits[rules].T / 3),
            *(torch.full_like(gained, number == other) for other in range(len(_WEIGHED))),
        ]
        bias, trust = self.odds(torch.stack(features, 1)).T
        return lanes, rules, 4 * bias + trust.sigmoid() * merit.clamp(max=_MOST_MERIT)

    def _votes(self, batch: Batch) -> Tensor:
        """Any one described rule may be the cause of a learned one."""
        assert batch.tokens is not None and self.told is not None
        votes: Tensor = self.told(torch.unflatten(batch.tokens, 1, (-1, TOKENS_PER_RULE)))
        return votes.logsumexp(1)


def _varied(batch: Batch, solutions: Tensor, rows: Tensor, counts: tuple[int, ...]) -> Batch:
    """These rows, each with its own number of examples: other solutions of its group."""
    chosen, group = rows_of(batch, rows), batch.group
    if group < 4:
        return chosen
    order = torch.rand(len(rows), group).argsort(1)[:, : group // 2].to(rows)
    grids = solutions[(rows - rows % group)[:, None] + order]
    shown = torch.tensor(counts)[torch.randint(len(counts), (len(rows), 1))]
    hidden = (torch.arange(group // 2) >= shown).to(rows.device)
    hidden |= (grids == solutions[rows, None]).all(2)
    return replace(chosen, examples=grids.masked_fill(hidden[..., None], BLANK))


def _distinct_grids(batch: Batch) -> Tensor:
    """The puzzle and then its examples, where a repeated one is left blank."""
    if (examples := batch.examples) is None:
        return batch.puzzles[:, None]
    repeats = (examples[:, :, None] == examples[:, None]).all(3).tril(-1).any(2)
    return torch.cat([batch.puzzles[:, None], examples.masked_fill(repeats[..., None], BLANK)], 1)
