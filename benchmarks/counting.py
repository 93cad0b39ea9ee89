"""Count worlds with known totals, and compare the time with that of listing their grids by SAT.

Run `python benchmarks/counting.py`. SAT lists for a second, and its time for all is extrapolated.
"""

import time

from gw.compiler import count
from gw.compiler.analysis.domains import domains_of
from gw.compiler.engines.sat.engine import SatEngine
from gw.compiler.world import World
from gw.worlds.loading import loads

WORLDS = {
    "6x6 Sudoku": "grid 6x6\nsymbols 1..6\ndistinct rows + cols + boxes(2, 3)",
    "6x6 Latin squares": "grid 6x6\nsymbols 1..6\ndistinct rows + cols",
    "16x16 hard squares": "grid 16x16\nsymbols 0..1\nforbid [1 1] rotated",
    "10x10 3-colourings": "grid 10x10\nsymbols 1..3\nforbid [x x] rotated",
    "8x8 domino tilings": """grid 8x8
        symbols left, right, top, bottom
        forbid [a b] where (a == left) != (b == right)
        forbid [a; b] where (a == top) != (b == bottom)
        require right not in col(1) and left not in col(8)
        require bottom not in row(1) and top not in row(8)""",
    "8x8 bits, four ones a line": """grid 8x8
        symbols 0..1
        for line in rows + cols { require sum(line) == 4 }""",
    "10 queens": """grid 10x10
        symbols 0..1
        for line in rows + cols { require sum(line) == 1 }
        for k in 1..9, a, b in moves(k, k) + moves(k, -k) { require a + b < 2 }""",
    "4x4 magic squares": """grid 4x4
        symbols 1..16
        distinct cells
        for line in rows + cols + [diagonal, antidiagonal] { require sum(line) == 34 }""",
    "8x8 Takuzu": """grid 8x8
        symbols 0..1
        forbid [x x x] rotated
        for line in rows + cols { require sum(line) == 4 }
        for i in 1..8, j in i + 1..8 { require row(i) != row(j) and col(i) != col(j) }""",
}


# 9,349 single loops on 5x5 points, 1,072 Hamiltonian cycles, 11,506 connected sets and 192 trees.
_LINES = """symbols none, right, down, both
    let across(c) = c == right or c == both
    let downward(c) = c == down or c == both
    require not any([across(c) for c in col(width)] + [downward(c) for c in row(height)])
    let lines = ([[a, b] for a, b in moves(0, 1) if across(a)]
        + [[a, b] for a, b in moves(1, 0) if downward(a)])
    let degree(c) = len([1 for line in lines if c in line])
    """
GRAPHS = {
    "Single loops on 5x5 points": f"""grid 5x5\n{_LINES}
        for c in cells {{ require degree(c) in [0, 2] }}
        require len(lines) > 0 and connected(lines)""",
    "Hamiltonian cycles on 6x6 cells": f"""grid 6x6\n{_LINES}
        for c in cells {{ require degree(c) == 2 }}
        require connected(lines)""",
    "Connected sets in 4x4": """grid 4x4
        symbols 0..1
        require 1 in cells and connected([c for c in cells if c == 1])""",
    "Spanning trees of 3x3": f"""grid 3x3\n{_LINES}
        require len(lines) == 8 and connected(graph(cells, lines))""",
}


def grids_a_second_by_sat(world: World) -> float:
    started, listed = time.process_time(), 0
    for listed in SatEngine(world).tally(domains_of(world.board)):
        if listed and time.process_time() - started > 1:
            break
    return listed / (time.process_time() - started)


def main() -> None:
    print("| World | Grids | CPU seconds | Times faster than listing |\n|---|---|---|---|")
    for name, source in WORLDS.items():
        world = loads(source)
        started = time.process_time()
        result = count(world, timeout=300)
        seconds = time.process_time() - started
        ratio = result.count / grids_a_second_by_sat(world) / seconds
        print(f"| {name} | {result} | {seconds:.2f} | {ratio:.2g} |", flush=True)
    print("\n| World | Engine | Grids | CPU seconds |\n|---|---|---|---|")
    for name, source in GRAPHS.items():
        for engine in ("sat", "cpsat"):
            started = time.process_time()
            result = count(loads(source), engine=engine, timeout=300)
            seconds = time.process_time() - started
            print(f"| {name} | {engine} | {result} | {seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
