"""What a generated puzzle has of its own, as tokens that stand at the cells which they are about.

The cells that a clue names form a chain, and each gets a token with the rule, the parameter and the
ways back and on: `LessThan.a>E`, then `LessThan.b<W`. Other arguments stand at the chain's first
cell, as `Sides.n=2` does.
"""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from gw.compiler.grid import HOLE, Board
from gw.compiler.grounding.declarations import declare_board
from gw.compiler.grounding.expressions import unchecked_evaluator
from gw.compiler.ir import Cell
from gw.compiler.values import Place, Value, places_in, spell
from gw.compiler.world import Rule, World
from gw.dsl import syntax
from gw.dsl.program import is_library
from gw.worlds.loading import program_of

Placed: TypeAlias = tuple[Cell, str]
_Chain: TypeAlias = list[tuple[Place, str]]  # Each cell, with the parameter that names it.

_COMPASS = (("NW", "N", "NE"), ("W", "0", "E"), ("SW", "S", "SE"))
# A layout that only these read shows in their arguments, or as holes, or not at all.
_SHOWING = (syntax.Apply, syntax.Holes, syntax.Layout, syntax.Solution, syntax.Clues)


def kind_of_token(token: str) -> str:
    """The rule or the layout that a token comes from."""
    return token.partition(".")[0]


class Genre:
    """Tells what a generator's puzzles share from what each has of its own.

    `kinds` are the rules that serve as clues, and `loose` those of which digging may drop any.
    """

    def __init__(self, generator: World) -> None:
        assert generator._sources is not None
        statements = program_of(generator._sources).statements
        blocks = [s for s in statements if isinstance(s, syntax.Clues)]
        kept = [node for block in blocks if block.kept for node in syntax.walk(block)]
        nodes = [node for block in blocks for node in syntax.walk(block)]
        self.kinds = {node.rule.word for node in nodes if isinstance(node, syntax.Instance)}
        self.loose = self.kinds.difference(
            (node.rule.word for node in kept if isinstance(node, syntax.Instance)),
            (rule.kind for rule in generator.rules),
        )
        self.keeps_givens = any(isinstance(node, syntax.GivenSites) for node in kept)
        layouts = {s.name.word for s in statements if isinstance(s, syntax.Layout)}
        own = (s for s in statements if not is_library(s.span.file))
        read = (node for s in own if not isinstance(s, _SHOWING) for node in syntax.walk(s))
        self._hidden = layouts.intersection(n.word for n in read if isinstance(n, syntax.Name))
        self._shared = {r.name for r in generator.rules if not (layouts and r.arguments)}

    def own_rules(self, puzzle: World) -> list[Rule]:
        """Its clues, and the instances that take its layout."""
        return [rule for rule in puzzle.rules if rule.definition and rule.name not in self._shared]

    def clues(self, puzzle: World) -> list[Rule]:
        return [rule for rule in self.own_rules(puzzle) if rule.kind in self.kinds]

    def tokens(self, puzzle: World) -> list[Placed]:
        """Sorted, so that the order in which the clues were found tells a model nothing."""
        board = puzzle.board
        placed = [(hole, HOLE) for hole in board.holes]
        for rule in self.own_rules(puzzle):
            placed += _tokens(rule.kind, rule.arguments, board)
        for name, value in self._layouts(puzzle):
            placed += _tokens(name, {"at": value}, board)
        return sorted(placed)

    def _layouts(self, puzzle: World) -> Iterator[tuple[str, Value]]:
        if not self._hidden or puzzle._sources is None:
            return
        program = program_of(puzzle._sources)
        evaluator = unchecked_evaluator(program)
        declare_board(evaluator)
        for let in program.statements:
            if isinstance(let, syntax.Let) and let.name.word in self._hidden:
                yield let.name.word, evaluator.top_level(let)


def _tokens(kind: str, arguments: Mapping[str, Value], board: Board) -> Iterator[Placed]:
    main: _Chain = []
    chains: list[_Chain] = []
    values: list[str] = []
    for parameter, value in arguments.items():
        name = f"{kind}.{parameter}"
        if _is_table(value, board):
            entries = (entry for row in _items(value) for entry in _items(row))
            yield from ((cell, f"{name}={spell(entry)}") for cell, entry in enumerate(entries))
            continue
        main += [(item, name) for item in _items(value) if isinstance(item, Place)]
        chains += [[(place, name) for place in inner] for inner in _inner_lists(value)]
        values += _values(name, value)
    chains.sort(key=lambda chain: [place.cell for place, _ in chain])
    chains = [main, *chains] if main else chains
    for chain in chains:
        yield from _links(chain)
    first = [place for place, _ in chains[0][:2]] if chains else []
    way = f">{_way(*first)}" if len(first) == 2 and _is_near(*first) else ""
    for text in values if arguments else [f"{kind}."]:
        yield first[0].cell if first else 0, text + way


def _links(chain: _Chain) -> Iterator[Placed]:
    """A way to a far cell is a token apart, or nearly every token would be a new one."""
    for at, (place, name) in enumerate(chain):
        token = name
        for sign, other in (("<", at - 1), (">", at + 1)):
            if 0 <= other < len(chain):
                link = sign + _way(place, chain[other][0])
                if _is_near(place, chain[other][0]):
                    token += link
                else:
                    yield place.cell, name + link
        yield place.cell, token


def _is_near(start: Place, end: Place) -> bool:
    return max(abs(end.row - start.row), abs(end.col - start.col)) <= 1


def _way(start: Place, end: Place) -> str:
    down, right = end.row - start.row, end.col - start.col
    return _COMPASS[down + 1][right + 1] if _is_near(start, end) else f"{down:+}{right:+}"


def _items(value: Value) -> tuple[Value, ...]:
    return tuple(value) if isinstance(value, tuple | range) else (value,)


def _is_table(value: Value, board: Board) -> bool:
    """Whether it has an entry for each cell, row by row, and names none."""
    widths = [len(_items(row)) for row in _items(value) if isinstance(row, tuple | range)]
    return widths == [board.width] * board.height and not any(places_in(value))


def _inner_lists(value: Value) -> Iterator[list[Place]]:
    for inner in (item for item in _items(value) if isinstance(item, tuple)):
        if places := [item for item in inner if isinstance(item, Place)]:
            yield places
        yield from _inner_lists(inner)


def _values(name: str, value: Value) -> Iterator[str]:
    if isinstance(value, tuple | range) and value:
        for at, item in enumerate(value, 1):
            yield from _values(f"{name}[{at}]", item)
    elif not isinstance(value, Place):
        yield f"{name}={spell(value)}"
