"""Scoring any way of answering puzzles, with its controls."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import ceil, inf

import numpy as np
from torch import Tensor

from gw.compiler.grid import BLANK
from gw.compiler.support.jobs import NEVER, Deadline, Progress, derive_seed
from gw.compiler.world import Rule
from gw.learn.devices import reseed
from gw.learn.evaluation.batches import Array, Batches, on_device
from gw.learn.evaluation.novelty import ChosenRows, Exam
from gw.learn.evaluation.restarts import Answerer, with_restarts
from gw.learn.models.interface import Answers, Batch
from gw.learn.runs.scores import Evaluation, LevelScores, Tally, title_of
from gw.worlds.datasets import Baselines, Part
from gw.worlds.datasets.audits.baselines import baselines_of
from gw.worlds.datasets.builds.writing import sources_of
from gw.worlds.datasets.store.parts import joined_rows, rows_of
from gw.worlds.datasets.store.twins import twin_rows

# Batches start small and double, so that a slow model shows progress and meets a deadline.
_FIRST_BATCH = 8
# Each compiled world is a graph of its own, which takes several puzzles for the price of one.
_ROWS_A_VISIT = 16
_TRAINED_PER_VALIDATED = 50
# What a closing sample may cost, in cells times steps of thought, for each step or minute trained.
_THOUGHT_A_STEP, _THOUGHT_A_MINUTE = 2_000, 2_500_000
_LEAST_THOUGHT, _SMALLEST_SAMPLE = 100_000, 16


class Scorer:
    def __init__(
        self,
        answer: Answerer,
        batches: Batches,
        exam: Exam | None = None,
        search: Callable[[Batch], Tensor | None] = lambda batch: None,
    ) -> None:
        self._answer, self._batches, self._search = answer, batches, search
        self._config, self._dataset = batches.config, batches.dataset
        self._exam = exam or Exam.of(batches.dataset)

    def validate(self, deadline: Deadline) -> dict[str, float]:
        """`puzzles` counts the held-out ones. Without any, training puzzles show the progress."""
        config = self._config
        held_out = config.validate_on in self._dataset.parts
        part = self._dataset[config.validate_on if held_out else "train"]
        limit = config.validation_puzzles
        if config.steps is not None:
            share = config.steps * config.batch // (_TRAINED_PER_VALIDATED * config.validations)
            limit = min(limit, max(_FIRST_BATCH, share))
        figures = self._glance(part, limit, deadline)
        figures["puzzles"] *= held_out
        for level in self._dataset.levels if config.log_levels else ():
            seen = self._glance(self._dataset[level], limit, NEVER)
            figures |= {f"{level}.{name}": figure for name, figure in seen.items()}
        return figures

    def _glance(self, part: Part, limit: int, deadline: Deadline) -> dict[str, float]:
        visit = _ROWS_A_VISIT if self._config.setup == "compiled" else 1
        units = self._in_turns(ChosenRows(part, np.arange(len(part))), visit)
        units = units[: max(1, limit // units.shape[1])]
        part = rows_of(part, units.ravel())
        examples, right = self._examples(part, part.worlds), []
        for rows in self._chunks(np.arange(len(part)).reshape(units.shape), deadline):
            asked = self._ask(part, rows, part.worlds, examples)
            right.append(_grids(asked) == part.solutions[rows])
        cells = np.concatenate(right)
        solved = np.asarray(cells.all(2))
        figures = {"exact_match": float(solved.mean()), "cell_accuracy": float(cells.mean())}
        if self._dataset.twins:
            figures["both_twins"] = float(solved.all(1).mean())
        return figures | {"puzzles": solved.size}

    def evaluate(self, progress: Progress, sample: bool) -> Evaluation:
        exam, dataset = self._exam, self._dataset
        asked = {
            name: self._limited(pieces, self._sample_size(pieces) if sample else exam.limit)
            for name, pieces in exam.levels.items()
        }
        total = sum(len(rows.numbers) for pieces in asked.values() for rows in pieces)
        levels, scored = {}, 0
        for name, pieces in asked.items():
            # With --limit, the floors are those of the very puzzles scored.
            floored = pieces if exam.limit else exam.levels[name]
            baselines, chunks = self._baselines(name, floored, progress), []
            controls = self._controls(pieces)
            for chunk in (c for ours in map(self._outcomes, pieces, controls) for c in ours):
                chunks.append(chunk)
                scored += len(chunk["right"])
                progress(scored, total, f"scoring {name}")
            outcomes = {key: np.concatenate([c[key] for c in chunks]) for key in chunks[0]}
            levels[name] = self._summary(name, outcomes, baselines)
        lacks_whole = bool(dataset.varied) and all(
            w.rules != dataset.varied for w in dataset.worlds
        )
        return Evaluation(
            model=self._config.model,
            setup=self._config.setup,
            levels=levels,
            world="parts of " * lacks_whole + title_of(sources_of(dataset.family)),
            whole=next(filter(self._is_whole_world, levels), None),
            chosen_on=None if exam.novelty else self._config.chosen_on,
            novelty=exam.novelty,
            generated=dataset.is_generated,
        )

    def _sample_size(self, pieces: list[ChosenRows]) -> int:
        """As many puzzles of each world as of any other. The settings alone decide how many."""
        config, part = self._config, pieces[0].part
        worlds = 1 if self._dataset.is_generated else len(np.unique(part.worlds))
        by_steps = inf if config.steps is None else config.steps * _THOUGHT_A_STEP
        thought = max(_LEAST_THOUGHT, min(by_steps, (config.minutes or inf) * _THOUGHT_A_MINUTE))
        size = thought / (len(self._exam.levels) * config.depth * self._dataset.board.size)
        if self._dataset.is_generated and config.setup == "compiled":
            size /= _ROWS_A_VISIT
        each = ceil(max(min(size, len(part)), _SMALLEST_SAMPLE) / worlds)
        return (each + each % 2 * self._dataset.twins) * worlds

    def _limited(self, pieces: list[ChosenRows], limit: int | None) -> list[ChosenRows]:
        """At most `limit` rows, but a whole pair at least, evenly spread over the worlds."""
        total = sum(len(rows.numbers) for rows in pieces)
        if limit is None or limit >= total:
            return pieces
        limited: list[ChosenRows] = []
        before = 0
        for rows in pieces:
            units, before = self._in_turns(rows, 1), before + len(rows.numbers)
            room = max(limit, units.shape[1]) * before // total
            room -= sum(len(kept.numbers) for kept in limited)
            if (taken := units[: max(room, 0) // units.shape[1]]).size:
                limited.append(ChosenRows(rows.part, np.sort(taken.ravel())))
        return limited

    def _controls(self, pieces: list[ChosenRows]) -> list[Array]:
        """For each piece, the rows that are asked again under another world's rules."""
        kept = {
            id(part): rows for part, rows in self._limited(pieces, self._config.most_mismatched)
        }
        return [kept.get(id(part), rows[:0]) for part, rows in pieces]

    def _units(self, rows: ChosenRows) -> list[Array]:
        """The twins, shaped (n, 2), and then the other rows, shaped (n, 1), where there are any."""
        pairs = rows.numbers[
            twin_rows(rows.part.puzzles[rows.numbers[: None if self._dataset.twins else 0]])
        ]
        singles = rows.numbers[~np.isin(rows.numbers, pairs), None]
        return [units for units in (pairs, singles) if len(units)]

    def _in_turns(self, rows: ChosenRows, visit: int) -> Array:
        """Rows or twins in one fixed, shuffled order, where the worlds take turns of `visit`."""
        units = self._units(rows)[0]
        order = np.random.default_rng(derive_seed(rows.part.name)).permutation(len(units))
        worlds = rows.part.worlds[units[order]] @ len(self._dataset.worlds) ** np.arange(
            units.shape[1]
        )
        _, firsts, members, counts = np.unique(worlds, True, True, True)
        ranks = np.empty(len(order), dtype=np.int64)
        ranks[np.argsort(members, kind="stable")] = np.concatenate([np.arange(n) for n in counts])
        return units[order[np.lexsort((firsts[members], ranks // visit))]]

    def _baselines(self, level: str, pieces: list[ChosenRows], progress: Progress) -> Baselines:
        part, numbers = pieces[0]
        if len(pieces) == 1 and len(numbers) == len(part) and part.name in self._dataset.levels:
            found = self._dataset.baselines(progress=progress)[part.name]
        else:
            rows = joined_rows(level, [rows_of(*piece) for piece in pieces])
            found = baselines_of(self._dataset, rows)
        if self._exam.novelty:  # The rules that this dataset holds out need not be new to the run.
            pairs = {name: s for name, s in found.both_twins.items() if name != "trained_rules"}
            return found.model_copy(
                update={"trained_rules": None, "both_twins": pairs, "support": {}}
            )
        return found

    def _is_whole_world(self, level: str) -> bool:
        dataset, pieces = self._dataset, self._exam.levels[level]
        worlds = {world for part, rows in pieces for world in np.unique(part.worlds[rows])}
        rules = [set(dataset.worlds[world].rules) for world in worlds]
        return bool(dataset.varied) and rules == [set(dataset.varied)]

    def _chunks(self, rows: Array, deadline: Deadline = NEVER) -> Iterator[Array]:
        start, size, last_took = 0, min(_FIRST_BATCH, self._config.eval_batch), -1.0
        while start < len(rows) and deadline.remaining > last_took:
            began = time.monotonic()
            yield rows[start : start + size]
            last_took = time.monotonic() - began
            start, size = start + size, min(2 * size, self._config.eval_batch)

    def _examples(self, part: Part, told: Array) -> Array | None:
        """Drawn for the whole part, so a puzzle has the same in any batch, sample or run."""
        rng = np.random.default_rng(derive_seed("examples", part.name))
        return self._batches.examples(told, part.solutions, rng)

    def _ask(
        self, part: Part, units: Array, told: Array, examples: Array | None
    ) -> list[tuple[Batch, Answers]]:
        """Answer each column of these rows as a batch, all with the same random numbers.

        `told` has a world, and `examples` grids, for each row of the part.
        """
        batches, asked = self._batches, []
        python_state, numpy_state = random.getstate(), np.random.get_state()
        # Told nothing, twins are one and the same question.
        for rows in units.T[: 1 if self._config.setup == "none" else None]:
            puzzles, shown = part.puzzles[rows], None if examples is None else examples[rows]
            batch = batches.batch(on_device(puzzles, batches.device), told[rows], shown, 1)
            reseed(batches.device, self._config.seed, part.name, int(units[0, 0]))
            random.setstate(python_state)
            np.random.set_state(numpy_state)
            asked.append((batch, self._answer(batch, 0)))
        return asked * (len(units.T) // len(asked))

    def _outcomes(self, wanted: ChosenRows, controls: Array) -> Iterator[dict[str, Array]]:
        """Twins come one after the other."""
        part, config = wanted.part, self._config
        others = self._other_worlds(part)[part.worlds]
        has_others = len(self._dataset.worlds) > 1
        examples = self._examples(part, part.worlds)
        wrong_examples = self._examples(part, others) if has_others else None
        for rows in (rows for units in self._units(wanted) for rows in self._chunks(units)):
            worlds, solutions = part.worlds[rows], part.solutions[rows]
            asked = self._ask(part, rows, part.worlds, examples)
            grids = _grids(asked)
            outcomes = {
                "worlds": worlds,
                "paired": np.full(rows.shape, rows.shape[1] == 2),
                "clues": self._clue_counts(part, rows),
                "right": (grids == solutions).all(2),
                "depth": np.stack([answers.depth.cpu().numpy() for _, answers in asked], 1),
            }
            if found := [g.cpu() for batch, _ in asked if (g := self._search(batch)) is not None]:
                outcomes["searched"] = (np.stack(found, 1) == solutions).all(2)
            if config.restarts:
                for twin, (batch, _) in enumerate(asked):
                    grounded = [self._dataset.world(world) for world in worlds[:, twin].tolist()]
                    grids[:, twin], _ = with_restarts(
                        self._answer, batch, grounded, grids[:, twin], config.restarts
                    )
                outcomes["checked"] = (grids == solutions).all(2)
            if has_others:
                outcomes["controlled"] = np.isin(rows, controls)
                again, grids = outcomes["controlled"].any(1), _grids(asked)
                if again.any() and (config.setup != "none" or self._dataset.is_generated):
                    grids[again] = _grids(self._ask(part, rows[again], others, wrong_examples))
                outcomes["mismatched"] = (grids == solutions).all(2)
            yield {key: values.ravel() for key, values in outcomes.items()}

    def _clue_counts(self, part: Part, rows: Array) -> Array:
        """Givens, and a generated puzzle's own clues."""
        counts: Array = (part.puzzles[rows] != BLANK).sum(2) - len(self._dataset.board.holes)
        if own := self._dataset._generated:
            worlds = part.worlds[rows].ravel().tolist()
            more = [own.clue_count(world) - len(own.board_of(world).holes) for world in worlds]
            counts += np.reshape(more, rows.shape)
        return counts

    def _other_worlds(self, part: Part) -> Array:
        """For each world another of its level or, if it is alone there, the one least like it."""
        worlds = self._dataset.worlds
        others = np.arange(len(worlds))
        ring = np.random.default_rng(derive_seed(part.name)).permutation(np.unique(part.worlds))
        others[ring] = np.roll(ring, 1)
        if len(ring) == 1 and len(worlds) > 1:
            own = set(worlds[ring[0]].rules)
            rivals = np.delete(np.arange(len(worlds)), ring[0]).tolist()
            others[ring] = min(rivals, key=lambda other: len(own & set(worlds[other].rules)))
        return others

    def _support(self, world: int) -> list[str]:
        """What a dataset says of a held-out rule holds for its own training alone."""
        label = self._dataset.worlds[world].support
        return [label] if label and not self._exam.novelty else []

    def _summary(self, level: str, outcomes: dict[str, Array], baselines: Baselines) -> LevelScores:
        dataset = self._dataset
        worlds, clues, right = outcomes["worlds"], outcomes["clues"], outcomes["right"]

        every = np.ones_like(right)
        controlled = outcomes.get("controlled", ~every)

        def mean(key: str, asked: Array = every) -> float | None:
            return float(outcomes[key][asked].mean()) if key in outcomes else None

        def both(key: str, asked: Array = every) -> float | None:
            paired = outcomes["paired"] & asked
            return (
                float(outcomes[key][paired].reshape(-1, 2).all(1).mean()) if paired.any() else None
            )

        def by_world(labels: Callable[[int], Iterable[str]]) -> dict[str, Tally]:
            members = defaultdict(list)
            for world in np.unique(worlds).tolist():
                for label in labels(world):
                    members[label].append(world)
            return {key: _tally(right[np.isin(worlds, members[key])]) for key in sorted(members)}

        def name_of(world: int) -> list[str]:
            bare = "the base" if dataset.varied else dataset.family.name
            return [" + ".join(dataset.worlds[world].rules) or bare]

        def novel_types(world: int) -> Iterator[str]:
            held_out = self._exam.held_out[world]
            rules = dataset.world(world).rules if held_out else ()
            return (_type_of(rule) for rule in rules if rule.name in held_out)

        def types(world: int) -> Iterator[str]:
            return map(_type_of, () if dataset.is_generated else dataset.world(world).added)

        # Twins stand or fall together, so an interval must draw them by their couple of worlds.
        paired = outcomes["paired"]
        couples = worlds[paired].reshape(-1, 2)
        both_right = right[paired][::2] & right[paired][1::2]
        return LevelScores(
            exact_match=float(right.mean()),
            both_twins=both("right"),
            mismatched_twins=both("mismatched", controlled),
            mismatched=mean("mismatched", controlled),
            mismatched_puzzles=int(controlled.sum()),
            checked_match=mean("checked"),
            searched_match=mean("searched"),
            searched_twins=both("searched") if "searched" in outcomes else None,
            depth=float(outcomes["depth"].mean()),
            puzzles=len(right),
            available=sum(len(rows.numbers) for rows in self._exam.levels[level]),
            baselines=baselines.shares(),
            twin_baselines=baselines.both_twins,
            support_baselines=baselines.support,
            bounds=baselines.bounds,
            baseline_puzzles=baselines.puzzles,
            worlds=by_world(name_of),
            couples={
                " and ".join(name_of(world)[0] for world in couple): _tally(
                    both_right[(couples == couple).all(1)]
                )
                for couple in np.unique(couples, axis=0).tolist()
            },
            support=by_world(self._support),
            rule_types=by_world(types),
            novel_rule_types=by_world(novel_types),
            clues={count: _tally(right[clues == count]) for count in np.unique(clues).tolist()},
        )


def _grids(asked: list[tuple[Batch, Answers]]) -> Array:
    return np.stack([answers.grids.cpu().numpy() for _, answers in asked], 1)


def _tally(right: Array) -> Tally:
    return Tally(exact_match=float(right.mean()), puzzles=len(right))


def _type_of(rule: Rule) -> str:
    return rule.descriptions[0][0] if rule.descriptions else rule.kind
