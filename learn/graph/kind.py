"""`--model graph`, and its preset."""

from math import gcd

from gw.compiler.world import World
from gw.learn.config import Settings
from gw.learn.graph.config import GraphConfig
from gw.learn.graph.solver import GraphSolver
from gw.learn.interface import ModelKind

_SHARED: Settings = {
    "minutes": 2.0,
    "lr": 1e-2,
    "beta2": 0.99,
    "clip": 0.1,
    "warmup": 20,
    "schedule": "linear",
    "decay_share": 0.6,
    "validations": 4,
    "validation_puzzles": 500,
    "eval_batch": 4096,
    "checkpoint": "last",
}
_LANE_NODES = 4096  # The (cell, symbol) nodes of all lanes together.


def _default(settings: Settings, family: World | None) -> Settings:
    cells, symbols = (family.board.size, len(family.board.symbols)) if family else (1, 1)
    compiled = settings.get("setup") == "compiled"
    batch, group = (256, 64) if compiled else (1024, 32)
    if str(settings.get("batch")).isdecimal():
        group = gcd(group, int(str(settings["batch"])))
    return {
        **_SHARED,
        "batch": batch,
        "group": group,
        "lanes": min(16, max(2, round(_LANE_NODES / (cells * symbols)))),
        "depth": min(1024, max(64, cells**2 // 20)),
    }


KIND = ModelKind(GraphConfig, presets={"default": _default}, solver=GraphSolver)
