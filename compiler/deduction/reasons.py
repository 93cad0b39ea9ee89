"""The few constraints and struck candidates that a move rests on. None of them can be spared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from operator import and_, or_
from typing import NamedTuple, TypeAlias

from gw.compiler import ir
from gw.compiler.analysis.implied import members
from gw.compiler.deduction.reach import Trials
from gw.compiler.deduction.rulebook import Candidate, Candidates, Checker, Group, Rulebook
from gw.compiler.deduction.trials import Rounds
from gw.compiler.deduction.waves import Move, Position
from gw.compiler.engines.choice import AutoEngine
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import Rule

# A constraint, or that some candidates of one cell are struck.
_Premise: TypeAlias = ir.Constraint | Candidates


class Refutation(NamedTuple):
    """What follows from a supposition, in order, and where that fails."""

    chain: tuple[Candidate, ...]
    dead_end: Group | Checker
    is_repeat: bool


class Reason(NamedTuple):
    constraints: tuple[ir.Constraint, ...]
    struck: Candidates
    refutation: Refutation | None = None


def reason_for(book: Rulebook, position: Position, move: Move, deadline: Deadline) -> Reason:
    match move.source:
        case Group(bits=bits, sources=sources):
            return Reason(sources, bits ^ move.candidates)
        case Checker() as check:
            return _by_one_rule(book, position, move, check, deadline)
    premises = _premises(book, position, move.cell, (1 << book.size) - 1, book.owners)
    if move.kind == "search":
        return _reason(_core(book, premises, move, deadline))
    if move.probes:  # Few of them take part, and the others would slow every trial.
        rounds = _following(book, book.groups, book.checks, move, dict.fromkeys(premises, 1), 1)
        _failed(rounds, move.rounds)
        move = move._replace(probes=rounds.probed_out)
    follow = partial(_following, book, book.groups, book.checks, move)
    needed = _fewest(premises, follow, move.rounds, deadline)
    rounds, chain = follow(dict.fromkeys(needed, 1), 1), dict[Candidate, None]()
    for failed in rounds:
        if failed:
            break
        chain |= {candidate: None for candidate, true in enumerate(rounds.true) if true}
    assert rounds.dead_end is not None
    news = (c for c in chain if not (position.placed | move.candidates) >> c & 1)
    return _reason(needed, Refutation(tuple(news), rounds.dead_end, rounds.is_repeat))


def _by_one_rule(
    book: Rulebook, position: Position, move: Move, check: Checker, deadline: Deadline
) -> Reason:
    """One reason for all the move's candidates if there is one, or else one for each."""
    for used in (*book.alone(check), check):
        premises = _premises(book, position, move.cell, used.bits, used.sources)
        follow = partial(_following, book, (), (used,), move)
        if _failed(follow(dict.fromkeys(premises, 1), 1), 1):
            return _reason(_fewest(premises, follow, 1, deadline))
    assert move.candidates.bit_count() > 1
    parts = (move._replace(candidates=1 << candidate) for candidate in members(move.candidates))
    reasons = (_by_one_rule(book, position, part, check, deadline) for part in parts)
    return _reason(p for reason in reasons for p in (*reason.constraints, reason.struck))


def _reason(premises: Iterable[_Premise], refutation: Refutation | None = None) -> Reason:
    listed = list(dict.fromkeys(premises))
    constraints = tuple(premise for premise in listed if not isinstance(premise, int))
    return Reason(
        constraints, reduce(or_, (p for p in listed if isinstance(p, int)), 0), refutation
    )


def _premises(
    book: Rulebook,
    position: Position,
    focus: ir.Cell,
    within: Candidates,
    constraints: Iterable[ir.Constraint],
) -> list[_Premise]:
    """In the order in which to do without them: constraints before cells, and far before near."""
    row, col = divmod(focus, book.board.width)

    def distance(cell: ir.Cell) -> int:
        return abs(cell // book.board.width - row) + abs(cell % book.board.width - col)

    rules = [constraint for constraint in constraints if not isinstance(constraint, ir.Domain)]
    rules.sort(key=lambda constraint: -max(map(distance, ir.cells_of(constraint)), default=0))
    premises: list[_Premise] = [*rules]
    for cell in sorted(range(book.board.size), key=distance, reverse=True):
        if struck := book.of_cell(cell) & within & ~position.alive:
            is_filled = book.of_cell(cell) & position.placed
            premises += [struck] if is_filled else [1 << each for each in members(struck)]
    return premises


def _following(
    book: Rulebook,
    groups: Sequence[Group],
    checks: Sequence[Checker],
    move: Move,
    held: dict[_Premise, Trials],
    everyone: Trials,
) -> Rounds:
    """Trials that suppose the move to be wrong, each under the premises that it holds."""
    alive = [everyone] * book.size
    for premise, trials in held.items():
        for candidate in members(premise) if isinstance(premise, int) else ():
            alive[candidate] = everyone ^ trials
    for candidate in members(book.of_cell(move.cell) ^ move.candidates):
        alive[candidate] = 0

    def in_force(part: Group | Checker) -> Trials:
        return reduce(and_, (held.get(source, 0) for source in part.sources), everyone)

    return Rounds(
        alive,
        everyone,
        book.symbols,
        ((group, group.members, trials) for group in groups if (trials := in_force(group))),
        ((check, trials) for check in checks if (trials := in_force(check))),
        probes=move.probes,
    )


def _failed(rounds: Rounds, count: int) -> Trials:
    return reduce(or_, islice(rounds, count + 1))


def _fewest(
    untried: list[_Premise],
    follow: Callable[[dict[_Premise, Trials], Trials], Rounds],
    count: int,
    deadline: Deadline,
) -> list[_Premise]:
    """Drop each premise in turn if the supposition still fails within `count` rounds.

    Of 2n trials at once, trial i drops the first i + 1 of n premises, and trial n + i that one.
    """
    needed: list[_Premise] = []
    while n := len(untried):
        deadline.check()
        everyone, singly = (1 << 2 * n) - 1, (1 << n) - 1 << n
        held = dict.fromkeys(needed, everyone)
        held |= {p: (1 << i) - 1 | singly ^ 1 << n + i for i, p in enumerate(untried)}
        failed = _failed(follow(held, everyone), count)
        first = next((i for i in range(n) if not failed >> i & 1), n)
        rest = [(untried[i], i > first and failed >> n + i & 1) for i in range(first, n)]
        needed += [premise for premise, can_go in rest if not can_go]
        untried = [premise for premise, can_go in rest if can_go]
    return needed


def _core(
    book: Rulebook, premises: Sequence[_Premise], move: Move, deadline: Deadline
) -> list[_Premise]:
    """Drop each premise in turn if no solution appears.

    An engine's cores only spare questions whose answer they show, so they cannot sway the result.
    """

    def as_clue(premise: _Premise) -> Rule:
        if not isinstance(premise, int):
            return Rule("", (premise,))
        cell = (premise.bit_length() - 1) // book.symbols
        return Rule("", (ir.Domain(cell, book.mask(~premise, cell)),))

    judge = AutoEngine(replace(book.world, base=(), added=()))
    supposed = as_clue(book.of_cell(move.cell) ^ move.candidates)
    kept = {premise: as_clue(premise) for premise in premises}
    blamed = set(kept.values())
    for premise in premises:
        if kept[premise] in blamed:
            others = (clue for other, clue in kept.items() if other != premise)
            verdict = judge.decide([supposed, *others], deadline)
            if verdict.solution is not None:
                continue
            blamed = set(verdict.core)
        del kept[premise]
    return list(kept)
