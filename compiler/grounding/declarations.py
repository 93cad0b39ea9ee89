"""The statements that fix the board and its default puzzle."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar, cast

from gw.compiler import limits
from gw.compiler.grid import BLANK, HOLE, Board, Grid, Symbol
from gw.compiler.grounding.arithmetic import within_limit
from gw.compiler.grounding.expressions import AlreadyReported, Evaluator
from gw.compiler.grounding.geometry import Geometry
from gw.compiler.grounding.kinds import LISTS, as_integer, as_regions
from gw.compiler.reading import read_grids
from gw.compiler.values import NamedSymbol, Value
from gw.dsl import syntax
from gw.dsl.diagnostics import SourceFile, Span, bad_input

_S = TypeVar("_S", bound=syntax.Statement)


def _declared(evaluator: Evaluator, kind: type[_S], example: str) -> list[_S]:
    program, word = evaluator.program, example.split()[0]
    found = [statement for statement in program.statements if isinstance(statement, kind)]
    broken = (s for s in program.statements if isinstance(s, syntax.Broken))
    if evaluator.faulty.intersection(found) or (not found and any(broken)):
        raise AlreadyReported
    if not found:
        hint = f"add a line such as `{example}`"
        if program.sources.entry.lower().endswith(".rule"):
            hint = "a .rule file is no world: name a .gw file, and `use` this one from it"
        raise bad_input(f"the world has no `{word}`", program.entry.line_span(1), hint=hint)
    return found


def _agreed(word: str, statements: Sequence[syntax.Statement], values: Sequence[object]) -> None:
    """Two used files may declare the same board, but one file does so once."""
    first = statements[0].span
    for statement, value in zip(statements[1:], values[1:], strict=True):
        if value != values[0] or statement.span.file == first.file:
            raise bad_input(f"`{word}` is declared twice", statement.span, f"first at {first}")


def declare_board(evaluator: Evaluator) -> Board:
    grids = _declared(evaluator, syntax.GridSize, "grid 9x9")
    shapes = [_shape(evaluator, grid) for grid in grids]
    _agreed("grid", grids, shapes)
    evaluator.context.geometry = Geometry(shapes[0], evaluator.budget)  # For `symbols 1..width`.
    shape = _with_holes(evaluator, shapes[0])
    lists = _declared(evaluator, syntax.Symbols, "symbols 1..9")
    alphabets = [_alphabet(evaluator, statement, shape.size) for statement in lists]
    _agreed("symbols", lists, alphabets)
    board = replace(shape, symbols=alphabets[0])
    evaluator.context.declare_alphabet(board)
    alphabet = evaluator.context.alphabet or ()
    evaluator.symbols = {s.name: s for s in alphabet if isinstance(s, NamedSymbol)}
    return board


def _shape(evaluator: Evaluator, grid: syntax.GridSize) -> Board:
    height, width = (evaluator.read(as_integer, side, {}) for side in (grid.height, grid.width))
    if height < 1 or width < 1:
        raise bad_input(f"a grid cannot be {height}x{width}", grid.span)
    if height * width > limits.CELLS:
        raise bad_input(
            f"a {height}x{width} grid is past the limit of {limits.CELLS:,} cells", grid.span
        )
    return Board(height, width, (), grid.wrap_rows, grid.wrap_cols)


def _with_holes(evaluator: Evaluator, whole: Board) -> Board:
    statements = [s for s in evaluator.program.statements if isinstance(s, syntax.Holes)]
    if not statements:
        return whole
    if evaluator.faulty.intersection(statements):
        raise AlreadyReported
    grid = evaluator.context.grid

    def cells(value: Value) -> Iterable[int]:
        if isinstance(value, str):
            return [cell for cell, label in enumerate(grid.labels(value)) if label == HOLE]
        return [place.cell for region in as_regions(value, evaluator.budget) for place in region]

    holes: set[int] = set()
    for statement in statements:
        if not (found := evaluator.read(cells, statement.region, {})) and isinstance(
            statement.region, syntax.String
        ):
            raise bad_input(
                "this drawing has no hole", statement.span, hint=f"draw each as `{HOLE}`"
            )
        holes.update(found)
    if len(holes) == whole.size:
        raise bad_input("the holes leave no cell", statements[-1].span)
    board = replace(whole, holes=tuple(sorted(holes)))
    evaluator.context.geometry = Geometry(board, evaluator.budget)
    evaluator.forget_values()  # Those worked out so far saw the whole grid.
    return board


def _alphabet(evaluator: Evaluator, statement: syntax.Symbols, cells: int) -> tuple[Symbol, ...]:
    if names := [name.word for name in statement.names]:
        _check_size(len(names), cells, statement.span)
        if syntax.WILDCARD in names:
            raise bad_input("`_` stands for a blank, and cannot be a symbol", statement.span)
        return tuple(names)
    values = [evaluator.value(item, {}) for item in statement.items]
    lists: list[Sequence[Value]] = [v if isinstance(v, LISTS) else (v,) for v in values]
    _check_size(sum(map(len, lists)), cells, statement.span)
    numbers = [as_integer(item) for items in lists for item in items]
    if numbers != sorted(set(numbers)):
        raise bad_input("list the symbols in ascending order, each once", statement.span)
    return tuple(map(within_limit, numbers))


def _check_size(symbols: int, cells: int, span: Span) -> None:
    if not symbols:
        raise bad_input("the alphabet is empty", span)
    if symbols > (
        limits.SMALL_GRID_SYMBOLS if cells <= limits.SMALL_GRID_CELLS else limits.SYMBOLS
    ):
        small = f"{limits.SMALL_GRID_SYMBOLS} on a grid of up to {limits.SMALL_GRID_CELLS} cells"
        raise bad_input(
            f"{symbols:,} symbols are past the limit of {limits.SYMBOLS} ({small})", span
        )


def read_givens(board: Board, given: syntax.Given) -> Grid:
    places: dict[str, int] = {str(symbol): place for place, symbol in enumerate(board.symbols)}
    cells = [BLANK if word == "." else places.get(word) for word in given.puzzle.value.split(" ")]
    is_plain = isinstance(board.symbols[0], int) and not board.holes
    if is_plain and len(cells) == board.size and None not in cells:
        return Grid(board, tuple(cast(list[int], cells)))  # Plain enough to spare the reader.
    span = given.puzzle.span
    # Padded to stand where it does in its file, so that the reader's errors point there.
    padded = "\n" * (span.line - 1) + " " * span.column + given.puzzle.value
    grids = read_grids(board, SourceFile(span.file, padded))
    if len(grids) != 1:
        raise bad_input(f"`given` takes one puzzle, not {len(grids)}", given.span)
    return grids[0]
