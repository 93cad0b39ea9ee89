import numpy as np
import pytest

from gw.compiler.digging import Digger
from gw.worlds.loading import loads

WORLDS = {
    "automaton": "grid 4x5 wrap cols\nsymbols 0..1\nfor a in 0..1, b in 0..1 {\n"
    "let d = (a + b + 1) % 2\nforbid [a _ b; _ d _]\n}",
    "sums": "grid 3x3\nsymbols 1..4\ndistinct rows + cols\nrequire sum(row(1)) == 7",
    "one grid": "grid 1x3\nsymbols 1..3\nrequire sum(row(1)) == 9",
}


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize(
    "blanks, symmetry", [(None, "none"), (range(1, 4), "none"), (None, "rotate180")]
)
def test_the_list_digs_what_a_solver_digs(name, blanks, symmetry):
    listed, searched = (Digger(loads(WORLDS[name]), engine=engine) for engine in ("auto", "sat"))
    assert listed._sampler().few and not searched._sampler().few
    dug = [digger.dig(3, range(12), blanks, symmetry) for digger in (listed, searched)]
    assert np.array_equal(*dug)
