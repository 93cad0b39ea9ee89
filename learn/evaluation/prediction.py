"""Solving a user's own puzzles with a trained run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np
import torch

from gw.compiler.grid import BLANK, Grid, blank_grid
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.reading.inputs import first_breach
from gw.compiler.support.chunks import chunks
from gw.compiler.support.jobs import Progress, derive_seed, no_progress
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.learn.devices import pick_device, reseed
from gw.learn.evaluation.batches import Array, clue_places, on_device, require_board, token_ids
from gw.learn.evaluation.evaluating import config_in_use, source_of_run
from gw.learn.evaluation.replies import answerer
from gw.learn.evaluation.restarts import accepted, with_restarts
from gw.learn.evaluation.tasks import build_solver
from gw.learn.models.config import PuzzleConfig, Settings
from gw.learn.models.interface import Batch, Source
from gw.learn.models.registry import running
from gw.learn.runs.checkpoints import load_weights
from gw.learn.runs.folder import ModelName, RunLike, open_run
from gw.worlds.datasets.store.clue_tokens import Genre
from gw.worlds.loading import as_world

_SPARE_EXAMPLES, _MOST_EXAMPLES = 32, 64


@dataclass(frozen=True, slots=True)
class Prediction:
    """`valid` is the evaluator's word: the solution keeps the givens and obeys every rule."""

    solution: Grid
    valid: bool
    depth: int  # Of the first attempt, or 0 where a search stood in for the network.
    attempts: int

    def __str__(self) -> str:
        verdict = "obeys the rules" if self.valid else "breaks the rules or changes a given"
        tries = f", {self.attempts} attempts" if self.attempts > 1 else ""
        return f"{self.solution}\nThis answer {verdict} (depth {self.depth}{tries})."


def predict(
    run: RunLike,
    world: World | str | PathLike[str],
    puzzles: Sequence[GridLike] | Grid | str | None = None,
    *,
    model: ModelName | None = None,
    examples: Sequence[GridLike] | None = None,
    settings: Settings | None = None,
    device: str = "auto",
    progress: Progress = no_progress,
) -> list[Prediction]:
    """The run's answer to each puzzle of `world`, by default the world's own.

    A run that learns from examples is shown solved grids of the world: `examples`, or ones
    sampled here, and never one that completes the puzzle. It gets up to 64 of `examples`, unless
    its model or `settings` fix the number. `model` names the code of a model of your own.
    """
    run, place = open_run(run, model), pick_device(device)
    asked, source = config_in_use(run, settings), source_of_run(run, None)
    if examples is not None and "examples" in asked.test_time - set(settings or ()):
        asked = asked.at_test_time({"examples": max(1, min(len(examples), _MOST_EXAMPLES))})
    world = as_world(world)
    puzzles = _own_puzzle(world, source) if puzzles is None else puzzles
    predictions = []
    with running(asked, place), torch.no_grad():
        solver = build_solver(asked, source, place).eval()
        config, answer = solver.config, answerer(solver, len(world.board.symbols))
        require_board(config, source, world.board, world.name)
        cells = _cells(world, [puzzles] if isinstance(puzzles, Grid | str) else puzzles)
        if config.setup != "examples" and examples is not None:
            raise bad_input(f"{run._name} has the setup `{config.setup}`, which reads no examples")
        stock = _stock(config, world, examples) if config.setup == "examples" else None
        load_weights(solver, run.weights(config.checkpoint), run.path)
        reseed(place, config.seed, "prediction")
        for chunk in chunks(cells, config.eval_batch):
            batch, worlds = _batch(config, source, world, chunk, stock, place), [world] * len(chunk)
            first, depths = (tensor.cpu().numpy() for tensor in answer(batch, 0))
            if (searched := solver._searched(batch)) is not None:
                first, depths = searched.cpu().numpy(), 0 * depths
            grids, attempts = with_restarts(answer, batch, worlds, first, config.restarts)
            verdicts = accepted(worlds, chunk, grids)
            predictions += [
                Prediction(Grid(world.board, tuple(grid.tolist())), bool(valid), int(depth), int(n))
                for grid, valid, depth, n in zip(grids, verdicts, depths, attempts, strict=True)
            ]
            progress(len(predictions), len(cells), "")
    return predictions


def _own_puzzle(world: World, source: Source) -> Grid:
    """A generated puzzle may be all clues, with no given."""
    if world.givens is None and world.is_generator:
        hint = "write one to a file with `gw dig WORLD > puzzle.gw`, and name that"
        raise bad_input(f"{world.name} generates puzzles, and is not one", hint=hint)
    if world.givens is None and not source.generated:
        raise bad_input(f"{world.name} has no `given` puzzle", hint="type one, or name a file")
    return world.givens or blank_grid(world.board)


def _cells(world: World, grids: Sequence[GridLike]) -> Array:
    cells = [as_grid(world.board, grid).cells for grid in grids]
    return np.array(cells, dtype=np.int64).reshape(-1, world.board.size)


def _stock(config: PuzzleConfig, world: World, examples: Sequence[GridLike] | None) -> Array:
    """Distinct solved grids of the world, in the order in which to show them."""
    if examples is None:
        from gw.compiler.digging import Digger

        count = config.examples + _SPARE_EXAMPLES
        seed = derive_seed(config.seed, "examples")
        grids: Array = Digger(world, expected=count).sample(seed, range(count))
    else:
        grids = _cells(world, examples)
        if (wrong := np.flatnonzero(~accepted([world] * len(grids), grids, grids))).size:
            grid = grids[wrong[:1]]
            breach = BLANK not in grid and first_breach(world.rules, grid, len(world.board.symbols))
            why = f"it breaks `{breach[1].name}`" if breach else "it has a blank"
            raise bad_input(f"example {wrong[0] + 1} is not a solved grid of {world.name}: {why}")
    return grids[np.sort(np.unique(grids, axis=0, return_index=True)[1])]


def _batch(
    config: PuzzleConfig,
    source: Source,
    world: World,
    puzzles: Array,
    stock: Array | None,
    device: torch.device,
) -> Batch:
    cells = on_device(puzzles, device)
    if stock is not None:
        shown = np.stack(list(_examples_for(puzzles, stock, config.examples)))
        return Batch(cells, examples=on_device(shown, device))
    if source.generated and config.setup != "compiled":
        clues = np.tile(_clue_ids(source, world), (len(puzzles), 1, 1))
        return Batch(cells, clues=on_device(clues, device))
    if config.setup == "description":
        ids = token_ids(source, world, world.name)
        return Batch(cells, tokens=on_device(np.tile(ids, (len(puzzles), 1)), device))
    return Batch(cells, worlds=(world,) * len(puzzles) if config.setup == "compiled" else None)


def _clue_ids(source: Source, world: World) -> Array:
    """As `Dataset.clue_ids` has them for one world."""
    placed = Genre(source.family).tokens(world)
    cells = np.array([cell for cell, _ in placed], np.int64)
    layers = np.arange(len(cells)) - np.searchsorted(cells, cells)
    ids = np.zeros((world.board.size, layers.max(initial=0) + 1), np.int64)
    ids[cells, layers] = clue_places(source, [token for _, token in placed], world.name)
    return ids


def _examples_for(puzzles: Array, stock: Array, count: int) -> Iterator[Array]:
    for puzzle in puzzles:
        others = stock[((puzzle != BLANK) & (puzzle != stock)).any(1)]
        if not len(others):
            raise bad_input(
                "every example grid completes this puzzle, so each would give an answer away",
                hint="give the puzzle more clues, or other grids with --examples",
            )
        yield others[np.arange(count) % len(others)]
