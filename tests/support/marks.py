"""One example of each f-puzzles constraint on a 6x6 grid, with its meaning in plain Python.

A meaning takes `g`, where `g[23]` is the digit in row 2, column 3.
"""

import json
from itertools import combinations, pairwise

from gw.worlds.exchange import import_puzzle

CELLS = [10 * row + col for row in range(1, 7) for col in range(1, 7)]
LINE = [12, 13, 24, 34]
ROW = [21, 22, 23, 24, 25, 26]


def document(size=6, **fields):
    return {"size": size, "grid": [[{} for _ in range(size)] for _ in range(size)], **fields}


def imported(fields, **options):
    return import_puzzle(json.dumps(fields), **options)


def names(world):
    return [rule.name for rule in world.rules]


def name(cell):
    return f"R{cell // 10}C{cell % 10}"


def _names(cells):
    return [name(cell) for cell in cells]


def _line(key, meaning, line=LINE, **fields):
    return {key: [{"lines": [_names(line)], **fields}]}, lambda g: meaning([g[c] for c in line])


def _area(key, cells, meaning, **fields):
    return {key: [{"cells": _names(cells), **fields}]}, lambda g: meaning([g[c] for c in cells])


def _outside(key, clue, line, value, meaning):
    return {key: [{"cell": clue, "value": value}]}, lambda g: meaning([g[c] for c in line])


def _differ(values):
    return len(set(values)) == len(values)


def _steps(*steps):
    return [(a, a + step) for a in CELLS for step in steps if a + step in CELLS]


def _none(pairs, banned, exempt=()):
    return lambda g: not any(banned(g[a], g[b]) for a, b in pairs if (a, b) not in exempt)


def _sandwich(x):
    ends = [(i, j) for i, j in combinations(range(6), 2) if {x[i], x[j]} == {1, 6}]
    return all(sum(x[i + 1 : j]) == 5 for i, j in ends)


def _with_dot(fields, meaning):
    dot = {"difference": [{"cells": ["R1C2", "R1C1"]}]}
    return fields | dot, lambda g: abs(g[11] - g[12]) == 1 and meaning(g)


def _ratio(a, b):
    return a == 2 * b or b == 2 * a


def _threes(x, group):
    return all(_differ([group(value) for value in x[i : i + 3]]) for i in range(len(x) - 2))


