"""Scoring any way of answering puzzles, with its controls."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from gw.compiler.evaluator import obeyed
from gw.compiler.grid import BLANK
from gw.compiler.support.jobs import Deadline, Progress, derive_seed
from gw.compiler.world import Rule, World
from gw.learn.devices import reseed
from gw.learn.evaluation.batches import Array, Batches, on_device
from gw.learn.models.interface import Answers, Batch
from gw.learn.runs.scores import Evaluation, LevelScores, Tally
from gw.worlds.datasets import Part

Answerer: TypeAlias = Callable[[Batch, int], Answers]

# Batches start small and double, so that a slow model meets its deadline too.
_FIRST_BATCH = 8
# Each compiled world is a graph of its own, which takes several puzzles for the price of one.
_ROWS_A_VISIT = 16
_TRAINED_PER_VALIDATED = 50
_BASELINES = ("guess", "singles", "inferred")


def accepted(worlds: Sequence[World], puzzles: Array, grids: Array) -> Array:
    """Which grids keep their puzzle's givens and obey their world."""
    verdict: Array = ((puzzles == BLANK) | (puzzles == grids)).all(1) & (grids != BLANK).all(1)
    identities = np.array([id(world) for world in worlds])
    for identity, world in {id(world): world for world in worlds}.items():
        rows = np.flatnonzero(verdict & (identities == identity))
        verdict[rows] = obeyed(world.constraints, grids[rows], len(world.board.symbols))
    return verdict


def with_restarts(
    answer: Answerer, batch: Batch, worlds: Sequence[World], first: Array, restarts: int
) -> tuple[Array, Array]:
    """The first answer to each puzzle that the evaluator accepts, and the attempts it took."""
    puzzles, grids = batch.puzzles.cpu().numpy(), first.copy()
    attempts = np.ones(len(grids), dtype=np.int64)
    failed = np.flatnonzero(~accepted(worlds, puzzles, grids))
    for attempt in range(1, restarts + 1):
        if not failed.size:
            break
        again = answer(_rows_of(batch, failed), attempt).grids.cpu().numpy()
        mended = accepted([worlds[row] for row in failed.tolist()], puzzles[failed], again)
        grids[failed[mended]] = again[mended]
        attempts[failed] += 1
        failed = failed[~mended]
    return grids, attempts


def _rows_of(batch: Batch, rows: Array) -> Batch:
    chosen = on_device(rows, batch.puzzles.device)
    return replace(
        batch,
        puzzles=batch.puzzles[chosen],
        tokens=None if batch.tokens is None else batch.tokens[chosen],
        examples=None if batch.examples is None else batch.examples[chosen],
        worlds=batch.worlds and tuple(batch.worlds[row] for row in rows),
    )


