"""The rules that a reader weighs: learned ones, those moved elsewhere, and plain ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from gw.compiler.grid import Board
from gw.learn.models.graph.reading.gaps import Part
from gw.learn.models.graph.reading.mining import MinedRule
from gw.learn.models.graph.reading.scopes import Array, Scope, Scopes, Shape, placed, places, turns

Layout: TypeAlias = tuple[Scope, ...]
_Key: TypeAlias = frozenset[tuple[Scope, bytes]]

TRAITS = 3
_MOST_MOVED, _MOST_LAYOUTS, _MOST_TABLES = 4_000, 400, 24
_MOST_BANS = 1_300_000, 300_000  # On scopes of one or two cells, and on larger ones.
_MOST_BANS_A_LAYOUT = 10_000_000  # The last layout may overrun the budget, but by no more.
_MOST_PATTERNS = 256  # Tuples of a scope, up to which each is a table of its own.
_EQUALITIES, _BOUNDS = (np.equal, np.not_equal), (np.less, np.greater)
_LEAST_STRENGTH = 0.25  # Nats a grid. Anything weaker needs dozens of examples.
_RARE = 1e-3  # The share of worlds that is granted to what none of them had.


class Candidates(NamedTuple):
    """A rule is a list of *factors*, and a factor a list of the tuples that it bans on one scope.

    Each list of lists is flat, with the place where each starts and where the last ends.
    """

    bans: Array
    ban_starts: Array
    factors: Array
    factor_starts: Array
    traits: Array  # (rules, TRAITS): the logs of its share, its kin and its number of factors.


class _Builder:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes, self.size = scopes, 0
        self._known: dict[tuple[Scope, int], Array] = {}
        self._tables: list[Array] = []  # Kept, so that no id passes to another.
        self._count = 0
        self._bans, self._sizes, self._factors, self._lengths, self._traits = (
            list[Array]() for _ in range(5)
        )

    def factors(self, scope: Scope, tables: Array) -> Array:
        """The factors that put each of these tables on a scope."""
        if (scope, id(tables)) not in self._known:
            self._known[scope, id(tables)] = self._count + np.arange(len(tables))
            self._tables.append(tables)
            self._bans.append(self._scopes.numbers(scope)[tables.nonzero()[1]])
            self._sizes.append(tables.sum(1))
            self._count, self.size = self._count + len(tables), self.size + tables.sum()
        return self._known[scope, id(tables)]

    def add(self, factors: Array, share: Array | float, kin: Array | float) -> None:
        """`factors` is shaped (rules, factors of each).

        `share` guesses how many of all worlds have a rule. `kin` grows with the learned rules that
        can be moved onto it.
        """
        rules, length = factors.shape
        traits = np.stack(np.broadcast_arrays(share, kin, np.full(rules, length)), 1)
        self._factors.append(factors.ravel())
        self._lengths.append(np.full(rules, length))
        self._traits.append(np.log(traits))
        self.size += factors.size

    def built(self) -> Candidates:
        bans, sizes, factors, lengths = (
            np.concatenate([np.zeros(0, np.int32), *column], dtype=np.int32)
            for column in (self._bans, self._sizes, self._factors, self._lengths)
        )
        traits = np.concatenate([np.zeros((0, TRAITS)), *self._traits], dtype=np.float32)
        starts = [np.append(0, column.cumsum()).astype(np.int32) for column in (sizes, lengths)]
        return Candidates(bans, starts[0], factors, starts[1], traits)


def images(board: Board, parts: Sequence[Layout]) -> Iterator[list[Layout]]:
    """These layouts together, turned or mirrored and moved to wherever they fit."""
    cells = sorted({cell for layout in parts for scope in layout for cell in scope})
    for shape in dict.fromkeys(turns([divmod(cell, board.width) for cell in cells])):
        for image in places(board, shape):
            to = dict(zip(cells, image, strict=True)).__getitem__
            yield [tuple(tuple(map(to, scope)) for scope in layout) for layout in parts]


def learned_and_moved(scopes: Scopes, rules: Sequence[MinedRule]) -> tuple[Candidates, Candidates]:
    """A moved rule is likely in so far as *other* learned rules can be moved onto it.

    So a learned rule shows, in training, how far to trust one that was held out.
    """

    @cache
    def stored(scope: Scope, table: bytes) -> tuple[Scope, bytes]:
        scope, banned = scopes.as_stored(scope, np.frombuffer(table, np.bool_))
        return scope, banned.tobytes()

    def key_of(layouts: Iterable[Layout], parts: Sequence[Part]) -> _Key:
        tables = (part.banned.tobytes() for part in parts)
        pairs = zip(layouts, tables, strict=True)
        return frozenset(stored(scope, table) for layout, table in pairs for scope in layout)

    own = [key_of((part.scopes for part in rule.parts), rule.parts) for rule in rules]
    shares: dict[_Key, list[float]] = defaultdict(list)
    for rule, key in zip(rules, own, strict=True):
        moved = images(scopes.board, [part.scopes for part in rule.parts])
        fitting = (m for m in moved if all(scope in scopes for layout in m for scope in layout))
        others = dict.fromkeys(key_of(layouts, rule.parts) for layouts in fitting)
        for other in others.keys() - {key}:
            shares[other].append(rule.share / len(others))
    likeliest = sorted(shares, key=lambda key: (-sum(shares[key]), sorted(key)))[:_MOST_MOVED]
    table_of = cache(lambda table: np.frombuffer(table, np.bool_)[None])

    def built(keys: Sequence[_Key], priors: Iterable[float]) -> Candidates:
        builder = _Builder(scopes)
        for key, prior in zip(keys, priors, strict=True):
            factors = [builder.factors(scope, table_of(table)) for scope, table in sorted(key)]
            builder.add(np.stack(factors, 1), prior, 1 + len(shares.get(key, ())))
        return builder.built()

    learned = built(own, (rule.share for rule in rules))
    return learned, built(likeliest, (sum(shares[key]) for key in likeliest))


def plain(
    scopes: Scopes, shapes: Sequence[Shape], rules: Sequence[MinedRule], chances: Array
) -> Candidates:
    """One table all over one layout. Both may be a learned rule's, or plain ones."""
    layouts: dict[frozenset[Scope], float] = defaultdict(float)
    uses: dict[bytes, float] = defaultdict(float)
    for rule in rules:
        for part in rule.parts:
            uses[part.banned.tobytes()] += rule.share / len(rule.parts)
        moved = images(scopes.board, [rule.parts[0].scopes]) if len(rule.parts) == 1 else ()
        distinct = dict.fromkeys(frozenset(layout) for [layout] in moved)
        for layout in distinct:
            layouts[layout] += rule.share / len(distinct)
    likeliest = sorted(layouts, key=lambda layout: -layouts[layout])[:_MOST_LAYOUTS]
    runs = (frozenset(run) for shape in shapes for run in _runs(scopes.board, shape))
    builder, tables = _Builder(scopes), cache(lambda arity: _tables(scopes.board, arity, uses))
    spent = [0, 0]
    for layout in dict.fromkeys([*likeliest, *runs]):
        arity, before = len(min(layout)), builder.size
        larger = arity > 2
        if spent[larger] < _MOST_BANS[larger] and all(scope in scopes for scope in layout):
            banned, used = tables(arity)
            if len(layout) * banned.sum() > _MOST_BANS_A_LAYOUT:
                continue
            broken = np.stack([chances[scopes.numbers(scope)] for scope in layout]) @ banned.T
            kept = -np.log(np.maximum(1 - broken, _RARE)).sum(0) > _LEAST_STRENGTH
            kept &= (broken < 1 - _RARE).all(0)
            factors = np.stack([builder.factors(scope, banned) for scope in sorted(layout)], 1)
            place = layouts.get(layout, 0) + _RARE
            builder.add(factors[kept], place * used[kept] / used.sum(), place / _RARE)
            spent[larger] += builder.size - before
    return builder.built()


