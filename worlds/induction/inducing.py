"""From a base and solved grids to a world's file, with the evidence for each rule."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from itertools import chain, count, islice
from textwrap import wrap

import numpy as np

from gw.compiler.digging import Digger
from gw.compiler.digging.listing import Grids
from gw.compiler.evaluator import obeyed
from gw.compiler.generating.sites import Sites
from gw.compiler.generating.source import Writer
from gw.compiler.grid import Board, blank_grid
from gw.compiler.grounding.caching import LibraryCache
from gw.compiler.grounding.chance import Chance
from gw.compiler.queries.inferring import solved_cells
from gw.compiler.reading import GridLike
from gw.compiler.support.jobs import Deadline, JobError, Progress, no_progress
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import InputError, bad_input
from gw.worlds.induction.candidates import Candidates
from gw.worlds.induction.proposals import proposed
from gw.worlds.induction.scopes import Scopes
from gw.worlds.induction.search import MOST_RULES, Search, Taken
from gw.worlds.induction.statements import statement
from gw.worlds.loading import loads, program_of, without_pool

MOST_CELLS, MOST_SYMBOLS, MOST_GRIDS = 256, 32, 1_000
_USUAL, _WITHOUT_KERNEL = 64, 256  # Grids to draw.
_WEAK = 3.0  # A rule that pays by fewer bits than this may well be chance.
_FEWEST_GRIDS, _USUAL_COST = 6, 12
_DOUBTS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class InducedRule:
    """`chance` is the share of grids that obey it among those drawn under the other rules.

    `evidence` is the surprise that all the grids shown do, and `cost` its text. Both are in bits.
    """

    text: str
    chance: float
    evidence: float
    cost: float


@dataclass(frozen=True, slots=True)
class Induction:
    """`text` is the file of `world`: the base, and the `rules` found in so many different `grids`.

    `doubtful` are rules that the grids obey too, but that were left out since chance may explain
    them. `too_few` says that more grids could well change the result.
    """

    text: str
    rules: tuple[InducedRule, ...]
    doubtful: tuple[InducedRule, ...]
    grids: int
    too_few: bool
    world: World = field(compare=False)

    def fields(self) -> dict[str, object]:
        rules = {name: list(map(asdict, getattr(self, name))) for name in ("rules", "doubtful")}
        return {"text": self.text, **rules, "grids": self.grids, "too_few": self.too_few}

    def __str__(self) -> str:
        return self.text.rstrip()


def refuse_large(board: Board) -> None:
    sizes = (board.size, MOST_CELLS, "cells"), (len(board.symbols), MOST_SYMBOLS, "symbols")
    for size, most, noun in sizes:
        if size > most:
            raise bad_input(
                f"rules are induced for up to {most} {noun}, and this world has {size:,}"
            )


def induce(
    base: World,
    grids: Iterable[GridLike],
    *,
    seed: int = 0,
    timeout: float | None = None,
    progress: Progress = no_progress,
) -> Induction:
    """The rules that, added to `base`, best explain these solved grids. A pool is not read."""
    board, deadline = base.board, Deadline.after(timeout)
    refuse_large(board)
    cells = np.unique(solved_cells(base, grids), axis=0)
    if len(cells) > MOST_GRIDS:
        title = f"rules are induced from up to {MOST_GRIDS:,} grids, and there are {len(cells):,}"
        raise bad_input(title, hint="a few dozen are usually enough")
    head, base = _source(base), replace(base, pool=None, givens=None)
    *letters, free_name = islice(_free_names(head, board), 12)
    scopes = Scopes(board, letters)
    # The grid, its symbols and its holes.
    bare = f"{head.splitlines()[0]}\nsymbols {', '.join(map(str, board.symbols))}\n"
    bare += f"holes [{', '.join(map(board.cell_name, board.holes))}]\n" * bool(board.holes)

    @cache
    def ground(index: int) -> Rule:
        text = statement(board, candidates[index], free_name)
        return Rule(text, tuple(c for rule in loads(bare + text).rules for c in rule.constraints))

    @lru_cache(maxsize=32)
    def digger(taken: Taken) -> Digger:
        progress(next(steps), 0, f"trying {len(taken)} rules")
        added = (*base.added, *map(ground, sorted(taken)))
        return Digger(replace(base, added=added), deadline=deadline)

    def draw(taken: Taken, size: int) -> Grids:
        deadline.check()
        is_slow = digger(taken).engine != "kernel"
        return digger(taken).sample(seed, range(min(size, _WITHOUT_KERNEL) if is_slow else size))

    def reported(index: int) -> InducedRule:
        chance, evidence, cost = search.verdict(index, taken - {index})
        return InducedRule(ground(index).name, round(chance, 4), round(evidence, 1), round(cost, 1))

    steps = count()
    usual = draw(frozenset(), max(_USUAL, len(cells)))
    candidates = Candidates(board, chain(scopes, proposed(scopes, cells)), cells, usual, deadline)
    search = Search(candidates, draw, len(cells))
    taken = search.run()
    rules = sorted(map(reported, sorted(taken)), key=lambda rule: rule.chance)
    doubtful = list(map(reported, search.doubts(taken)[:_DOUBTS_SHOWN]))
    is_weak = any(rule.evidence - rule.cost < _WEAK for rule in rules)
    too_few = is_weak or bool(doubtful) or len(cells) < _FEWEST_GRIDS
    found = "\n".join(_commented(rules, doubtful, len(cells), too_few)) + "\n"
    meant = set(base.constraints).union(*(ground(index).constraints for index in taken))
    # A base may give a built-in name another meaning, which then holds only below it.
    for text in (f"{head}\n{found}", f"{found}\n{head}"):
        try:
            world = loads(text, name=f"{base.name}-induced.gw")
        except InputError:
            continue
        if set(world.constraints) == meant and obeyed(meant, cells, len(board.symbols)).all():
            return Induction(text, tuple(rules), tuple(doubtful), len(cells), too_few, world)
    raise JobError(f"the rules that were found cannot be written in one file with {base.name}")


def _source(base: World) -> str:
    """The base as a file that needs no other of the user's. It starts with its `grid`."""
    if base._sources is None:
        raise bad_input("the base must come from `load` or `loads`, since its text is needed")
    program = without_pool(program_of(base._sources))
    blank = blank_grid(base.board)
    text = Writer(program, loads).text(Sites(program, Chance(0), LibraryCache()), (), blank)
    return re.sub(r"\A(#.*\n)*", "", text)


