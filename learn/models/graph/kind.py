"""`--model graph`, and its preset."""

from math import gcd, log2

from gw.compiler.world import World
from gw.learn.models.config import Settings
from gw.learn.models.graph.config import GraphConfig
from gw.learn.models.graph.solver import GraphSolver
from gw.learn.models.interface import define_model

_SHARED: Settings = {
    "minutes": 2.0,
    "lr": 1e-2,
    "beta2": 0.99,
    "clip": 0.1,
    "warmup": 20,
    "schedule": "linear",
    "decay_share": 0.6,
    "validations": 4,
    "validation_puzzles": 128,
    "eval_batch": 4096,
    "checkpoint": "last",
    "unroll": 16,
    "merging": True,
    "anchor": 8.0,
    "noise": 0.15,
    "restlessness": 0.6,
    "habit": 0.09,
    "thermostat": 0.125,
    "chains": 8,
    "pacing": True,
}
_COMPILED: Settings = {"batch": 256, "group": 32}
# Each generated puzzle is a graph of its own, whose lanes can only be attempts at that one puzzle.
_GENERATED: Settings = {"batch": 64, "group": 8, "rounds": 4}
# A reader needs many worlds at a time, and many solutions of each.
_READING: Settings = {"reader": "rules", "batch": 1024, "group": 64, "wariness": 3.0}
# Each rule's tokens have to be met, which takes more worlds still.
_DESCRIBED: Settings = {"batch": 4096, "group": 32, "rounds": 9}


def _default(settings: Settings, family: World | None) -> Settings:
    compiled = settings.get("setup") == "compiled"
    recipe = {**_SHARED, **(_COMPILED if compiled else _READING)}
    if settings.get("setup") == "description":
        recipe |= _DESCRIBED
    if family is not None:
        cells, symbols = family.board.size, len(family.board.symbols)
        nodes, depth = 4096, 0.9 * cells**1.5
        recipe["lanes"] = min(16, max(4, round(nodes / (cells * symbols))))
        recipe["depth"] = min(1024, max(32, 1 << round(log2(depth + 1))))
        if compiled and family.is_generator:
            recipe |= _GENERATED
    if (batch := str(settings.get("batch"))).isdecimal():
        recipe["group"] = gcd(int(str(recipe["group"])), int(batch))
    return recipe


MODEL = define_model(GraphSolver, GraphConfig, presets={"default": _default})
