"""What the evaluation of a puzzle solver reports, and how it prints."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from gw.learn.models.config import Setup
from gw.learn.models.interface import Scores

Breakdown: TypeAlias = Literal["world", "rule", "clues"]


class Tally(BaseModel):
    model_config = ConfigDict(frozen=True)

    exact_match: float
    puzzles: int


class LevelScores(BaseModel):
    """Shares of the `puzzles` scored, which a time limit may keep below those `available`."""

    model_config = ConfigDict(frozen=True)

    exact_match: float  # One attempt, which nothing checked.
    mismatched: float | None  # The same, told another world's rules. None with only one world.
    checked_match: float | None  # With restarts until the evaluator accepts. None without.
    depth: float
    puzzles: int
    available: int
    baselines: dict[str, float | None]
    worlds: dict[str, Tally]
    rule_types: dict[str, Tally]
    novel_rule_types: dict[str, Tally]
    clues: dict[int, Tally]


class Evaluation(Scores):
    model: str
    setup: Setup
    levels: dict[str, LevelScores]

    def __str__(self) -> str:
        if not self.levels:
            return "The dataset has no test level to score."
        shares = {name: _shares(level) for name, level in self.levels.items()}
        columns = [c for c in _COLUMNS if any(row.get(c) is not None for row in shares.values())]
        rows = [
            [name, *(_percent(shares[name].get(c)) for c in columns), f"{s.depth:.1f}", _sample(s)]
            for name, s in self.levels.items()
        ]
        table = _table(["level", *(_COLUMNS[c][0] for c in columns), "depth", "puzzles"], rows)
        legend = [f"  {title}: {meaning}" for title, meaning in map(_COLUMNS.__getitem__, columns)]
        return "\n".join([table, *legend[1:]])

    __repr__ = __str__

    def breakdown(self, by: Breakdown) -> str:
        """A table of exact match for each world, each type of rule or each number of clues."""
        rows = []
        for name, level in self.levels.items():
            novel = {f"{kind} (held out)": t for kind, t in level.novel_rule_types.items()}
            groups: dict[Breakdown, Mapping[str, Tally]] = {
                "world": level.worlds,
                "rule": level.rule_types | novel,
                "clues": {str(clues): tally for clues, tally in level.clues.items()},
            }
            for key, tally in groups[by].items():
                rows.append([name, key, _percent(tally.exact_match), f"{tally.puzzles:,}"])
        return _table(["level", by, "exact match", "puzzles"], rows, words=2)


_COLUMNS = {
    "exact_match": ("exact match", ""),
    "checked_match": ("checked", "with restarts until the evaluator accepts the answer"),
    "mismatched": ("mismatched", "the same model, told another world's rules"),
    "guess": ("guess", "a uniform guess among the completions under the base rules"),
    "singles": ("singles", "naked and hidden singles under the true rules"),
    "inferred": ("inferred", "a solver, under the pool rules that example grids obey"),
}


def _shares(level: LevelScores) -> dict[str, float | None]:
    return level.model_dump(include=set(_COLUMNS)) | level.baselines


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _sample(level: LevelScores) -> str:
    whole = level.puzzles == level.available
    return f"{level.puzzles:,}" if whole else f"{level.puzzles:,} of {level.available:,}"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1) -> str:
    """The first `words` columns stand to the left, and the numbers after them to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(width) if place < words else text.rjust(width)
            for place, (text, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in (header, *rows)
    )
