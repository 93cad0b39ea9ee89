"""Train a model of your own on a gw dataset, and score it beside gw's controls.

gw dataset --split axis --worlds 60 --puzzles 500 -o data
python examples/own_model.py data
"""

import sys
from itertools import chain, islice, repeat

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader

from gw.learn import Batch, score
from gw.worlds.datasets import open_dataset


class Perceptron(nn.Module):
    """Reads the description and the cells at once, and names a symbol for each cell."""

    def __init__(self, cells: int, symbols: int, tokens: int, vocabulary: int) -> None:
        super().__init__()
        self.symbols, self.vocabulary = symbols, vocabulary
        self.layers = nn.Sequential(
            nn.Linear(cells * (symbols + 1) + tokens * vocabulary, 512),
            nn.GELU(),
            nn.Linear(512, cells * symbols),
            nn.Unflatten(1, (symbols, cells)),
        )

    def forward(self, puzzles: Tensor, tokens: Tensor) -> Tensor:
        cells = F.one_hot(puzzles + 1, self.symbols + 1).flatten(1)  # A blank is -1.
        told = F.one_hot(tokens, self.vocabulary).flatten(1)
        logits: Tensor = self.layers(torch.cat([cells, told], dim=1).float())
        return logits


def main(path: str, steps: int = 3000) -> None:
    torch.manual_seed(0)
    dataset = open_dataset(path)
    descriptions = torch.tensor(dataset.description_ids(), dtype=torch.int64)
    board, length = dataset.board, descriptions.shape[1]
    model = Perceptron(board.size, len(board.symbols), length, len(dataset.vocabulary))
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    loader = DataLoader(dataset["train"], batch_size=128, shuffle=True)
    for rows in islice(chain.from_iterable(repeat(loader)), steps):
        logits = model(rows["puzzle"], descriptions[rows["world"]])
        optimizer.zero_grad()
        F.cross_entropy(logits, rows["solution"]).backward()
        optimizer.step()

    def answer(batch: Batch) -> Tensor:
        return model(batch.puzzles, batch.tokens).argmax(1)

    print(score(answer, dataset, setup="description"))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
