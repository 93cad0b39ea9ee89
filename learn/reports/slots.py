"""What a report says of slot initializers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeAlias

from gw.learn.evaluation.evaluating import restore
from gw.learn.models.slots.metrics import SlotScores
from gw.learn.models.slots.programs import QUERIES
from gw.learn.models.slots.task import SlotTask
from gw.learn.reports import published
from gw.learn.reports.conditions import Condition
from gw.learn.reports.plots import PER_CENT, Palette, Plot, learning_curves, legend, panels, series
from gw.learn.reports.tables import Row, Table, Value
from gw.learn.runs.manifest import LAST

Rung: TypeAlias = Condition[SlotScores]
Ladders: TypeAlias = dict[str, list[Rung]]

_SPREAD = "Mean and standard deviation over seeds."


def tables(rungs: Sequence[Rung]) -> list[Table]:
    rungs = sorted(rungs, key=lambda rung: rung.scores[0].modulus)
    final, initial = [], []
    for rung in rungs:
        first = rung.scores[0]
        world = rung.runs[0].family.name
        keys = {"world": world, "modulus": str(first.modulus), "condition": rung.label}
        masses = {
            "belief": _sized(_value(rung, "belief_mass"), rung),
            "query": _sized(_value(rung, "query_mass"), rung),
            "untrained": _sized(
                Value.over_seeds(s.untrained.belief_mass for s in rung.scores), rung
            ),
        }
        final.append(
            Row(keys | {"length": str(first.length), "seeds": str(len(rung.runs))}, masses)
        )
        measures = ("initial_mass", "relation", "unique", "overlap", "purity")
        initial.append(Row(keys, {m.removesuffix("_mass"): _value(rung, m) for m in measures}))
    note = "Mean ± standard deviation over seeds. Untrained is the belief mass before training."
    if any(map(published.of_slots, rungs)):
        note += f"\nPublished figures are single runs, from “{published.study('slots')['source']}”."
    return [
        Table("Belief and query mass at the longest length, %", note, final),
        Table("The slots before any instruction, %", "Measured on every world.", initial),
    ]


def plots(rungs: Sequence[Rung], palette: Palette) -> list[Plot]:
    ladders: Ladders = defaultdict(list)
    for rung in sorted(rungs, key=lambda rung: rung.scores[0].modulus):
        ladders[f"modulus {rung.scores[0].modulus}"].append(rung)
    return [
        _by_initializer(ladders, palette),
        _by_length(ladders, palette),
        _relation_and_coverage(ladders, palette),
        _by_modulus(ladders, palette),
        *_heat_maps(max(reversed(ladders.values()), key=_with_most_rows)),
        *learning_curves("slots", "belief mass", ladders, palette),
    ]


def _sized(value: Value | None, rung: Rung) -> Value | None:
    """With the number of programs scored, which a time limit once kept below those asked for."""
    asked = len(QUERIES) * dict(rung.config)["eval_examples"]
    scored = min(m.examples for s in rung.scores for m in (s.untrained, s.lengths[s.length]))
    return value and replace(value, puzzles=(scored, asked))


def _with_most_rows(ladder: list[Rung]) -> int:
    return len({(rung.scores[0].initializer, rung.scores[0].supervision) for rung in ladder})


def _value(rung: Rung, measure: str) -> Value:
    theirs = published.of_slots(rung).get(measure)
    shares = [getattr(scores, measure) for scores in rung.scores]
    value = Value.over_seeds(shares, () if theirs is None else [theirs])
    assert value is not None
    return value


def _has_published(ladders: Ladders) -> bool:
    return any(published.of_slots(rung) for ladder in ladders.values() for rung in ladder)


def _by_initializer(ladders: Ladders, palette: Palette) -> Plot:
    labels = list(dict.fromkeys(rung.label for ladder in ladders.values() for rung in ladder))
    figure, all_axes = panels(len(ladders), height=0.8 + 0.22 * len(labels))
    for axes, (title, ladder) in zip(all_axes, ladders.items(), strict=True):
        for rung in ladder:
            place, value = labels.index(rung.label), _value(rung, "belief_mass")
            colour = palette(rung.label)
            axes.barh(place, value.mean, xerr=value.deviation, color=colour, alpha=0.65, capsize=2)
            untrained = 100 * fmean(scores.untrained.belief_mass for scores in rung.scores)
            axes.plot(untrained, place, "kx", ms=5, label="before training")
            for theirs in value.published:
                axes.plot(theirs.mean, place, "kD", mfc="white", ms=5, label="published")
        axes.set_yticks(range(len(labels)), labels)
        lengths = " or ".join(map(str, sorted({rung.scores[0].length for rung in ladder})))
        axes.set(title=f"{title}, length {lengths}", xlabel="belief mass, %")
        axes.set(xlim=(0, 104), ylim=(len(labels) - 0.4, -0.6))
        axes.label_outer()
    legend(figure)
    return Plot("belief-by-initializer", "Belief mass by initializer", _SPREAD, figure)


def _by_length(ladders: Ladders, palette: Palette) -> Plot:
    figure, all_axes = panels(len(ladders))
    for axes, (title, ladder) in zip(all_axes, ladders.items(), strict=True):
        for rung in ladder:
            lengths, row = list(rung.scores[0].lengths), published.of_slots(rung)
            theirs = {str(row.get("length")): row.get("belief_mass"), **row.get("lengths", {})}
            values = [
                Value.over_seeds(
                    [scores.lengths[length].belief_mass for scores in rung.scores],
                    [theirs[str(length)]] if str(length) in theirs else (),
                )
                for length in lengths
            ]
            series(axes, lengths, list(filter(None, values)), rung.label, palette(rung.label))
        axes.set_xticks(sorted({length for rung in ladder for length in rung.scores[0].lengths}))
        axes.set(title=title, xlabel="program length", ylabel="belief mass, %", ylim=(0, 104))
    legend(figure, _has_published(ladders))
    return Plot("belief-by-length", "Belief mass by program length", _SPREAD, figure)


def _relation_and_coverage(ladders: Ladders, palette: Palette) -> Plot:
    figure, all_axes = panels(len(ladders))
    for axes, (title, ladder) in zip(all_axes, ladders.items(), strict=True):
        for rung in ladder:
            colour, theirs = palette(rung.label), published.of_slots(rung)
            unique = [100 * scores.unique for scores in rung.scores]
            relation = [100 * scores.relation for scores in rung.scores]
            axes.plot(unique, relation, "o", color=colour, ms=5, alpha=0.7, label=rung.label)
            if theirs:
                axes.plot(theirs["unique"], theirs["relation"], "D", color=colour, mfc="none")
        axes.set(title=title, xlabel="coverage: distinct values of A, %", ylabel="relation, %")
        axes.set(xlim=PER_CENT, ylim=PER_CENT)
    legend(figure, _has_published(ladders))
    return Plot(
        "relation-and-coverage", "Relation against coverage", "A dot for each seed.", figure
    )


def _by_modulus(ladders: Ladders, palette: Palette) -> Plot:
    lines: dict[str, dict[int, Value]] = defaultdict(dict)
    for place, ladder in enumerate(ladders.values()):
        for rung in ladder:
            lines[rung.label][place] = _value(rung, "belief_mass")
    figure, (axes,) = panels(1)
    for label, points in lines.items():
        series(axes, list(points), list(points.values()), label, palette(label))
    axes.set_xticks(range(len(ladders)), ladders)
    axes.set(ylabel="belief mass, %", ylim=(0, 104))
    legend(figure, _has_published(ladders))
    note = "Each at its own longest length, which the table gives."
    return Plot("belief-by-modulus", "Belief mass by modulus", note, figure)


def _heat_maps(ladder: list[Rung]) -> list[Plot]:
    """One figure, if any of these runs still has its weights."""
    if not (kept := [rung for rung in ladder if (rung.runs[0].path / LAST).exists()]):
        return []
    figure, all_axes = panels(len(kept), height=2.6)
    for axes, rung in zip(all_axes, kept, strict=True):
        task = restore(rung.runs[0])
        assert isinstance(task, SlotTask)
        rows = sorted(task.slot_values(), key=lambda row: row.index(max(row)))
        image = axes.imshow(rows, vmin=0, vmax=1, cmap="Blues", interpolation="none")
        axes.set(title=rung.label, xlabel="value of A", ylabel="slot, sorted")
        axes.locator_params(integer=True)
    figure.colorbar(image, ax=all_axes, shrink=0.6, label="probability")
    note = (
        f"Modulus {ladder[0].scores[0].modulus}, the first world and the first seed. Slots are "
        "sorted by their likeliest value, so any permutation shows as the diagonal."
    )
    return [Plot("slots-by-value", "What each slot holds", note, figure)]
