"""Which rules a grid breaks, by the plain evaluator."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gw.compiler import ir
from gw.compiler.engines.clues import givens
from gw.compiler.evaluator import value
from gw.compiler.grid import BLANK, Grid
from gw.compiler.reading import GridLike, as_grid
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import Span, bad_input

_CELLS_SHOWN = 12
_VIOLATIONS_SHOWN = 40


@dataclass(frozen=True, slots=True)
class Violation:
    """`source` is the statement that is broken, and `applied` where its rule was put in force."""

    rule: str
    cells: tuple[str, ...]
    source: Span | None = None
    applied: Span | None = None

    def __str__(self) -> str:
        places = dict.fromkeys(str(span) for span in (self.applied, self.source) if span)
        cells = " ".join(self.cells[:_CELLS_SHOWN])
        if len(self.cells) > _CELLS_SHOWN:
            cells += f" and {len(self.cells) - _CELLS_SHOWN} more"
        where = f" ({', '.join(places)})" if places else ""
        return f"{self.rule}{where}: {cells or 'no grid obeys it'}"

    def __repr__(self) -> str:
        return f"<Violation {self}>"


@dataclass(frozen=True, slots=True)
class Check:
    """The verdict on a grid. It is true when the grid is valid."""

    violations: tuple[Violation, ...]

    @property
    def valid(self) -> bool:
        return not self.violations

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        lines = ["valid" if self.valid else "invalid"]
        seen: set[str] = set()
        for violation in self.violations:
            if len(lines) <= _VIOLATIONS_SHOWN or violation.rule not in seen:
                lines.append(f"  {violation}")
            seen.add(violation.rule)
        if hidden := len(self.violations) + 1 - len(lines):
            lines.append(f"  and {hidden} more breaches of these rules")
        return "\n".join(lines)


def check(world: World, grid: GridLike) -> Check:
    """Check a full grid against the world's rules and its givens."""
    full = as_grid(world.board, grid)
    if BLANK in full.cells:
        blank = world.board.cell_name(full.cells.index(BLANK))
        raise bad_input(f"only a full grid can be checked, and {blank} is blank")
    given = givens(world.givens, world._givens_span) if world.givens else []
    return Check(tuple(_violations([*given, *world.rules], full)))


def clashes(world: World, puzzle: Grid | None) -> tuple[Violation, ...]:
    """The rules that a puzzle's givens break as they stand."""
    return tuple(v for v in _violations(world.rules, puzzle) if v.cells) if puzzle else ()


def _violations(rules: Iterable[Rule], grid: Grid) -> Iterator[Violation]:
    """What the filled cells break, whatever the blanks may hold."""
    held, symbols = np.array(grid.cells), len(grid.board.symbols)
    for rule in rules:
        origins = rule.origins or (rule.span,) * len(rule.constraints)
        for constraint, origin in zip(rule.constraints, origins, strict=True):
            cells = ir.cells_of(constraint)
            if isinstance(constraint, ir.Distinct):
                times = Counter(grid.cells[cell] for cell in cells if grid.cells[cell] != BLANK)
                culprits = [
                    [cell for cell in cells if grid.cells[cell] == symbol]
                    for symbol, count in times.items()
                    if count > 1
                ]
            else:
                filled = all(grid.cells[cell] != BLANK for cell in cells)
                culprits = [list(cells)] if filled and not value(constraint, held, symbols) else []
            for group in culprits:
                names = tuple(map(grid.board.cell_name, group))
                yield Violation(rule.name, names, origin, rule.span)
