"""The two studies' own figures, and which of our conditions each stands beside."""

import tomllib
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from gw.learn.models.interface import Scores
from gw.learn.models.registry import configure
from gw.learn.models.slots.initializers import misfit
from gw.learn.models.slots.metrics import SlotScores
from gw.learn.models.slots.supports import enumerate_family
from gw.learn.reports.conditions import Condition
from gw.learn.reports.tables import Value
from gw.worlds.loading import load

# The settings that make one row of the slot study another.
_SLOT_ROW = {"supervision", "entropy", "coverage", "balance", "relation", "overlap"}
_SLOT_ROW |= {"final_temperature", "longest", "divisor"}


@cache
def study(name: str) -> dict[str, Any]:
    text = Path(__file__).with_name("published.toml").read_text(encoding="utf-8")
    return dict(tomllib.loads(text)[name])


def of_puzzles(condition: Condition[Scores], split: str | None = None) -> dict[str, Any]:
    """The paper's row for this split, setup and variant of its model, at whatever scale."""
    paper, settings = study("worlds"), dict(condition.config)
    family, theirs = condition.runs[0].family, _family(paper["family"])
    if settings["model"] != paper["model"] or (family.base, family.pool) != (
        theirs.base,
        theirs.pool,
    ):
        return {}
    changes = {
        key: settings[key] for key, usual in paper["usual"].items() if settings[key] != usual
    }
    if settings.get("pad_to") is not None:
        changes["pad_to"] = settings["pad_to"]
    variant = condition.variant if condition.variant in paper["named_variants"] else None
    # A smaller recipe than the paper's two stands beside either, by default the main one.
    recipes = {"paper": ["paper"], "screening": ["screening"]}.get(
        "screening" if condition.variant == "screening" else settings["preset"],
        ["paper", "screening"],
    )
    for recipe, row in product(recipes, paper["rows"]):
        found = (row["split"], row["setup"], row.get("settings", {}), row.get("variant"))
        wanted = (split or condition.split, settings["setup"], changes, variant)
        if found == wanted and row.get("recipe", "paper") == recipe:
            return dict(row)
    return {}


def at_level(condition: Condition[Scores], level: str, split: str | None = None) -> list[Value]:
    """The paper's figure for each of its draws. Its L0 always chose the checkpoint."""
    row = of_puzzles(condition, split)
    return [
        Value(mean, deviation, chose_checkpoint=level == "L0", recipe=row.get("recipe", ""))
        for figure in row.get(level, ())
        for mean, deviation in [figure if isinstance(figure, list) else (figure, None)]
    ]


def of_slots(condition: Condition[SlotScores]) -> dict[str, Any]:
    """The study's row for this initializer, loss and length, if the family is its shifts."""
    scores, world = condition.scores[0], condition.runs[0].family
    for row in study("slots")["rows"]:
        found = (row["modulus"], row["initializer"], row["length"])
        if found != (scores.modulus, scores.initializer, scores.length):
            continue
        theirs = configure({"initializer": scores.initializer, **row.get("settings", {})}, world)
        if theirs.model_dump(include=_SLOT_ROW) == condition.config.model_dump(include=_SLOT_ROW):
            return {} if misfit("indexed_cyclic", enumerate_family(world)) else dict(row)
    return {}


_family = cache(load)
