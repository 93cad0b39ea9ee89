"""Makes one puzzle from one key: draws it, mends it until it has one solution, and digs it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from gw.compiler.analysis.domains import domains_of
from gw.compiler.deduction.rating import Target, Word, difficulty
from gw.compiler.deduction.rulebook import Rulebook
from gw.compiler.digging.orders import shuffled
from gw.compiler.digging.symmetry import SymmetryName, images_of
from gw.compiler.engines.choice import open_engine
from gw.compiler.engines.interface import EngineName
from gw.compiler.generating.fewest import MOST_SOLUTIONS, TooLong, fewest
from gw.compiler.generating.orbits import Orbit, can_be_symmetric, orbits_of
from gw.compiler.generating.provers import Prover, open_prover
from gw.compiler.generating.sites import Clue, Sites
from gw.compiler.generating.solutions import Solutions
from gw.compiler.generating.source import Writer, instance_text
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.grounding.caching import LibraryCache
from gw.compiler.grounding.chance import Chance, mixed
from gw.compiler.ir import Cell
from gw.compiler.support.jobs import Deadline, JobError, derive_seed
from gw.compiler.world import World
from gw.dsl import syntax
from gw.dsl.diagnostics import bad_input
from gw.dsl.program import Program

_STARTS = 60  # Fresh starts for one puzzle, before the generator is given up.
# Mends in a row that leave as much in doubt, before a fresh start. None changes a layout.
_IDLE_MENDS, _IDLE_MENDS_OF_A_LAYOUT = 24, 8
_DIGS_OF_A_DRAFT = 12
# A difficulty is given up at the first count if no puzzle came near, and at the second in any case.
_HOPELESS_TRIES, _TRIES = 40, 400
_MINIMAL_TRIES = 2
_DOUBTS_NAMED = 12


@dataclass(frozen=True, slots=True)
class Request:
    """With a `draft`, which has givens to keep or only blanks, the fewer clues the better."""

    symmetry: SymmetryName = "none"
    difficulty: Word | None = None
    minimal: bool = False
    all_clues: bool = False
    draft: Cells | None = None
    solution: Cells | None = None


class Made(NamedTuple):
    givens: Grid
    clues: tuple[str, ...]
    solution: Grid
    text: str
    difficulty: float | None
    is_fewest: bool | None


class _Stage(NamedTuple):
    """All that lasts as long as the layout does."""

    sites: Sites
    solutions: Solutions
    prover: Prover
    lawful_prover: Prover

    def prover_of(self, offer: "_Offer") -> Prover:
        """The genre's rules solve faster as part of the world, if the kept clues state them all."""
        laws = self.sites.laws
        stated = (constraint for clue in offer.kept for constraint in clue.rule.constraints)
        return self.lawful_prover if laws and laws.issubset(stated) else self.prover


class _Dug(NamedTuple):
    """`spare` are the orbits that were dug away, those that the file would rather keep first."""

    stage: _Stage
    solution: Cells
    clues: list[Clue]
    spare: list[Orbit]
    offered: list[Clue]
    difficulty: float | None = None
    is_fewest: bool = False


class _Offer(NamedTuple):
    """Every clue of a solution: those that stay, and the orbits of each block that may go."""

    solution: Cells
    chance: Chance
    used_chance: bool
    kept: list[Clue]
    loose: list[list[Orbit]]

    @property
    def clues(self) -> list[Clue]:
        return [*self.kept, *chain.from_iterable(chain.from_iterable(self.loose))]


