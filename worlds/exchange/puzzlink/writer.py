"""A world of a bundled genre as a link."""

from collections.abc import Hashable

from gw.compiler import ir
from gw.compiler.grid import Grid
from gw.compiler.values import Place, Value, places_in
from gw.compiler.world import Rule, World
from gw.dsl.diagnostics import InputError, bad_input
from gw.dsl.program import is_bundled
from gw.worlds.exchange.puzzlink import reader
from gw.worlds.exchange.puzzlink.genres import BY_NAME, GENRES, Genre
from gw.worlds.exchange.puzzlink.sections import Puzzle, Totals
from gw.worlds.loading import loads

_SUDOKU = BY_NAME["sudoku"]


def write(world: World, givens: Grid | None) -> str:
    """The link is read back, and refused unless it says all that the world does and no more."""
    bundled = [r for r in world.rules if r.definition and is_bundled(r.definition.span)]
    genre, base = _genre_of(world, bundled)
    board, givens = world.board, givens if givens and (givens.clues or givens.marks) else None
    if givens and (givens.marks or genre is not _SUDOKU):
        raise bad_input(f"a link to {genre.rule} holds no {'marks' if givens.marks else 'givens'}")
    clues = [rule for rule in bundled if rule is not base]
    puzzle = Puzzle(board, dict(base.arguments) if base else {}, clues, givens)
    margin = isinstance(genre.sections[0], Totals)
    if margin and not {*range(board.width), *range(0, board.size, board.width)} <= {*board.holes}:
        raise bad_input("in a link to Kakuro, the top row and the left column are holes")
    body = "".join(section.write(puzzle) for section in genre.sections)
    size = f"{board.width - margin}/{board.height - margin}"
    link = f"{reader.SITE}{genre.names.split()[0]}/{size}/{body}"
    try:
        again = loads(reader.read(link))
    except InputError:
        raise bad_input(f"a link to {genre.rule} cannot hold this grid") from None
    _check_same(genre, world, base, again)
    return link


def _genre_of(world: World, bundled: list[Rule]) -> tuple[Genre, Rule | None]:
    for genre in GENRES:
        for rule in bundled:
            if rule.kind == genre.rule and genre is not _SUDOKU:
                return genre, rule
    if world.board.symbols == tuple(range(1, world.board.width + 1)):
        return _SUDOKU, None  # However it is written, its constraints tell.
    hint = f"a link needs one of the rules {', '.join(genre.rule for genre in GENRES)}"
    raise bad_input(f"{world.name} is of no genre that gw writes as a link", hint=hint)


def _check_same(genre: Genre, world: World, base: Rule | None, again: World) -> None:
    refusal = f"a link to {genre.rule} cannot"
    if again.board != world.board:
        raise bad_input(f"{refusal} hold this grid")
    twin = again.rules[0] if base else None
    for name, value in base.arguments.items() if base else ():
        if twin and _unordered(value) != _unordered(twin.arguments[name]):
            raise bad_input(f"{refusal} hold these `{name}`")
    if lost := _unsaid(world, base, again):
        raise bad_input(f"{refusal} say `{lost.name}`")
    if added := _unsaid(again, twin, world):
        raise bad_input(f"{refusal} do without `{added.name}`")


def _unsaid(world: World, base: Rule | None, other: World) -> Rule | None:
    """A rule, other than the genre's own, that says something which the other world does not."""
    said: set[ir.Constraint] = set(other.constraints)
    return next((r for r in world.rules if r is not base and not said >= {*r.constraints}), None)


def _unordered(value: Value) -> Hashable:
    """The order of cells, and of lists of them, is of no account to a genre's own rule."""
    if isinstance(value, Place):
        return value.name
    if isinstance(value, tuple | range):
        items = map(_unordered, value)
        return frozenset(items) if any(places_in(value)) else tuple(items)
    return value
