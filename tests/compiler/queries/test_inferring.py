from itertools import combinations

from families import grids_of

from gw.compiler.grid import Grid
from gw.compiler.queries.inferring import implies, infer
from gw.compiler.support.jobs import NEVER
from gw.worlds.loading import loads

FAMILY = """
grid 4x4
symbols 1..4
distinct rows + cols
rule Boxes { distinct boxes(2, 2) }
rule FirstBox { distinct rect(1, 1, 2, 2) }
rule Total { require sum(rect(1, 1, 2, 2)) == 10 }
rule Low { restrict r1c1 to [1] }
rule Less { require r1c1 < r1c2 }
rule Either { require r1c1 == 1 or r2c2 == 1 or r3c3 == 1 }
pool 1..2 { Boxes, FirstBox, Total, Low, Less, Either }
"""


def test_implication_and_inference_agree_with_whole_solution_sets():
    family = loads(FAMILY)
    rules = family.pool.instances
    obeying = {r.name: set(map(bytes, grids_of(family.with_rules([r.name])))) for r in rules}
    for names in [(), *combinations(obeying, 1), ("Boxes", "Less"), ("Low", "Total")]:
        world = family.with_rules(names)
        grids = grids_of(world)
        expected = tuple(name for name in obeying if set(map(bytes, grids)) <= obeying[name])
        assert tuple(rule.name for rule in rules if implies(world, rule, NEVER)) == expected
        shown = [Grid(family.board, tuple(grid)) for grid in grids.tolist()]
        assert infer(family, shown).consistent == expected
