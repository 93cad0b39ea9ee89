"""How well `gw induce` finds the rules of a family's worlds: python benchmarks/induce.py FAMILY...

Each world has rules drawn from the pool, and at least 100 grids. The score is the share of its
minimal puzzles that have the true solution alone under the rules induced from other grids.
"""

import argparse
import random
import time
from collections.abc import Iterator
from statistics import mean

import numpy as np

from gw.compiler import Grid, World
from gw.compiler.digging import Digger
from gw.worlds import load
from gw.worlds.induction import induce

PUZZLES, FEWEST_GRIDS = 100, 100


def worlds_of(family: World, seed: int) -> Iterator[World]:
    rng, pool = random.Random(f"{family.name} {seed}"), family.pool
    while True:
        # The size is drawn first, or worlds of few rules would crowd out the others.
        sizes = [(group, rng.randint(group.least, group.most)) for group in pool.groups or [pool]]
        for _ in range(100):
            rules = [rule for group, size in sizes for rule in rng.sample(group.instances, size)]
            world = family.with_rules(rule.name for rule in rules)
            if Digger(world).count(FEWEST_GRIDS) == FEWEST_GRIDS:
                yield world
                break


def measure(family: World, world: World, shown: int, seed: int, verbose: bool) -> tuple:
    digger = Digger(world)
    grids = list(dict.fromkeys(map(tuple, digger.sample(seed, range(20 * shown)).tolist())))[:shown]
    dug = digger.dig(seed + 1, range(2 * PUZZLES))
    new = [row for row, grid in enumerate(dug.solutions.tolist()) if tuple(grid) not in grids]
    puzzles, solutions = dug.puzzles[new[:PUZZLES]], dug.solutions[new[:PUZZLES]]
    started = time.process_time()
    found = induce(family, [Grid(family.board, grid) for grid in grids])
    seconds = time.process_time() - started
    counts, answers = Digger(found.world).solve(puzzles)
    score = float(np.mean((counts == 1) & (answers == solutions).all(axis=1)))
    if verbose:
        print(f"  {score:.0%} {seconds:.1f} s", *(rule.name for rule in world.added))
        for rule in (*found.rules, *found.doubtful) if score < 0.95 else ():
            print(f"      {rule.evidence:5} - {rule.cost:4} {rule.text!r}")
    return score, seconds, found.too_few


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="+")
    parser.add_argument("--grids", type=int, nargs="+", default=[8, 32])
    parser.add_argument("--worlds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="show what went wrong")
    options = parser.parse_args()
    for family in map(load, options.families):
        for shown in options.grids:
            worlds = zip(range(options.worlds), worlds_of(family, options.seed), strict=False)
            runs = [measure(family, world, shown, 2 * n, options.verbose) for n, world in worlds]
            scores, seconds, _ = zip(*runs, strict=True)
            sure = [score for score, _, too_few in runs if not too_few]
            print(
                f"{family.name}, {shown} grids: {mean(scores):.1%}"
                f" ± {np.std(scores) / len(scores) ** 0.5:.1%};"
                f" {len(sure)} of {len(runs)} worlds without a warning, {mean(sure or [0]):.1%};"
                f" CPU {mean(seconds):.1f} s, at most {max(seconds):.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
