"""What a test level scores without any learning."""

from collections.abc import Callable, Mapping
from math import ceil
from typing import TypeVar

import numpy as np

from gw.compiler.support.jobs import Progress
from gw.worlds.datasets.audits.chances import EXAMPLES, Chances, Methods
from gw.worlds.datasets.audits.generated import ClueMethods
from gw.worlds.datasets.audits.induced import Induced, kept_induced
from gw.worlds.datasets.store.arrays import Integers
from gw.worlds.datasets.store.manifest import BASELINES, Record
from gw.worlds.datasets.store.parts import Part
from gw.worlds.datasets.store.stored import StoredDataset
from gw.worlds.datasets.store.twins import twin_rows

_Key = TypeVar("_Key")

_SAMPLE = 1_000
_BLOCK = 125
# The sample stops growing at this much of `Methods.work`, which no engine or clock changes.
_WORK = 1_000_000

# Each baseline's heading, and the method behind it.
TITLES = {
    "guess": "guess",
    "blind": "blind",
    "trained_rules": "trained rules",
    "singles": "singles",
    "inferred": "inferred from 2",
    "inferred_8": "inferred from 8",
}
_METHODS = {name: name for name in TITLES} | {"inferred": "inferred 2", "inferred_8": "inferred 8"}
TITLES["induced"] = "induced from 8"
_TOLD_NOTHING = ("guess", "blind")


class Baselines(Record):
    """Expected exact match on `puzzles` of a level's `of`, evenly spread over its worlds.

    `guess` picks uniformly among the completions under the base rules, and `blind` among those
    that obey most pool rules. `inferred` counts only the pool rules that two examples obey, and
    `inferred_8` eight. `trained_rules` guesses under a world's rules but the held-out one.
    `singles` plays naked and hidden singles with the true rules. A generated puzzle's clues are
    among those, and not among the base rules. Where the base is the whole world, `guess` fills the
    blanks at random. `induced` guesses under the rules that `induce` finds in eight examples, with
    no pool. Only the audit computes it, on the `induced_puzzles` of a few worlds.

    The share `capped` has `limit` completions or more. A puzzle that is not settled counts as
    failed, and `bounds` names the figures that are then lower bounds. `both_twins` has the same
    figures for pairs, and `support` for the supported and the unsupported held-out rules.
    """

    guess: float
    blind: float | None = None
    trained_rules: float | None = None
    singles: float
    inferred: float | None
    inferred_8: float | None = None
    inferred_by_examples: dict[int, float]
    induced: float | None = None
    induced_puzzles: int = 0
    both_twins: dict[str, float] = {}
    support: dict[str, dict[str, float]] = {}
    bounds: tuple[str, ...] = ("guess", "inferred")
    puzzles: int
    of: int
    capped: float
    limit: int

    def shares(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in TITLES}


def percent(share: float | None, is_bound: bool = False) -> str:
    return "-" if share is None else f"{'≥ ' * is_bound}{share:.1%}"


def pair_bounds(bounds: tuple[str, ...]) -> tuple[str, ...]:
    """Those that are lower bounds for pairs of twins too."""
    return tuple(name for name in bounds if name not in _TOLD_NOTHING)


def kept_baselines(
    dataset: StoredDataset, progress: Progress, induced: Mapping[str, Induced] | None = None
) -> dict[str, Baselines]:
    total, done = sum(min(_SAMPLE, len(dataset[name])) for name in dataset.levels), 0

    def advance(puzzles: int) -> None:
        nonlocal done
        done += puzzles
        progress(done, total, "baselines")

    def score_levels() -> dict[str, Baselines]:
        return {name: baselines_of(dataset, dataset[name], advance) for name in dataset.levels}

    levels = dataset._kept(BASELINES, dict[str, Baselines], score_levels, " ".join(_METHODS))
    for name, found in (induced or kept_induced(dataset)).items():
        both = levels[name].both_twins | found.both_twins
        update = {"induced": found.share, "induced_puzzles": found.puzzles, "both_twins": both}
        levels[name] = levels[name].model_copy(update=update)
    return levels


def baselines_of(
    dataset: StoredDataset, level: Part, advance: Callable[[int], None] = lambda puzzles: None
) -> Baselines:
    """The scores on any rows of the dataset."""
    units = _sample(dataset, level)
    own, turns = dataset._generated, ceil(units.size / _BLOCK)
    methods = ClueMethods(own, level) if own else Methods(dataset, level, units.ravel())
    blocks, scored = [], []
    for turn in sorted(range(turns), key=lambda turn: f"{turn:08b}"[::-1]):
        block = np.sort(units[turn::turns].ravel())
        if methods.work < _WORK:
            blocks.append(block)
            scored.append(methods.chances(block))
        advance(len(block))
    rows = np.concatenate(blocks)
    chances = {
        method: np.concatenate([each[method] for each in scored])
        for method in scored[0]
        if all(method in each for each in scored)
    }
    named = {name: chances[method] for name, method in _METHODS.items() if method in chances}
    pairs = twin_rows(level.puzzles[rows[: None if dataset.twins else 0]])
    # With the same random numbers, a method that is told nothing gives both twins one answer.
    both = {n: c[pairs].prod(axis=1) * (n not in _TOLD_NOTHING) for n, c in named.items()}
    labels = np.array([dataset.worlds[world].support for world in level.worlds[rows]])
    return Baselines.model_validate(
        {"inferred": None, **_means(named)}
        | {
            "inferred_by_examples": _means(
                {m: chances[f"inferred {m}"] for m in EXAMPLES if "inferred" in named}
            ),
            "both_twins": _means(both) if len(pairs) else {},
            "support": {
                label: _means({name: each[labels == label] for name, each in named.items()})
                for label in np.unique(labels[labels != ""]).tolist()
            },
            "bounds": [
                *(name for name, each in named.items() if np.isnan(each).any()),
                *(
                    f"inferred_by_examples.{m}"
                    for m in EXAMPLES
                    if np.isnan(chances.get(f"inferred {m}", 0)).any()
                ),
            ],
            "puzzles": len(rows),
            "of": len(level),
            "capped": float(np.isnan(chances["guess"]).mean()),
            "limit": methods.limit,
        }
    )


def _sample(dataset: StoredDataset, level: Part) -> Integers:
    """Rows, one to a line, or pairs of twins if the level has nothing else."""
    if dataset.twins and (pairs := twin_rows(level.puzzles)).size == len(level):
        size = min(len(pairs), _SAMPLE // 2)
        return pairs[np.arange(size) * len(pairs) // size]
    return level.sample(_SAMPLE)[:, None]


def _means(chances: Mapping[_Key, Chances]) -> dict[_Key, float]:
    return {name: float(np.nan_to_num(each).mean()) for name, each in chances.items()}
