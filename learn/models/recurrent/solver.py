"""The network as a `Solver`: its input sequence, its training segments and its halting."""

from collections.abc import Iterator
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gw.dsl.diagnostics import bad_input
from gw.learn.models.interface import Answers, Batch, Solver, Source
from gw.learn.models.recurrent.config import RecurrentConfig
from gw.learn.models.recurrent.injections import Sizes
from gw.learn.models.recurrent.network import Network
from gw.learn.models.recurrent.steps import choose_backend

_MOST_PARAMETERS = 500_000_000


class RecurrentSolver(Solver):
    """Token ids are the source's vocabulary, null first, then the blank, then the symbols."""

    config: RecurrentConfig

    def __init__(self, config: RecurrentConfig, source: Source) -> None:
        super().__init__(config)
        if source.generated and config.injection != "tokens":
            raise bad_input(f"injection={config.injection} is for descriptions, and not for clues")
        board = source.family.board
        self._first_symbol = max(1, len(source.vocabulary)) + 1
        prefixes = {
            "description": source.description_length,
            "examples": config.examples * board.size,
        }
        needed = prefixes.get(config.setup, 0) + board.size
        if (positions := config.pad_to or needed) < needed:
            raise bad_input(f"pad_to={positions} is less than the {needed} positions of the input")
        size = 2 * config.expansion * config.blocks * (positions**2 + config.width**2)
        if size > _MOST_PARAMETERS:
            raise bad_input(
                f"{positions:,} positions at width {config.width} make {size:,.0f} parameters, "
                f"and the limit is {_MOST_PARAMETERS:,}"
            )
        sizes = Sizes(
            config.width,
            config.blocks,
            source.description_length,
            positions,
            board.size,
            source.generated,
        )
        self.network = Network(config, sizes, self._first_symbol + len(board.symbols))

    def ready(self) -> Self:
        self._backend = choose_backend(self.network)
        return self

    def matrices(self) -> list[nn.Parameter]:
        return list(self.network.blocks.parameters())

    def losses(self, batch: Batch, solutions: Tensor, done: float) -> Iterator[Tensor]:
        backend, count = self._backend, len(solutions)
        ids, tokens = self.encode(batch, self.config.description_dropout)
        targets = (solutions.T + self._first_symbol).contiguous()
        slow, fast = (self.network.start(count, backend.dtype) for _ in range(2))
        for _ in range(self.config.segments):
            loss, slow, fast = backend.step(ids, tokens, targets, slow, fast)
            yield loss

    def answer(self, batch: Batch, attempt: int) -> Answers:
        config, backend, count = self.config, self._backend, len(batch.puzzles)
        ids, tokens = self.encode(batch, float(config.masked))
        slow, fast = (self.network.start(count, backend.dtype) for _ in range(2))
        if attempt and not config.start_noise:
            fast = torch.randn_like(fast)
        grids, depth = torch.empty_like(batch.puzzles), batch.puzzles.new_zeros(count)
        thinking = torch.arange(count, device=ids.device)
        for _ in range(config.depth):
            logits, halt, slow, fast = self.network.segment(
                ids, tokens, slow, fast, backend.answering
            )
            grids[thinking] = logits[..., self._first_symbol :].argmax(-1).T
            depth[thinking] += 1
            if config.halting:
                going = (halt.sigmoid() <= config.halt_threshold).nonzero()[:, 0]
                if not len(going):
                    break
                thinking = thinking[going]
                ids, tokens, slow, fast = (
                    tensor.index_select(1, going) for tensor in (ids, tokens, slow, fast)
                )
        return Answers(grids, depth)

    def encode(self, batch: Batch, dropout: float) -> tuple[Tensor, Tensor]:
        """The input sequence, and the tokens for an injection. Both are (length, batch)."""
        cells = batch.puzzles + self._first_symbol
        prefix = nothing = cells[:, :0]
        if batch.tokens is not None:
            prefix = batch.tokens
        elif batch.examples is not None:
            prefix = batch.examples.flatten(1) + self._first_symbol
        elif batch.clues is not None:
            prefix = batch.clues.transpose(1, 2).flatten(1)
        if dropout:
            prefix = prefix * (torch.rand(len(cells), 1, device=cells.device) >= dropout)
        is_prefix = self.config.injection == "tokens" and batch.clues is None
        prefix, tokens = (prefix, nothing) if is_prefix else (nothing, prefix)
        nulls = self.network.sizes.positions - prefix.shape[1] - cells.shape[1]
        ids = torch.cat([F.pad(prefix, (0, nulls)), cells], dim=1)
        return ids.T.contiguous(), tokens.T.contiguous()