def _runs(board: Board, shape: Shape) -> Iterator[Layout]:
    """A shape everywhere, along each row, along each column, and at each place."""
    corners, cells = placed(board, shape)
    rows, columns = corners.T
    for labels in (0 * rows, rows, columns, np.arange(len(cells))):
        for label in np.unique(labels):
            yield tuple(map(tuple, cells[labels == label].tolist()))


def _tables(board: Board, arity: int, uses: dict[bytes, float]) -> tuple[Array, Array]:
    """Learned tables, and those that compare a plain function of the symbols with a number.

    They are shaped (tables, tuples), and come with a weight each, which `uses` raises.
    """
    symbols = len(board.symbols)
    held = np.indices((symbols,) * arity).reshape(arity, -1)
    values = np.array(board.values)[held]
    total, order = values.sum(0), np.sign(np.diff(values, axis=0)).sum(0)
    parity, offset, spread = total % 2, (held[-1] - held[0]) % symbols, np.ptp(values, axis=0)
    cyclic = [parity, offset] if arity == 2 else [parity]
    ordered = [total, order, spread] if arity > 1 else [total]
    plain = [test(f, v) for f in cyclic + ordered for v in np.unique(f) for test in _EQUALITIES]
    plain += [test(f, v) for f in ordered for v in np.unique(f) for test in _BOUNDS]
    plain += list(np.eye(len(total), dtype=np.bool_)) if len(total) <= _MOST_PATTERNS else []
    learned = Counter({table: use for table, use in uses.items() if len(table) == len(total)})
    shares = dict.fromkeys(
        (table.tobytes() for table in plain if 0 < table.sum() < len(total)), 0.0
    )
    for table, use in learned.most_common(_MOST_TABLES):
        mirrored = np.frombuffer(table, np.bool_).reshape((symbols,) * arity).T.tobytes()
        for form in (table, mirrored):
            shares[form] = shares.get(form, 0) + use / 2
    tables = np.frombuffer(b"".join(shares), np.bool_).reshape(len(shares), len(total))
    return tables, np.array(list(shares.values())) + 10 * _RARE