def _free_names(source: str, board: Board) -> Iterator[str]:
    """Names that the base does not bind and that look like none of its symbols."""
    used = {
        *re.findall(r"\b(?:let|layout)\s+(\w+)", source),
        *(str(s).lower() for s in board.symbols),
    }
    names = chain("abcdefghpijx", "kmnqstuvwyz", (f"v{number}" for number in count(1)))
    return (name for name in names if name not in used)


def _commented(
    rules: Sequence[InducedRule], doubtful: Sequence[InducedRule], grids: int, too_few: bool
) -> Iterator[str]:
    unseen = np.clip(2 ** (-_USUAL_COST / grids), 0.01, 0.99)
    summary = (
        f"Induced from {grids:,} grid{'s' * (grids != 1)}. "
        + "They are too few to be sure: more could change these rules. " * too_few
        + f"The search stopped at its limit of {MOST_RULES} rules. " * (len(rules) >= MOST_RULES)
        + f"A rule that over {unseen:.0%} of grids obey by chance may have gone unseen."
    )
    yield from wrap(summary, 100, initial_indent="# ", subsequent_indent="# ")
    if not rules:
        yield "\n# No rule beyond the base was found."
    for rule in rules:
        weak = " It may be chance." * (rule.evidence - rule.cost < _WEAK)
        yield f"\n# {_evidence(rule)}{weak}\n{rule.text}"
    for rule in doubtful:
        yield f"\n# Left out. {_evidence(rule)}\n# " + rule.text.replace("\n", "\n# ")


def _evidence(rule: InducedRule) -> str:
    share = (
        f"{rule.chance:.{int(rule.chance < 0.1)}%} of other grids obey"
        if rule.chance
        else "No other grid drawn obeys"
    )
    return f"{share} this: {rule.evidence:.0f} bits of evidence, for {rule.cost:.0f} of text."