SIDES = _steps(1, 10)
EXAMPLES = {
    "diagonal-": ({"diagonal-": True}, lambda g: _differ([g[11 * i] for i in range(1, 7)])),
    "diagonal+": ({"diagonal+": True}, lambda g: _differ([g[7 + 9 * i] for i in range(1, 7)])),
    "antiknight": ({"antiknight": True}, _none(_steps(8, 12, 19, 21), int.__eq__)),
    "antiking": ({"antiking": True}, _none(_steps(9, 11), int.__eq__)),
    "disjointgroups": (
        {"disjointgroups": True},
        _none(_steps(3, 17, 20, 23, 37, 40, 43), int.__eq__),
    ),
    "nonconsecutive": ({"nonconsecutive": True}, _none(SIDES, lambda a, b: abs(a - b) == 1)),
    "nonconsecutive with a dot": _with_dot(
        {"nonconsecutive": True}, _none(SIDES, lambda a, b: abs(a - b) == 1, [(11, 12)])
    ),
    "negative ratio": _with_dot({"negative": ["ratio"]}, _none(SIDES, _ratio, [(11, 12)])),
    "negative xv": (
        {"negative": ["xv"], "xv": [{"cells": ["R1C1", "R2C1"], "value": "X"}]},
        lambda g: (
            g[11] + g[21] == 10 and _none(SIDES, lambda a, b: a + b in (5, 10), [(11, 21)])(g)
        ),
    ),
    "killercage": _area("killercage", LINE[:3], lambda x: _differ(x) and sum(x) == 10, value="10"),
    "killercage of two": _area(
        "killercage", [13, 14], lambda x: _differ(x) and sum(x) == 6, value=6
    ),
    "killercage of one": _area("killercage", [13], lambda x: x == [4], value="4"),
    "killercage without a sum": _area("killercage", LINE, _differ, value=" "),
    "extraregion": _area("extraregion", [22, 23, 24, 32, 33, 34], _differ),
    "difference": _area("difference", [11, 12], lambda x: abs(x[0] - x[1]) == 3, value="3"),
    "ratio": _area("ratio", [11, 21], lambda x: _ratio(*x)),
    "xv": _area("xv", [11, 12], lambda x: sum(x) == 5, value="v"),
    "quadruple": _area(
        "quadruple", [23, 24, 33, 34], lambda x: x.count(2) > 1 and 5 in x, values=[2, 5, 2]
    ),
    "littlekillersum": _area(
        "littlekillersum",
        [31, 22, 13],
        lambda x: sum(x) == 9,
        value="9",
        cell="R4C0",
        direction="UR",
    ),
    "clone": (
        {"clone": [{"cells": ["R1C1", "R1C2"], "cloneCells": ["R4C5", "R3C4"]}]},
        lambda g: g[11] == g[45] and g[12] == g[34],
    ),
    "rowindexer": ({"rowindexer": [{"cells": ["R2C3"]}]}, lambda g: g[10 * g[23] + 3] == 2),
    "columnindexer": ({"columnindexer": [{"cells": ["R2C3"]}]}, lambda g: g[20 + g[23]] == 3),
    "boxindexer": (
        {"boxindexer": [{"cells": ["R2C4"]}]},
        lambda g: g[[14, 15, 16, 24, 25, 26][g[24] - 1]] == 4,
    ),
    "odd": ({"odd": [{"cell": "R1C2"}]}, lambda g: g[12] % 2 == 1),
    "even": ({"even": [{"cell": "r1c2"}]}, lambda g: g[12] % 2 == 0),
    "minimum": (
        {"minimum": [{"cell": "R1C1"}, {"cell": "R1C2"}]},
        lambda g: g[11] < g[21] and g[12] < min(g[13], g[22]),
    ),
    "maximum": ({"maximum": [{"cell": "R2C2"}]}, lambda g: g[22] > max(g[12], g[21], g[23], g[32])),
    "sandwichsum": _outside("sandwichsum", "R2C0", ROW, "5", _sandwich),
    "xsum": _outside("xsum", "R2C7", ROW[::-1], "11", lambda x: sum(x[: x[0]]) == 11),
    "skyscraper": _outside(
        "skyscraper",
        "R7C1",
        [61, 51, 41, 31, 21, 11],
        "3",
        lambda x: len({max(x[:n]) for n in range(1, 7)}) == 3,
    ),
    "thermometer": _line("thermometer", lambda x: x == sorted(set(x))),
    "slowthermometer": _line("slowthermometer", lambda x: x == sorted(x)),
    "palindrome": _line("palindrome", lambda x: x == x[::-1], [13, 14, 24, 35, 46]),
    "renban": _line("renban", lambda x: sorted(x) == list(range(min(x), min(x) + 4))),
    "renban loop": _line(
        "renban", lambda x: sorted(x[1:]) == list(range(min(x), min(x) + 3)), [11, 12, 21, 11]
    ),
    "whispers": _line("whispers", lambda x: all(abs(a - b) >= 3 for a, b in pairwise(x))),
    "betweenline": _line(
        "betweenline", lambda x: all(min(x[0], x[3]) < v < max(x[0], x[3]) for v in x[1:3])
    ),
    "regionsumline": _line(
        "regionsumline", lambda x: x[0] + x[1] == x[2] == x[3], [12, 13, 14, 23]
    ),
    "entropicline": _line("entropicline", lambda x: _threes(x, lambda v: (v - 1) // 2)),
    "modularline": _line("modularline", lambda x: _threes(x, lambda v: v % 3)),
    "nabner": _line(
        "nabner", lambda x: all(abs(a - b) > 1 for a, b in combinations(x, 2)), LINE[:3]
    ),
    "doublearrow": _line("doublearrow", lambda x: x[0] + x[3] == x[1] + x[2]),
    "zipperline": _line("zipperline", lambda x: x[0] + x[3] == x[1] + x[2]),
    "zipperline of odd length": _line(
        "zipperline", lambda x: x[0] + x[4] == x[1] + x[3] == x[2], [*LINE, 44]
    ),
    "arrow": (
        {"arrow": [{"cells": ["R2C2"], "lines": [_names([22, 23, 34]), _names([22, 31])]}]},
        lambda g: g[22] == g[23] + g[34] == g[31],
    ),
    "arrow from a pill": (
        {"arrow": [{"cells": ["R1C1", "R1C2"], "lines": [_names([12, 23, 34, 45, 56])]}]},
        lambda g: 10 * g[11] + g[12] == g[23] + g[34] + g[45] + g[56],
    ),
}
