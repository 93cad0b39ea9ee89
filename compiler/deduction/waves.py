"""The easiest moves that a position offers, wave after wave, until it is solved."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from gw.compiler import ir
from gw.compiler.analysis.domains import domains_of
from gw.compiler.analysis.implied import members
from gw.compiler.deduction.circuits import Moment
from gw.compiler.deduction.reach import Trials
from gw.compiler.deduction.rulebook import Candidate, Candidates, Checker, Group, Rulebook
from gw.compiler.deduction.trials import Rounds
from gw.compiler.grid import BLANK, Cells, Grid
from gw.compiler.support.jobs import Deadline

Kind: TypeAlias = Literal["single", "rule", "refutation", "search"]  # Easiest first.

_MOST_PROBED = 400  # Probing costs the square of the candidates.


class Position(NamedTuple):
    """The candidates that are left, and those of them that are written in."""

    alive: Candidates
    placed: Candidates


class Move(NamedTuple):
    """A single writes in its one candidate. Any other move strikes candidates of one cell."""

    kind: Kind
    cell: ir.Cell
    candidates: Candidates
    source: Group | Checker | None = None
    rounds: int = 0
    probes: Candidates = 0


class Wave(NamedTuple):
    """All the moves of the easiest kind that `before` offers. Of refutations, the shortest."""

    before: Position
    moves: list[Move]


def opening(book: Rulebook, puzzle: Grid) -> Position:
    """The puzzle's candidates, less those that the rules and filled cells exclude at a glance."""
    alive = 0
    for cell, mask in enumerate(domains_of(book.board, puzzle)):
        for limit in book.limits[cell]:
            mask &= limit.allowed
        alive |= mask << cell * book.symbols
    placed = [cell * book.symbols + s for cell, s in enumerate(puzzle.cells) if s != BLANK]
    for candidate in placed:
        alive &= ~book.rivals(candidate)
    return Position(alive, sum(1 << candidate for candidate in placed))


def played(book: Rulebook, start: Position, moves: Sequence[Move]) -> Iterator[Position]:
    """The position after each move. The last does not depend on their order.

    Where the moves' own strikes leave a cell one candidate, that is written in.
    """
    (alive, placed), unstruck = start, start.alive
    for move in moves:
        left = move.candidates
        if move.kind != "single":
            unstruck &= ~move.candidates
            left = unstruck & book.of_cell(move.cell)
        if left.bit_count() == 1:
            alive, placed = alive & ~book.rivals(left.bit_length() - 1), placed | left
        yield Position(alive & unstruck, placed)


def places_first(position: Position, singles: list[Move]) -> list[Move]:
    """People see a symbol's last place sooner than a cell's last symbol, as their times show."""
    return [move for move in singles if move.source and move.source.sources] or singles


def waves(
    book: Rulebook,
    puzzle: Grid,
    solution: Cells,
    deadline: Deadline,
    pick: Callable[[Position, list[Move]], list[Move]] = places_first,
) -> Iterator[Wave]:
    """`solution` must be the only one. It spares trials that cannot fail, and steers a search.

    Where there are singles, `pick` says which of them make the wave.
    """
    truth = sum(1 << cell * book.symbols + symbol for cell, symbol in enumerate(solution))
    position, groups = opening(book, puzzle), book.groups
    checked = 0  # The candidates when the checks last struck all that they could.
    while position.placed != truth:
        deadline.check()
        alive, placed = position
        assert alive & truth == truth, "a step struck a candidate of the solution"
        groups = [group for group in groups if not group.bits & placed]
        if singles := _singles(book, groups, alive):
            moves = pick(position, singles)
        else:
            wrong = members(alive & ~truth)
            trials = _supposing(book, alive, wrong)
            stale = [check for check in book.checks if check.bits & (alive ^ checked)]
            moves, checked = _by_one_rule(book, stale, wrong, trials), alive
            moves = moves or _by_refutation(book, groups, position, wrong, trials, deadline)
        yield Wave(position, moves)
        *_, position = played(book, position, moves)


def _singles(book: Rulebook, groups: Sequence[Group], alive: Candidates) -> list[Move]:
    return [
        Move("single", (left.bit_length() - 1) // book.symbols, left, group)
        for group in groups
        if (left := group.bits & alive).bit_count() == 1 and group.is_full
    ]


def _supposing(book: Rulebook, alive: Candidates, wrong: Sequence[Candidate]) -> list[Trials]:
    """A trial for each wrong candidate, in which its cell holds it."""
    everyone = (1 << len(wrong)) - 1
    elsewhere = [everyone] * book.board.size
    for trial, candidate in enumerate(wrong):
        elsewhere[candidate // book.symbols] ^= 1 << trial
    trials = [0] * book.size
    for candidate in members(alive):
        trials[candidate] = elsewhere[candidate // book.symbols]
    for trial, candidate in enumerate(wrong):
        trials[candidate] |= 1 << trial
    return trials


def _by_one_rule(
    book: Rulebook, checks: Sequence[Checker], wrong: Sequence[Candidate], trials: Sequence[Trials]
) -> list[Move]:
    scene, moves = Moment(trials, (1 << len(wrong)) - 1, book.symbols), []
    for check in checks:
        struck: dict[ir.Cell, Candidates] = {}
        for trial in members(scene.everyone & ~check.circuit.holds(check.circuit.upward(scene))):
            cell = wrong[trial] // book.symbols
            struck[cell] = struck.get(cell, 0) | 1 << wrong[trial]
        moves += [Move("rule", cell, candidates, check) for cell, candidates in struck.items()]
    return moves


def _by_refutation(
    book: Rulebook,
    groups: Sequence[Group],
    position: Position,
    wrong: Sequence[Candidate],
    trials: list[Trials],
    deadline: Deadline,
) -> list[Move]:
    """If no trial fails, the one that fills the most cells is left to a search."""
    everyone, unsettled = (1 << len(wrong)) - 1, position.alive ^ position.placed
    live = [(g, [m for m in g.members if trials[m]], everyone) for g in groups]
    checks = [(check, everyone) for check in book.checks if check.bits & unsettled]
    may_probe = len(wrong) <= _MOST_PROBED and any(check.reads_a_graph for check, _ in checks)
    for probes in (0, unsettled)[: 1 + may_probe]:
        rounds = Rounds(trials[:], everyone, book.symbols, live, checks, probes)
        for count, failed in enumerate(rounds):
            deadline.check()
            if refuted := [wrong[trial] for trial in members(failed)]:
                return [
                    Move("refutation", c // book.symbols, 1 << c, None, count, probes)
                    for c in refuted
                ]
    filled = [0] * len(wrong)
    for true in rounds.true:
        for trial in members(true):
            filled[trial] += 1
    furthest = wrong[filled.index(max(filled))]
    return [Move("search", furthest // book.symbols, 1 << furthest)]
