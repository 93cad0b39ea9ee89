"""Runs Lark's terminals and LALR table directly, which is far quicker than Lark's own loops.

Lark still builds both from the grammar, and still says what a failed statement could go on with.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from lark import Token

from gw.dsl.tables import lalr


class Unexpected(Exception):
    """The grammar has no place for the token."""


class _Reduction(NamedTuple):
    size: int
    origin: str
    build: Callable[[list[Any]], Any] | None  # None hands the only child on.


@cache
def _scanner() -> tuple[re.Pattern[str], dict[str, str]]:
    """One pattern for a gap and the token after it, and the kind of each reserved word."""
    terminals = sorted(lalr().terminals, key=lambda t: (-t.priority, -t.pattern.max_width))
    words = {t.pattern.value: t.name for t in terminals if t.pattern.value.isidentifier()}
    patterns = {t.name: t.pattern.to_regexp() for t in terminals if t.pattern.value not in words}
    gap = "|".join(map(patterns.pop, lalr().lexer_conf.ignore))
    kinds = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns.items())
    return re.compile(rf"(?:{gap})*+(?:{kinds}|\Z)"), words


def tokens_of(text: str) -> Iterator[Token]:
    pattern, words = _scanner()
    for found in pattern.finditer(text):
        if kind := found.lastgroup:
            token = str.__new__(Token, value := found[kind])
            token.type, token.value = words.get(value, kind), value
            token.start_pos, token.end_pos = found.span(kind)
            token.line = token.column = token.end_line = token.end_column = None
            yield token


class _States(dict[int, dict[str, int | _Reduction]]):
    """For each state and symbol, the state to shift to or the reduction. Rows are made on use."""

    def __init__(self) -> None:
        self._lark = lalr().parse_interactive().parser_state.parse_conf
        self.start, self.end = self._lark.start_state, self._lark.end_state
        self._reduction = cache(self._reduction_by)

    def __missing__(self, state: int) -> dict[str, int | _Reduction]:
        row = self[state] = {
            symbol: target if isinstance(target, int) else self._reduction(target)
            for symbol, (_, target) in self._lark.states[state].items()
        }
        return row

    def _reduction_by(self, rule: Any) -> _Reduction:
        names = [symbol.name for symbol in rule.expansion if not symbol.is_term]
        alone = len(names) == len(rule.expansion) == 1 and not names[0].startswith("_")
        hands_on = alone and rule.options.expand1 and not rule.alias
        build = None if hands_on else self._lark.callbacks[rule]
        return _Reduction(len(rule.expansion), str(rule.origin.name), build)


_states = cache(_States)


class Parser:
    """Parses one statement. After an error, `place` is that of the token it had come to."""

    place = 0

    def run(self, tokens: list[Token]) -> Any:
        states = _states()
        state: Any = states.start
        path = [state]
        values: list[Any] = []
        for self.place, kind in enumerate([*[token.type for token in tokens], "$END"]):  # noqa: B020
            action: Any = states[path[-1]].get(kind)
            while type(action) is _Reduction:
                size, origin, build = action
                if build is None:
                    path.pop()
                else:
                    kept = len(values) - size
                    values[kept:] = (build(values[kept:]),)
                    del path[kept + 1 :]
                path.append(state := states[path[-1]][origin])
                if state == states.end:
                    return values[-1]
                action = states[state].get(kind)
            if action is None:
                break
            path.append(action)
            values.append(tokens[self.place])
        raise Unexpected
