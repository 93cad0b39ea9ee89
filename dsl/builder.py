"""Turns each rule of the grammar into its node, as the parser reduces it."""

from contextvars import ContextVar
from typing import Any

from lark import Token, Transformer, v_args

from gw.dsl import syntax
from gw.dsl.diagnostics import SourceFile, Span, bad_input
from gw.dsl.syntax import Expression, Name, Node, Statement

_MOST_DIGITS = 16
current_source: ContextVar[SourceFile] = ContextVar("current_source")


def _span(first: Token | Node, last: Token | Node) -> Span:
    start = first.span.start if isinstance(first, Node) else first.start_pos
    end = last.span.end if isinstance(last, Node) else last.end_pos
    return Span(current_source.get(), start or 0, end or 0)


def _name(token: Token) -> Name:
    return Name(_span(token, token), token.value)


def _integer(digits: str, token: Token) -> int:
    if len(digits) > _MOST_DIGITS:
        raise bad_input(f"a number is past the limit of {_MOST_DIGITS} digits", _span(token, token))
    return int(digits)


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    def commas(self, *items: Any) -> tuple[Any, ...]:
        return items

    block = pattern_row = turns = commas

    def name(self, token: Token) -> Name:
        return _name(token)

    def integer(self, *tokens: Token) -> syntax.Integer:
        sign = -1 if len(tokens) == 2 else 1
        return syntax.Integer(_span(tokens[0], tokens[-1]), sign * _integer(tokens[-1], tokens[-1]))

    def string(self, token: Token) -> syntax.String:
        # Strings end up in the names of instances, which stay on one line.
        lines = token[1:-1].split("\n")
        text = " ".join(map(str.strip, lines)).strip() if len(lines) > 1 else lines[0]
        return syntax.String(_span(token, token), text)

    def cell(self, token: Token) -> syntax.CellName:
        row, column = token[1:].split("c")
        return syntax.CellName(_span(token, token), _integer(row, token), _integer(column, token))

    def brackets(self, opener: Token, inner: Expression, closer: Token) -> Expression:
        inner.span = _span(opener, closer)
        return inner

    def sequence(self, opener: Token, *rest: Any) -> syntax.Sequence:
        return syntax.Sequence(_span(opener, rest[-1]), rest[0] if len(rest) == 2 else ())

    def comprehension(
        self, opener: Token, item: Expression, header: syntax.Header, closer: Token
    ) -> syntax.Comprehension:
        return syntax.Comprehension(_span(opener, closer), item, header)

    def call(self, name: Token, *rest: Any) -> syntax.Call:
        return syntax.Call(_span(name, rest[-1]), _name(name), rest[0] if len(rest) == 2 else ())

    def index(self, sequence: Expression, position: Expression, closer: Token) -> syntax.Index:
        return syntax.Index(_span(sequence, closer), sequence, position)

    def attribute(self, cell: Expression, name: Token) -> syntax.Attribute:
        if name not in ("row", "col"):
            raise bad_input(f"a cell has `.row` and `.col`, not `.{name}`", _span(name, name))
        return syntax.Attribute(_span(cell, name), cell, _name(name))

    def prefix(self, operator: Token, operand: Expression) -> syntax.Prefix:
        return syntax.Prefix(_span(operator, operand), operator.value, operand)

    def chain(self, *parts: Any) -> syntax.Chain:
        return syntax.Chain(_span(parts[0], parts[-1]), parts[::2], tuple(map(str, parts[1::2])))

    def choice(
        self, chosen: Expression, condition: Expression, word: Token, otherwise: Expression
    ) -> syntax.Choice:
        return syntax.Choice(_span(chosen, otherwise), chosen, condition, otherwise)

    def comparison(self, *parts: Any) -> syntax.Chain:
        if len(parts) > 3:
            hint = "join them with `and`, as in `a < b and b < c`"
            raise bad_input("comparisons do not chain", _span(parts[0], parts[-1]), hint=hint)
        return syntax.Chain(_span(parts[0], parts[2]), parts[::2], (str(parts[1]),))

    def not_in(self, *words: Token) -> str:
        return "not in"

    def clause(self, *parts: Any) -> syntax.Clause:
        return syntax.Clause(tuple(map(_name, parts[:-1])), parts[-1])

    def clauses(
        self, clauses: tuple[syntax.Clause, ...], condition: Expression | None
    ) -> syntax.Header:
        return syntax.Header(clauses, condition)

    def loop(self, word: Token, header: syntax.Header, body: tuple[Statement, ...]) -> syntax.For:
        return syntax.For(_span(word, header.condition or header.clauses[-1].source), header, body)

    def grid(self, word: Token, *rest: Any) -> syntax.GridSize:
        *size, wrap = rest
        span = _span(word, size[-1])
        if len(size) == 1:
            size = [syntax.Integer(span, _integer(side, size[0])) for side in size[0].split("x")]
        return syntax.GridSize(span, size[0], size[1], *(wrap or (False, False)))

    def wrap(self, word: Token, axis: Token | None) -> tuple[bool, bool]:
        if axis is not None and axis not in ("rows", "cols"):
            raise bad_input("`wrap` takes `rows`, `cols` or nothing", _span(axis, axis))
        return axis != "cols", axis != "rows"

    def holes(self, word: Token, region: Expression) -> syntax.Holes:
        return syntax.Holes(_span(word, region), region)

    def symbols(self, word: Token, items: tuple[Expression, ...]) -> syntax.Symbols:
        return syntax.Symbols(_span(word, items[-1]), items)

    def use(self, word: Token, *target: Token) -> syntax.Use:
        return syntax.Use(_span(target[0], target[-1]), "".join(target))

    def given(self, word: Token, text: Token) -> syntax.Given:
        return syntax.Given(_span(word, text), syntax.String(_span(text, text), text[1:-1]))

    def let(self, word: Token, name: Token, parameters: Any, value: Expression) -> syntax.Let:
        return syntax.Let(_span(word, value), _name(name), value, parameters)

    def parameter(self, name: Token, kind: Token | None) -> syntax.Parameter:
        if kind is not None and kind not in syntax.KINDS:
            hint = f"the kinds are {', '.join(f'`{word}`' for word in syntax.KINDS)}"
            raise bad_input(f"unknown kind `{kind}`", _span(kind, kind), hint=hint)
        return syntax.Parameter(_span(name, name), name.value, str(kind or ""))

    def parameters(self, parameters: Any = ()) -> Any:
        return parameters

    def rule(
        self, word: Token, name: Token, parameters: Any, body: tuple[Statement, ...]
    ) -> syntax.RuleDefinition:
        return syntax.RuleDefinition(_span(word, name), _name(name), parameters or (), body)

    def argument(self, *parts: Any) -> syntax.Argument:
        return syntax.Argument(_name(parts[0]) if len(parts) == 2 else None, parts[-1])

    def instance(self, name: Token, *rest: Any) -> syntax.Instance:
        span = _span(name, rest[-1] if rest else name)
        return syntax.Instance(span, _name(name), rest[0] if len(rest) == 2 else ())

    def apply(self, word: Token, instances: tuple[syntax.Instance, ...]) -> syntax.Apply:
        return syntax.Apply(_span(word, instances[-1]), instances)

    def pool(self, word: Token, size: Expression, body: tuple[Statement, ...]) -> syntax.Pool:
        return syntax.Pool(_span(word, size), size, body)

    def layout(self, word: Token, name: Token, value: Expression) -> syntax.Layout:
        return syntax.Layout(_span(word, value), _name(name), value)

    def solution(self, word: Token, body: tuple[Statement, ...]) -> syntax.Solution:
        return syntax.Solution(_span(word, word), body)

    def odds(self, word: Token, weights: Expression) -> syntax.Odds:
        return syntax.Odds(_span(word, weights), weights)

    def clues(self, word: Token, kind: Token | None, body: tuple[Statement, ...]) -> syntax.Clues:
        if kind is not None and kind != "kept":
            raise bad_input("`clues` takes `kept` or nothing before its block", _span(kind, kind))
        return syntax.Clues(_span(word, kind or word), kind is not None, body)

    def site(self, instance: syntax.Instance, condition: Expression | None) -> syntax.Site:
        return syntax.Site(instance.span, instance, condition)

    def given_sites(self, word: Token, region: Expression) -> syntax.GivenSites:
        return syntax.GivenSites(_span(word, region), region)

    def unknown(self, token: Token) -> syntax.Unknown:
        return syntax.Unknown(_span(token, token))

    def describe(self, word: Token, slots: tuple[Expression, ...]) -> syntax.Describe:
        span = _span(word, slots[-1])
        if len(slots) != syntax.DESCRIPTION_SLOTS:
            hint = "give a type, an axis, a position and a parameter, with `_` for none"
            raise bad_input(f"`describe` takes four slots, not {len(slots)}", span, hint=hint)
        return syntax.Describe(span, slots)

    def distinct(self, word: Token, region: Expression) -> syntax.Distinct:
        return syntax.Distinct(_span(word, region), region)

    def restrict(self, word: Token, region: Expression, symbols: Expression) -> syntax.Restrict:
        return syntax.Restrict(_span(word, symbols), region, symbols)

    def link(
        self, word: Token, source: Expression, target: Expression, step: Expression | None
    ) -> syntax.Link:
        return syntax.Link(_span(word, step or target), source, target, step)

    def shift(self, word: Token, *rest: Any) -> syntax.Shift:
        region, down, right, closer, step = rest
        return syntax.Shift(_span(word, step or closer), region, down, right, step)

    def pattern(self, *parts: Any) -> tuple[tuple[Any, ...], Token]:
        rows = tuple(row for row in parts[:-1] if row)
        for row in rows:
            if len(row) != len(rows[0]):
                label = f"{len(row)} wide, and the first row {len(rows[0])}"
                hint = "fill the short rows with `_`"
                raise bad_input("ragged pattern", _span(row[0], row[-1]), label, hint)
        return rows, parts[-1]

    def forbid(self, word: Token, *rest: Any) -> syntax.Forbid:
        (rows, closer), turns, region, condition = rest
        span = _span(word, condition or region or (turns[-1] if turns else closer))
        return syntax.Forbid(span, rows, "rotated" in turns, "mirrored" in turns, region, condition)

    def require(self, word: Token, condition: Expression) -> syntax.Require:
        return syntax.Require(_span(word, condition), condition)

    def expect(self, word: Token, condition: Expression, message: syntax.String) -> syntax.Expect:
        return syntax.Expect(_span(word, condition), condition, message)

    def draw(self, word: Token, colour: Any, mark: Name, *rest: Any) -> syntax.Draw:
        arguments, closer, tail = rest
        header = tail if isinstance(tail, syntax.Header) else syntax.Header((), tail)
        if isinstance(colour, Name):
            colour = syntax.String(colour.span, colour.word)
        return syntax.Draw(_span(word, closer), colour, mark, arguments or (), header)

    def broken(self, token: Token) -> syntax.Broken:
        return syntax.Broken(_span(token, token), tuple(token.split()))
