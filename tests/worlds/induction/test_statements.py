"""The search judges a candidate by its arrays, and the user gets its text. They must agree."""

from itertools import chain

import numpy as np
import pytest

from gw.compiler.evaluator import obeyed
from gw.compiler.support.jobs import NEVER
from gw.worlds import loads
from gw.worlds.induction import candidates as listing
from gw.worlds.induction.proposals import proposed
from gw.worlds.induction.scopes import Scopes
from gw.worlds.induction.statements import statement

BOARDS = [
    "grid 4x4\nsymbols 1..4",
    "grid 3x4 wrap\nsymbols red, green, blue",
    "grid 4x4\nholes [r1c2, r3c3]\nsymbols -1, 2, 3",
    "grid 3x5 wrap cols\nholes r2c2\nsymbols 0..1",
]


@pytest.mark.parametrize("head", BOARDS)
def test_a_statement_means_what_was_measured(head, monkeypatch):
    monkeypatch.setattr(listing, "_LEAST_EVIDENCE", 0.01)
    monkeypatch.setattr(listing, "_SLACK", 100)
    board, rng = loads(head).board, np.random.default_rng(0)
    symbols = len(board.symbols)
    grids = rng.integers(symbols, size=(128, board.size))
    # Near copies of the one grid shown obey some of its rules, and break others.
    grids[:64] = np.where(rng.random((64, board.size)) < 0.9, grids[0], grids[:64])
    grids[:, board.holes] = 0
    scopes = Scopes(board, "abcdefghpij")
    found = listing.Candidates(
        board, chain(scopes, proposed(scopes, grids[:2])), grids[:1], grids[64:], NEVER
    )
    chosen = {}
    for index in rng.permutation(len(found)).tolist():
        rule = found[index]
        chosen[rule.scope.kind.name.rstrip("0123456789., "), rule.scope.sort] = index
        chosen[rule.measure.family, rule.form] = index
    indexes = np.unique(list(chosen.values()))
    assert len(indexes) > 50
    for index, mask in zip(indexes, found.broken(indexes, grids)[0], strict=True):
        text = statement(board, found[index], "x")
        world = loads(f"{head}\n{text}")
        expected = np.unpackbits(mask.view(np.uint8)) == 0
        assert (obeyed(world.constraints, grids, symbols) == expected).all(), text
        assert not world.warnings, text
