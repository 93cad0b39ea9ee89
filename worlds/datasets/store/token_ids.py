"""The description tokens of a dataset's worlds, as numbers."""

from collections.abc import Sequence

import numpy as np

from gw.compiler.world import NULL_TOKEN, TOKENS_PER_RULE, Description, World
from gw.dsl.diagnostics import bad_input
from gw.worlds.datasets.store.arrays import Integers


def slots(family: World) -> int:
    if family.pool is None:
        return len(family.tokens)
    sizes = sorted((len(rule.descriptions) for rule in family.pool.instances), reverse=True)
    return max(sum(sizes[: family.pool.most]), family.pool.most, len(family.tokens))


def vocabulary(family: World) -> list[str]:
    """Every token but the null one, sorted."""
    pool = family.pool.instances if family.pool else ()
    descriptions = [*family.tokens, *(tokens for rule in pool for tokens in rule.descriptions)]
    return sorted({token for tokens in descriptions for token in tokens} - {NULL_TOKEN})


def description_ids(family: World, worlds: Sequence[World], tokens: Sequence[str]) -> Integers:
    _refuse_unclear(family)
    places = {token: place for place, token in enumerate(tokens)}
    ids = np.zeros((len(worlds), TOKENS_PER_RULE * slots(family)), np.int64)
    for row, world in zip(ids, worlds, strict=True):
        flat = [places[token] for description in world.tokens for token in description]
        row[: len(flat)] = flat
    return ids


def _refuse_unclear(family: World) -> None:
    hint = "give each rule its own `describe type, axis, position, parameter`"
    if family.pool is None and not family.tokens:
        raise bad_input(f"no rule of {family.name} has a description", hint=hint)
    owners: dict[tuple[Description, ...], str] = {}
    for rule in family.pool.instances if family.pool else ():
        if not rule.descriptions:
            raise bad_input(f"`{rule.name}` has no description", rule.span, hint=hint)
        if (other := owners.setdefault(rule.descriptions, rule.name)) != rule.name:
            title = f"`{other}` and `{rule.name}` have the same description"
            raise bad_input(title, rule.span, hint=hint)
