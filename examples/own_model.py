"""A plain transformer, as a model of your own. Copy this file and change what you like.

gw train --model own_model.py --setup description -o run
gw eval run --model own_model.py
"""

import torch
import torch.nn.functional as F
from pydantic import PositiveInt
from torch import nn

from gw.learn import PuzzleConfig, Solver, define_model


class Config(PuzzleConfig):
    """Each field is a setting, as in `--set layers=6`."""

    layers: PositiveInt = 3
    heads: PositiveInt = 4
    head_width: PositiveInt = 16


class Transformer(Solver):
    """Reads what the setup tells and then the puzzle, and names every cell's symbol at once."""

    def __init__(self, config, source):
        super().__init__(config)
        board, width = source.family.board, config.heads * config.head_width
        self.symbols = nn.Embedding(len(board.symbols) + 1, width)
        self.words = nn.Embedding(len(source.vocabulary), width)
        self.places = nn.Parameter(torch.randn(source.description_length, width))
        self.rows = nn.Parameter(torch.randn(board.height, 1, width))
        self.columns = nn.Parameter(torch.randn(1, board.width, width))
        self.grids = nn.Parameter(torch.randn(1 + config.examples, 1, width))
        self.layers = nn.Sequential()
        for _ in range(config.layers):
            self.layers.append(
                nn.TransformerEncoderLayer(
                    width, config.heads, 2 * width, dropout=0, batch_first=True, norm_first=True
                )
            )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(board.symbols)))

    def forward(self, batch):
        grids = batch.puzzles[:, None]
        if batch.examples is not None:
            grids = torch.cat([grids, batch.examples], dim=1)
        cells = self.symbols(grids + 1)  # A blank is -1.
        cells = cells + (self.rows + self.columns).flatten(0, 1) + self.grids[: grids.shape[1]]
        if batch.clues is not None:  # A generated puzzle's tokens stand at their cells, or are 0.
            cells = cells + (self.words(batch.clues) * (batch.clues > 0)[..., None]).sum(2)[:, None]
        sequence = cells.flatten(1, 2)
        if batch.tokens is not None:
            sequence = torch.cat([sequence, self.words(batch.tokens) + self.places], dim=1)
        return self.head(self.layers(sequence)[:, : grids.shape[2]])

    def losses(self, batch, solutions, done):
        yield F.cross_entropy(self(batch).transpose(1, 2), solutions)

    def answer(self, batch, attempt):
        logits = self(batch)
        if attempt:  # A restart draws its answer.
            return torch.distributions.Categorical(logits=logits).sample()
        return logits.argmax(-1)

    def matrices(self):
        return [weight for weight in self.layers.parameters() if weight.ndim == 2]


RECIPE = {
    **{"minutes": 2, "batch": 32, "depth": 1, "warmup": 30, "schedule": "linear"},
    **{"optimizer": "muon", "lr": 3e-3, "muon_lr": 2e-2, "decay_share": 0.5, "clip": 1},
}
MODEL = define_model(
    Transformer, Config, presets={"default": RECIPE}, setups=("none", "description", "examples")
)