class Scorer:
    def __init__(self, answer: Answerer, batches: Batches) -> None:
        self._answer, self._batches = answer, batches
        self._config, self._dataset = batches.config, batches.dataset

    def validate(self, deadline: Deadline) -> dict[str, float]:
        config = self._config
        names = (config.validate_on, "L0", "train")
        part = next(self._dataset[name] for name in names if name in self._dataset.parts)
        limit, right = config.validation_puzzles, []
        if config.steps is not None:
            share = config.steps * config.batch // (_TRAINED_PER_VALIDATED * config.validations)
            limit = min(limit, max(_FIRST_BATCH, share))
        for rows in self._chunks(part, deadline, limit):
            answers = self._ask(part, rows, part.worlds[rows])[1]
            right.append(answers.grids.cpu().numpy() == part.solutions[rows])
        cells = np.concatenate(right)
        return {"exact_match": float(cells.all(1).mean()), "cell_accuracy": float(cells.mean())}

    def evaluate(self, deadline: Deadline, progress: Progress) -> Evaluation:
        names, allowed = self._dataset.levels, deadline.remaining
        baselines = self._dataset.baselines(progress=progress) if names else {}
        # The baselines are worked out once for a dataset, and not in the model's time.
        deadline, levels = Deadline.after(allowed), {}
        for place, name in enumerate(names):
            share = max(allowed / len(names), deadline.remaining / (len(names) - place))
            part, chunks, scored = self._dataset[name], [], 0
            for rows in self._chunks(part, Deadline.after(share), len(part)):
                chunks.append(self._outcomes(part, rows))
                scored += len(rows)
                progress(place + scored / len(part), len(names), f"scoring {name}")
            outcomes = {key: np.concatenate([c[key] for c in chunks]) for key in chunks[0]}
            unlearned = {key: getattr(baselines[name], key) for key in _BASELINES}
            levels[name] = self._summary(part, outcomes, unlearned)
        return Evaluation(model=self._config.model, setup=self._config.setup, levels=levels)

    def _chunks(self, part: Part, deadline: Deadline, limit: int) -> Iterator[Array]:
        """Rows in one fixed, shuffled order, so that stopping early leaves a fair sample."""
        order = np.random.default_rng(derive_seed(part.name)).permutation(len(part))
        if self._config.setup == "compiled":
            order = order[_world_by_world(part.worlds[order])]
        order = order[:limit]
        start, size, last_took = 0, min(_FIRST_BATCH, self._config.eval_batch), -1.0
        while start < len(order) and deadline.remaining > last_took:
            began = time.monotonic()
            yield np.sort(order[start : start + size])
            last_took = time.monotonic() - began
            start, size = start + size, min(2 * size, self._config.eval_batch)

    def _ask(self, part: Part, rows: Array, told: Array) -> tuple[Batch, Answers]:
        """Answer these rows, with what is told of the worlds `told`."""
        batches, first_row = self._batches, int(rows[0])
        # Every run sees the same examples, so that differences between runs are paired.
        rng = np.random.default_rng(derive_seed("examples", part.name, first_row))
        examples = batches.examples(told, part.solutions[rows], rng)
        batch = batches.batch(on_device(part.puzzles[rows], batches.device), told, examples, 1)
        reseed(batches.device, self._config.seed, part.name, first_row)
        return batch, self._answer(batch, 0)

    def _outcomes(self, part: Part, rows: Array) -> dict[str, Array]:
        worlds, solutions = part.worlds[rows], part.solutions[rows]
        batch, answers = self._ask(part, rows, worlds)
        grids = answers.grids.cpu().numpy()
        right = (grids == solutions).all(1)
        outcomes = {"rows": rows, "right": right, "depth": answers.depth.cpu().numpy()}
        if restarts := self._config.restarts:
            grounded = [self._dataset.world(world) for world in worlds.tolist()]
            checked, _ = with_restarts(self._answer, batch, grounded, grids, restarts)
            outcomes["checked"] = (checked == solutions).all(1)
        if len(self._dataset.worlds) > 1:
            if self._config.setup != "none":
                answers = self._ask(part, rows, self._other_worlds(part)[worlds])[1]
            outcomes["mismatched"] = (answers.grids.cpu().numpy() == solutions).all(1)
        return outcomes

    def _other_worlds(self, part: Part) -> Array:
        """For each world another: of the same level, where that level has more than one."""
        count = len(self._dataset.worlds)
        others = np.roll(np.arange(count), 1)
        ring = np.random.default_rng(derive_seed(part.name)).permutation(np.unique(part.worlds))
        if len(ring) > 1:
            others[ring] = np.roll(ring, 1)
        return others

    def _summary(
        self, part: Part, outcomes: dict[str, Array], baselines: dict[str, float | None]
    ) -> LevelScores:
        dataset, rows, right = self._dataset, outcomes["rows"], outcomes["right"]
        worlds, clues = part.worlds[rows], (part.puzzles[rows] != BLANK).sum(1)

        def mean(key: str) -> float | None:
            return float(outcomes[key].mean()) if key in outcomes else None

        def by_world(labels: Callable[[int], Iterable[str]]) -> dict[str, Tally]:
            members = defaultdict(list)
            for world in np.unique(worlds).tolist():
                for label in labels(world):
                    members[label].append(world)
            return {key: _tally(right[np.isin(worlds, members[key])]) for key in sorted(members)}

        def novel_types(world: int) -> Iterator[str]:
            held_out = dataset.worlds[world].held_out
            return (_type_of(rule) for rule in dataset.world(world).added if rule.name in held_out)

        return LevelScores(
            exact_match=float(right.mean()),
            mismatched=mean("mismatched"),
            checked_match=mean("checked"),
            depth=float(outcomes["depth"].mean()),
            puzzles=len(rows),
            available=len(part),
            baselines=baselines,
            worlds=by_world(lambda w: [" + ".join(dataset.worlds[w].rules) or dataset.family.name]),
            rule_types=by_world(lambda world: map(_type_of, dataset.world(world).added)),
            novel_rule_types=by_world(novel_types),
            clues={count: _tally(right[clues == count]) for count in np.unique(clues).tolist()},
        )


def _world_by_world(worlds: Array) -> Array:
    """An order that visits the worlds in turn, as they first appear, for a few rows at a time."""
    _, firsts, members, counts = np.unique(worlds, True, True, True)
    ranks = np.empty(len(worlds), dtype=np.int64)
    ranks[np.argsort(members, kind="stable")] = np.concatenate([np.arange(n) for n in counts])
    return np.lexsort((firsts[members], ranks // _ROWS_A_VISIT))


def _tally(right: Array) -> Tally:
    return Tally(exact_match=float(right.mean()), puzzles=len(right))


def _type_of(rule: Rule) -> str:
    return rule.descriptions[0][0] if rule.descriptions else rule.name.partition("(")[0]