class Setter:
    """What it makes depends on the key and the request, never on the engine or on earlier keys.

    `read` loads a puzzle's text.
    """

    def __init__(
        self,
        program: Program,
        request: Request,
        read: Callable[[str], World],
        engine: EngineName = "auto",
        expected: int = 1,
    ) -> None:
        self._program, self._request = program, request
        self._engine, self._expected = engine, expected
        self._library, self._writer = LibraryCache(), Writer(program, read)
        layouts = [s for s in program.statements if isinstance(s, syntax.Layout)]
        drawn = [layout for layout in layouts if layout.key not in program.sources.lets]
        if drawn and request.solution:
            hint = f"give it with `--let {drawn[0].key}=…`"
            raise bad_input("a solution of your own needs its layout", drawn[0].span, hint=hint)
        self._has_layout = bool(drawn)
        self._first = self._staged(Chance(0))
        nodes = chain.from_iterable(map(syntax.walk, self._first.sites.blocks))
        sites = [node for node in nodes if isinstance(node, syntax.Instance)]
        sites.sort(key=lambda site: site.span.start)
        self._kinds = list(dict.fromkeys(site.rule.word for site in sites))
        board = self._first.sites.world.board
        self._name = self._first.sites.world.name
        self._images = images_of(board.height, board.width, request.symmetry)
        if request.symmetry != "none" and not can_be_symmetric(program):
            hint = "its clues all stay, wherever the solution puts them"
            raise bad_input(f"{self._name} has nothing that a symmetry could arrange", hint=hint)

    def make(self, key: int, deadline: Deadline) -> Made:
        # Under one seed, two genres on the same base do not share their solutions.
        key, request = derive_seed(key, *sorted(self._kinds)), self._request
        if request.difficulty is not None:
            dug = self._aimed(request.difficulty, key, deadline)
        elif request.draft:
            dug = self._finished(request.draft, key, deadline)
        else:
            dug = self._dug(mixed(key, 0), deadline)
        givens, board = self._givens(dug), dug.stage.sites.world.board
        stated = tuple(instance_text(clue) for clue in dug.clues if not clue.is_given)
        text = self._writer.text(dug.stage.sites, dug.clues, givens)
        is_fewest = dug.is_fewest if request.draft else None
        return Made(givens, stated, Grid(board, dug.solution), text, dug.difficulty, is_fewest)

    def _staged(self, layouts: Chance) -> _Stage:
        self._library.trim()
        sites = Sites(self._program, layouts, self._library)
        draft, engine = self._request.draft, self._engine
        # A draft may well be against the generator's taste.
        worlds = (sites.drawn, sites.lawful, sites.world) if draft else (sites.drawn,)
        prover = open_prover(sites.world, engine)
        # Clues slow a solver down, so drawing shares it only if it serves just one puzzle.
        is_shared = self._has_layout and sites.drawn.added == sites.world.added
        drawing = prover if is_shared else open_prover(sites.drawn, engine)
        return _Stage(
            sites,
            Solutions(worlds, drawing, draft or (), engine, self._expected),
            prover,
            open_prover(sites.lawful, engine),
        )

    def _finished(self, draft: Cells, key: int, deadline: Deadline) -> _Dug:
        """The best of several digs, unless a search of all the draft's solutions finds a better."""
        tries = (self._dug(mixed(key, tried), deadline) for tried in range(_DIGS_OF_A_DRAFT))
        dug, request = min(tries, key=lambda dug: len(dug.clues)), self._request
        stage, world = dug.stage, dug.stage.sites.world
        added = len(dug.clues) - sum(held != BLANK for held in draft)
        if self._has_layout or request.all_clues or any(b.kept for b in stage.sites.blocks):
            return dug._replace(is_fewest=not added and not self._has_layout)
        if added <= 1:
            return dug._replace(is_fewest=True)
        domains = domains_of(world.board, Grid(world.board, draft))
        listing = open_engine(world, self._engine).solutions(domains, deadline)
        if len(grids := sorted(islice(listing, MOST_SOLUTIONS + 1))) > MOST_SOLUTIONS:
            return dug
        offers: dict[Cells, _Offer] = {}
        for grid in [request.solution] if request.solution else shuffled(grids, key):
            deadline.check()
            offers[grid] = self._offer(stage, grid, Chance(key, self._images))
            if offers[grid].used_chance:
                return dug
        loose = {grid: [*chain.from_iterable(offer.loose)] for grid, offer in offers.items()}
        try:
            found = fewest(grids, loose, len(world.board.symbols), added, deadline)
        except TooLong:
            return dug
        if found:
            solution, clues = found
            clues = sorted([*offers[solution].kept, *clues], key=self._place_of)
            dug = _Dug(stage, solution, clues, [], clues)
        return dug._replace(is_fewest=True)

    def _aimed(self, word: Word, key: int, deadline: Deadline) -> _Dug:
        target = Target(word)
        for tried in range(1, _TRIES + 1):
            dug = self._dug(mixed(key, tried), deadline)
            found = self._rated(dug, deadline)
            if found >= target.high and tried > _MINIMAL_TRIES and not self._request.minimal:
                dug, found = self._eased(dug, found, target.high, deadline)
            if target.is_hit(found):
                return dug._replace(difficulty=found)
            if tried >= _HOPELESS_TRIES and not target.was_near:
                break
        raise target.failure(self._name, "a smaller grid", "a larger grid")

    def _eased(
        self, dug: _Dug, found: float, high: float, deadline: Deadline
    ) -> tuple[_Dug, float]:
        """With about the fewest clues put back that bring it below `high`, or else with all."""
        best, too_few, enough = (dug, found), 0, len(dug.spare) + 1
        while enough - too_few > 1:
            count = (too_few + enough) // 2
            shown = set(dug.clues).union(*dug.spare[:count])
            eased = dug._replace(clues=[clue for clue in dug.offered if clue in shown])
            rating = self._rated(eased, deadline)
            if rating < high or best[1] >= high:
                best = eased, rating
            too_few, enough = (too_few, count) if rating < high else (count, enough)
        return best

    def _rated(self, dug: _Dug, deadline: Deadline) -> float:
        world = dug.stage.sites.world
        stated = (clue.rule for clue in dug.clues if not clue.is_given)
        book = Rulebook(replace(world, added=(*world.added, *stated)), deadline)
        return difficulty(book, self._givens(dug), dug.solution, deadline)

    def _givens(self, dug: _Dug) -> Grid:
        shown = {clue.cells[0] for clue in dug.clues if clue.is_given}
        cells = tuple(held if cell in shown else BLANK for cell, held in enumerate(dug.solution))
        return Grid(dug.stage.sites.world.board, cells)

    def _dug(self, key: int, deadline: Deadline) -> _Dug:
        stage, offer = self._unique(key, deadline)
        clues, spare, prover = offer.clues, list[Orbit](), stage.prover_of(offer)
        for number, orbits in enumerate(offer.loose):
            for orbit in shuffled(orbits, derive_seed("dig", key, number)):
                if self._request.all_clues and not orbit[0].is_given:
                    continue
                others = [clue for clue in clues if clue not in orbit]
                if not prover.needs(others, orbit, deadline):
                    clues = others
                    spare.insert(0, orbit)
        offered, left = sorted(offer.clues, key=self._place_of), set(clues)
        return _Dug(stage, offer.solution, [c for c in offered if c in left], spare, offered)

    def _place_of(self, clue: Clue) -> tuple[int, tuple[Cell, ...], str]:
        """By kind and cells, since the order in which they were found may betray the solution."""
        if clue.is_given:
            return -1, clue.cells, ""
        return self._kinds.index(clue.rule.kind), clue.cells, instance_text(clue)

    def _unique(self, key: int, deadline: Deadline) -> tuple[_Stage, _Offer]:
        """A solution that all its clues together leave alone."""
        has_grids, chosen = False, self._request.solution
        for start in range(_STARTS):
            chance = Chance(derive_seed("start", key, start), self._images)
            stage = self._staged(chance) if self._has_layout else self._first
            odds = stage.sites.odds(chance)
            solution = chosen or stage.solutions.draw(odds, chance.key, deadline)
            if solution is not None:
                has_grids = True
                first = self._offer(stage, solution, chance)
                if chosen and (lost := stage.sites.lost_rule(chosen, first.kept)):
                    raise bad_input(f"the solution breaks `{lost}`")
                offer = self._mended(stage, first, deadline)
                if offer and not stage.sites.lost_rule(offer.solution, offer.kept):
                    return stage, offer
                if chosen and not first.used_chance:
                    break
            elif not self._has_layout:
                break
        if not has_grids:
            raise JobError(
                f"{self._name} has no grids{' that keep the draft' * bool(self._request.draft)},"
                " so there is nothing to dig; `gw explain` names the rules that clash"
            )
        failure = f"gave no puzzle in {_STARTS} tries: even with every clue, no solution was"
        advice = "Offer more clues, as with `clues { given cells }`"
        if chosen:
            doubts = sorted(self._doubts(stage, first, len(chosen), deadline) or ())
            cells = " ".join(map(stage.sites.world.board.cell_name, doubts[:_DOUBTS_NAMED]))
            failure = "gave no puzzle: even with every clue, that solution is not"
            advice = (
                f"Change it where another differs: {cells}{' …' * (len(doubts) > _DOUBTS_NAMED)}"
            )
        advice += ", or ask for no symmetry" * (len(self._images) > 1)
        raise JobError(f"{self._name} {failure} the only one. {advice}")

    def _mended(self, stage: _Stage, offer: _Offer, deadline: Deadline) -> _Offer | None:
        """Draw the patch round a doubtful cell again, and go on from there unless it is worse."""
        size, key, odds = len(offer.solution), offer.chance.key, stage.sites.odds(offer.chance)
        doubts = self._doubts(stage, offer, size, deadline) or set()
        idle = 0
        while doubts and idle < (_IDLE_MENDS_OF_A_LAYOUT if self._has_layout else _IDLE_MENDS):
            key, idle = mixed(key, 0), idle + 1
            patch = self._patch(stage, sorted(doubts)[key % len(doubts)])
            solution = offer.solution
            if self._request.solution is None:
                solution = stage.solutions.redraw(solution, patch, odds, key, deadline)
            if solution == offer.solution and not offer.used_chance:
                continue
            other = self._offer(stage, solution, offer.chance.with_new_keys(patch, key))
            if (left := self._doubts(stage, other, len(doubts), deadline)) is not None:
                idle *= len(left) == len(doubts)
                offer, doubts = other, left
        return None if doubts else offer

    def _doubts(
        self, stage: _Stage, offer: _Offer, most: int, deadline: Deadline
    ) -> set[Cell] | None:
        clues, board = offer.clues, stage.sites.world.board
        if sum(clue.is_given for clue in clues) == board.size - len(board.holes):
            return set()
        return stage.prover_of(offer).doubts(clues, offer.solution, most, deadline)

    def _patch(self, stage: _Stage, centre: Cell) -> set[Cell]:
        grid = stage.sites.evaluator.context.grid
        near = [centre, *(place.cell for place in grid.around(grid.places[centre]))]
        return {image[cell] for image in self._images for cell in near} - {*grid.board.holes}

    def _offer(self, stage: _Stage, solution: Cells, chance: Chance) -> _Offer:
        sites, draft = stage.sites, self._request.draft
        shown = [cell for cell, held in enumerate(draft or ()) if held != BLANK]
        own = [sites.given(cell, solution) for cell in shown if cell not in sites.world.board.holes]
        blocks = sites.clues(solution, chance)
        kept = list(dict.fromkeys(chain(own, *(block.clues for block in blocks if block.kept))))
        tied = (orbits_of(block.clues, self._images) for block in blocks if not block.kept)
        loose = [
            [new for o in orbits if (new := [c for c in o if c not in own])] for orbits in tied
        ]
        return _Offer(solution, chance, sites.used_chance, kept, loose)
