import numpy as np
import pytest
from scipy.stats import chisquare

from gw.compiler import dig, solve
from gw.compiler.digging import Digger, ejection
from gw.compiler.digging.bulk import choose_worker
from gw.compiler.evaluator import obeyed
from gw.compiler.support.jobs import NEVER
from gw.worlds import loads

SUDOKU = "use sudoku\ngrid {0}x{0}\nsymbols 1..{0}\napply Latin, Boxes({1}, {2})"


def test_a_25x25_sudoku_is_dug_to_300_blanks():
    world = loads(SUDOKU.format(25, 5, 5))
    [dug] = dig(world, blanks=300, seed=1)
    assert dug.clues == 325 and obeyed(world.constraints, [dug.solution.cells], 25).all()
    assert solve(world, dug.puzzle, engine="sat").solutions == (dug.solution,)


def test_grids_obey_the_rules_under_every_engine():
    world = loads(SUDOKU.format(18, 3, 6) + "\nrestrict r1c1 to [2, 3]\nrequire r2c2 != r9c9")
    grids = [
        choose_worker(world, e, 1, NEVER).sample(np.arange(2, dtype=np.uint64), NEVER)
        for e in ("sat", "cpsat")
    ]
    assert np.array_equal(*grids) and obeyed(world.constraints, grids[0], 18).all()


def test_every_latin_square_is_reached_and_no_cell_favours_a_symbol(monkeypatch):
    monkeypatch.setattr(ejection, "FEWEST_SYMBOLS", 1)
    eject = ejection.ejector(loads("grid 3x3\nsymbols 1..3\ndistinct rows + cols"))
    grids, counts = np.unique(
        [eject(key, NEVER) for key in range(1_200)], axis=0, return_counts=True
    )
    assert len(grids) == 12 and chisquare(counts).pvalue > 0.001


def test_search_takes_over_where_ejection_fails(monkeypatch):
    monkeypatch.setattr(ejection, "_STEPS_A_CELL", 0)
    world = loads("grid 3x17\nsymbols 1..17\ndistinct rows + cols")
    assert obeyed(world.constraints, Digger(world).sample(0, range(2)), 17).all()


@pytest.mark.parametrize("engine", ["kernel", "sat"])
@pytest.mark.parametrize(
    "cells, rule, grids", [(4, "distinct cells", 1_680), (9, "distinct cells", 0), (4, "", 4_096)]
)
def test_relabelling_proves_many_grids_only_where_there_are(engine, cells, rule, grids):
    worker = choose_worker(loads(f"grid 1x{cells}\nsymbols 1..8\n{rule}"), engine, None, NEVER)
    assert len(worker.listing(grids + 1, NEVER)) == grids
    assert not grids or worker.listing(grids, NEVER) is None
