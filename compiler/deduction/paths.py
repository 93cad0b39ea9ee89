"""A puzzle's waves as steps in a row, each with the constraints and cells that force it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from gw.compiler import ir
from gw.compiler.analysis.implied import members
from gw.compiler.deduction.reasons import Reason, Refutation, reason_for
from gw.compiler.deduction.rulebook import Candidates, Group, Rulebook
from gw.compiler.deduction.waves import Kind, Move, Position, played, waves
from gw.compiler.grid import Cells, Grid
from gw.compiler.support.jobs import Deadline, Progress, no_progress


@dataclass(frozen=True, slots=True)
class Deduction:
    """No grid that obeys `constraints` and `facts` has a `struck` symbol in `cell`, or another than
    `symbol` if there is one.

    A fact is a cell and what it may hold, as the puzzle or an earlier step shows. A single's
    `group` is where its candidate is the last.
    """

    kind: Kind
    cell: ir.Cell
    symbol: int | None
    struck: ir.Mask
    constraints: tuple[ir.Constraint, ...]
    facts: tuple[tuple[ir.Cell, ir.Mask], ...]
    group: Group | None = None
    refutation: Refutation | None = None


class _Turn(NamedTuple):
    move: Move
    found_in: Position
    before: Position
    after: Position


class _Grounds(NamedTuple):
    """What a solver can see: constraints, filled cells, and candidates that were struck by hand."""

    constraints: dict[ir.Constraint, None]
    filled: Candidates
    noted: Candidates


def path(
    book: Rulebook,
    puzzle: Grid,
    solution: Cells,
    deadline: Deadline,
    whole: bool = True,
    progress: Progress = no_progress,
) -> list[Deduction]:
    """The steps to the solution or, if not `whole`, to the next filled cell.

    A step that only strikes candidates is left out unless a later one needs it.
    """
    turns = []
    for turn in _turns(book, puzzle, solution, deadline):
        turns.append(turn)
        if not whole and turn.after.placed != turn.before.placed:
            break
    steps, wanted = [], 0
    for done, (move, found_in, before, after) in enumerate(reversed(turns)):
        progress(done, len(turns), "")
        own, placed = book.of_cell(move.cell), after.placed ^ before.placed
        if not placed and not move.candidates & wanted:
            continue
        reason = reason_for(book, found_in, move, deadline)
        if placed and move.kind != "single":
            reason = reason._replace(struck=reason.struck | own ^ placed ^ move.candidates)
        constraints, filled, noted = _grounds(book, before, reason)
        wanted |= noted
        facts = {c // book.symbols: book.mask(~noted, c // book.symbols) for c in members(noted)}
        facts |= {c // book.symbols: 1 << c % book.symbols for c in members(filled)}
        steps.append(
            Deduction(
                move.kind,
                move.cell,
                (placed.bit_length() - 1) % book.symbols if placed else None,
                0 if move.kind == "single" else book.mask(move.candidates, move.cell),
                tuple(constraints),
                tuple(sorted(facts.items())),
                move.source if isinstance(move.source, Group) else None,
                reason.refutation,
            )
        )
    return steps[::-1]


def _turns(book: Rulebook, puzzle: Grid, solution: Cells, deadline: Deadline) -> Iterator[_Turn]:
    """The simplest single each time. Else a wave's moves, but for those that others overtake."""
    efforts: dict[Move, int] = {}

    def effort(position: Position, single: Move) -> int:
        """The rules, and the cells beyond the single's own group, that one has to look at."""
        own = single.source.bits if single.source else 0
        if single not in efforts:
            grounds = _grounds(book, position, reason_for(book, position, single, deadline))
            cells = {c // book.symbols for c in members(grounds.filled | grounds.noted)}
            efforts[single] = len(grounds.constraints) + sum(
                not own & book.of_cell(c) for c in cells
            )
        return efforts[single]

    def simplest(position: Position, singles: list[Move]) -> list[Move]:
        easiest = min(singles, key=partial(effort, position))
        nearby = book.rivals(easiest.candidates.bit_length() - 1)
        for stale in [move for move in efforts if move.source and move.source.bits & nearby]:
            del efforts[stale]
        return [easiest]

    def promise(position: Position, move: Move) -> tuple[int, int]:
        left = book.of_cell(move.cell) & position.alive ^ move.candidates
        return left.bit_count(), move.source.bits.bit_count() if move.source else 0

    for start, moves in waves(book, puzzle, solution, deadline, simplest):
        position, in_order = start, sorted(moves, key=partial(promise, start))
        for move, after in zip(in_order, played(book, start, in_order), strict=True):
            if after == position:
                continue
            if left := move.candidates & position.alive:
                yield _Turn(move._replace(candidates=left), start, position, after)
            else:
                last = after.placed ^ position.placed
                single = Move("single", move.cell, last, book.groups[move.cell])
                yield _Turn(single, position, position, after)
            position = after


def _grounds(book: Rulebook, position: Position, reason: Reason) -> _Grounds:
    """Trace each struck candidate to a filled cell or a rule that excludes it at a glance."""
    constraints, filled, left = dict.fromkeys(reason.constraints), 0, reason.struck
    for cell in dict.fromkeys(candidate // book.symbols for candidate in members(left)):
        if own := book.of_cell(cell) & position.placed:
            filled, left = filled | own, left & ~book.of_cell(cell)
        for limit in book.limits[cell]:
            if barred := left & book.of_cell(cell) & ~(limit.allowed << cell * book.symbols):
                constraints[limit], left = None, left ^ barred
    seen = (c for struck in members(left) for c in members(book.rivals(struck) & position.placed))
    options = [
        (candidate, link, book.excluded(link, candidate))
        for candidate in dict.fromkeys(seen)
        for link in book.links[candidate // book.symbols]
    ]
    while options := [option for option in options if option[2] & left]:
        candidate, link, excluded = max(
            options,
            key=lambda o: ((o[2] & left).bit_count(), o[1] in constraints, filled >> o[0] & 1),
        )
        constraints[link], filled, left = None, filled | 1 << candidate, left & ~excluded
    return _Grounds(constraints, filled, left)
