"""One world seen as a family, whose pool is some of its own rules."""

from collections.abc import Collection
from dataclasses import replace

from gw.compiler.world import Pool, World, in_slot_order
from gw.dsl.diagnostics import bad_input


def varying(world: World, names: Collection[str]) -> World:
    """The family that has these rules of `world` as its pool, and its other rules as its base."""
    if not names:
        return world
    if missing := set(names) - {rule.name for rule in world.rules}:
        raise bad_input(f"the stored rules of {world.name} lack `{min(missing)}`")
    pool = in_slot_order({rule.name: rule for rule in world.rules if rule.name in names}.values())
    base = tuple(rule for rule in world.rules if rule.name not in names)
    return replace(world, base=base, added=(), pool=Pool(pool, 0, len(pool)), givens=None)
