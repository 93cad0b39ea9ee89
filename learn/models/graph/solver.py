"""The graph model as a solver: which graph each puzzle gets, in training and at test time."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from math import ceil

import torch
from torch import Tensor

from gw.compiler.grid import Cells
from gw.compiler.support.jobs import derive_seed
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input
from gw.learn.models.graph.config import GraphConfig
from gw.learn.models.graph.factors import FactorGraph
from gw.learn.models.graph.network import Network, Problems
from gw.learn.models.graph.reading.interface import Reader, rows_of
from gw.learn.models.graph.reading.link_readers import DescriptionReader, ExampleReader, Prior
from gw.learn.models.graph.reading.links import Links
from gw.learn.models.graph.reading.rules import RuleReader
from gw.learn.models.graph.reading.search import searched
from gw.learn.models.graph.unrolling import practise, think
from gw.learn.models.interface import Answers, Batch, Solver, Source

_EDGES_AT_ONCE = 400_000  # Over all lanes: about what a CPU's cache holds.
_READ_AT_ONCE = 128
_EDGES_KEPT, _GRAPHS_KEPT = 8_000_000, 1_024


class GraphSolver(Solver):
    config: GraphConfig

    def __init__(self, config: GraphConfig, source: Source) -> None:
        super().__init__(config)
        if source.generated and config.setup != "compiled":
            raise bad_input(
                f"the graph model cannot read the clues of {source.family.name} under the setup "
                f"`{config.setup}`",
                hint="use --setup compiled, or --model recurrent",
            )
        # A dug dataset's family has the rules that `--rule` added, which the readers must learn.
        self._base = replace(source.family, added=())
        self._graphs: dict[int, tuple[World, FactorGraph]] = {}
        self._dataset = source._dataset
        self.network = Network(config)
        self.reader = _reader(config, self._base, len(source.vocabulary))

    def losses(self, batch: Batch, solutions: Tensor, done: float) -> Iterator[Tensor]:
        config, reader, queues = self.config, self.reader, []
        for graph, rows in self._by_graph(batch):
            pose: Callable[[Tensor], Problems] = partial(self._pose, graph, rows_of(batch, rows))
            if isinstance(reader, RuleReader):
                if self._dataset is not None:
                    reader.prepare(self._dataset, config.seed)
                # Reading costs more than a round of thought, so a short queue is read once.
                rows = rows[torch.randperm(len(rows))[: config.lanes * ceil(config.rounds / 3)]]
                queue = reader.practice(batch, solutions, rows)
                pose = self._pose(graph, queue, torch.arange(len(rows)).to(rows)).in_lanes
            queues.append(practise(self.network, config, pose, solutions[rows]))
        reading, turns = (reader.losses(batch, solutions), reader.turns) if reader else ((), 0)
        for number in range(config.rounds):
            yield from map(next, queues)
            yield from islice(reading, ceil((number + 1) * turns) - ceil(number * turns))

    def answer(self, batch: Batch, attempt: int) -> Answers:
        answers = Answers(torch.empty_like(batch.puzzles), torch.empty_like(batch.puzzles[:, 0]))
        seed = derive_seed(self.config.seed, attempt)
        for graph, all_rows in self._by_graph(batch):
            lanes = max(1, _EDGES_AT_ONCE // graph.edges)
            for rows in torch.split(all_rows, min(lanes, _READ_AT_ONCE) if self.reader else lanes):
                problems = self._pose(graph, batch, rows)
                answers.grids[rows], answers.depth[rows] = think(
                    self.network, self.config, problems, seed
                )
        return answers

    def _searched(self, batch: Batch) -> Tensor | None:
        if not (self.config.search and isinstance(reader := self.reader, RuleReader)):
            return None
        grids: list[Cells] = []
        for rows in torch.split(torch.arange(len(batch.puzzles)).to(batch.puzzles), _READ_AT_ONCE):
            penalties = reader.penalties(chosen := rows_of(batch, rows)).cpu().numpy()
            search = partial(searched, self._base, reader.scopes)
            grids += map(search, penalties, chosen.puzzles.cpu().numpy())
        return torch.tensor(grids).to(batch.puzzles)

    def _pose(self, graph: FactorGraph, batch: Batch, rows: Tensor) -> Problems:
        chosen, soft = rows_of(batch, rows), None
        if self.reader:
            with torch.no_grad():
                soft = self.reader.read(chosen)
        return Problems.of(graph, chosen.puzzles, soft, self.config.anchor)

    def _by_graph(self, batch: Batch) -> Iterator[tuple[FactorGraph, Tensor]]:
        """Each graph of the batch, with the rows of its puzzles."""
        worlds, device = batch.worlds or (self._base,) * len(batch.puzzles), batch.puzzles.device
        rows = defaultdict(list)
        for row, world in enumerate(worlds):
            rows[id(world)].append(row)
        for shared in rows.values():
            yield self._graph(worlds[shared[0]], device), torch.tensor(shared, device=device)

    def _graph(self, world: World, device: torch.device) -> FactorGraph:
        if id(world) not in self._graphs:
            edges = sum(graph.edges for _, graph in self._graphs.values())
            if edges > _EDGES_KEPT or len(self._graphs) == _GRAPHS_KEPT:
                self._graphs.clear()
            graph = FactorGraph(world.board, world.constraints, device, self.config.merging)
            # Holding the world keeps its id from passing to another.
            self._graphs[id(world)] = world, graph
        return self._graphs[id(world)][1]


def _reader(config: GraphConfig, base: World, vocabulary: int) -> Reader | None:
    match config.setup:
        case "compiled":
            return None
        case _ if config.reader == "rules":
            return RuleReader(base, config.setup, vocabulary)
        case "examples":
            return ExampleReader(Links(base))
        case "description":
            return DescriptionReader(Links(base), vocabulary)
        case "none":
            return Prior(Links(base))
