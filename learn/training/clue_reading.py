"""The model and the setup for generated puzzles, where the user leaves them open."""

from collections.abc import Iterable

import torch

from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input
from gw.learn.models.config import Settings
from gw.learn.models.graph.factors import FactorGraph
from gw.learn.models.registry import chosen_model, model_kind
from gw.worlds.datasets import Dataset
from gw.worlds.generating import generate

_TRIED = 8


def fitted(given: Settings, family: World, dataset: Dataset | None) -> Settings:
    """The graph model where it takes the rules, and otherwise the recurrent one."""
    if not (dataset.is_generated if dataset else family.is_generator and not family.pool):
        return given
    model, setup = chosen_model(given), given.get("setup")
    if not (kind := model_kind(model)).config.reads_dataset:
        return given
    usable = [name for name in ("none", "description", "compiled") if name in kind.setups]
    if setup == "examples" or not usable:
        raise bad_input(
            f"{family.name} has no examples: each generated puzzle's clues leave it one grid",
            hint="the setups `none` and `compiled` give a model the clues",
        )
    if model != "graph":
        return {"setup": usable[0], **given}
    if setup in (None, "compiled"):
        if dataset:
            refusal = _refusal(map(dataset.world, range(min(_TRIED, len(dataset.worlds)))))
        else:
            refusal = _refusal(puzzle.world for puzzle in generate(family, seed=0))
        if not refusal:
            return {**given, "setup": "compiled"}
        if setup or "model" in given:
            hint = "--model recurrent reads the clues of any genre"
            raise bad_input(f"in {family.name}, {refusal}", hint=hint)
    return {"model": "recurrent", "setup": "none", **given}


def _refusal(worlds: Iterable[World]) -> str:
    for world in worlds:
        try:
            FactorGraph(world.board, world.constraints, torch.device("cpu"))
        except InputError as error:
            return error.diagnostics[0].title
    return ""
