"""Records of published puzzles as worlds: through the library, and written out in full.

A record has `size`, `regions`, `givens` and `constraints`, each `{kind, cells, value, ...}`.
"""

import json
from itertools import combinations, pairwise


def records(folder, name="published.jsonl"):
    return [json.loads(line) for line in (folder / name).read_text().splitlines()]


def with_library(record):
    calls = ["Latin"]
    if record["regions"]:
        calls.append(f'Jigsaw("{_layout(record)}")')
    calls += [_call(constraint, record) for constraint in record["constraints"]]
    return _world(record, ["use variants", *(f"apply {call}" for call in calls)])


def written_out(record):
    """The same world with `distinct` and `require` alone, as the kinds are defined."""
    statements = ["distinct rows + cols", *(f"distinct {_list(r)}" for r in _regions(record))]
    for constraint in record["constraints"]:
        statements += _statements(constraint, record)
    return _world(record, statements)


def _world(record, statements):
    size = record["size"]
    givens = " ".join(str(value or ".") for row in record["givens"] for value in row)
    return "\n".join(
        [f"grid {size}x{size}", f"symbols 1..{size}", *statements, f'given "{givens}"', ""]
    )


def _names(cells):
    return [f"r{row}c{col}" for row, col in cells]


def _list(items):
    return f"[{', '.join(map(str, items))}]"


def _layout(record):
    return " ".join("".join(chr(ord("A") + label) for label in row) for row in record["regions"])


def _regions(record):
    regions = {}
    for row, labels in enumerate(record["regions"] or (), 1):
        for col, label in enumerate(labels, 1):
            regions.setdefault(label, []).append(f"r{row}c{col}")
    return list(regions.values())


_CALLS = {
    "all_different": "AllDifferent({cells})",
    "diagonal": "AllDifferent({cells})",
    "window": "AllDifferent({cells})",
    "anti_knight": "AntiKnight",
    "anti_king": "AntiKing",
    "disjoint_groups": "DisjointGroups({box}, {box})",
    "odd": "Odd({cells})",
    "even": "Even({cells})",
    "candidates": "Candidates({values}, {cells})",
    "less_than": "LessThan({0}, {1})",
    "thermo": "Thermo({cells})",
    "killer": "Cage({value}, {cells})",
    "little_killer": "LittleKiller({value}, {cells})",
    "arrow": "Arrow({0}, {rest})",
    "difference": "Difference({value}, {0}, {1})",
    "ratio": "Ratio({value}, {0}, {1})",
    "xv": "PairSum({value}, {0}, {1})",
    "no_difference": "NoDifference({value}, {exempt})",
    "no_ratio": "NoRatio({value}, {exempt})",
    "no_sum": "NoSum({value}, {exempt})",
    "whisper": "Whisper({value}, {cells})",
    "renban": "Renban({cells})",
    "palindrome": "Palindrome({cells})",
    "zipper": "Zipper({cells})",
    "between": "Between({cells})",
    "quadruple": "Quadruple({values}, {cells})",
    "sandwich": "Sandwich({value}, {cells})",
    "skyscraper": "Skyscraper({value}, {cells})",
    "x_sum": "XSum({value}, {cells})",
}


def _call(constraint, record):
    cells = _names(constraint.get("cells", ()))
    return _CALLS[constraint["kind"]].format(
        *cells,
        cells=_list(cells),
        rest=_list(cells[1:]),
        value=constraint.get("value"),
        values=constraint.get("values"),
        exempt=_list(_list(_names(pair)) for pair in constraint.get("exempt", ())),
        box=round(record["size"] ** 0.5),
    )


def _apart(size, steps, exempt=()):
    """The pairs of cells that are one of these steps apart, as (rows, columns) in either order."""
    cells = [(row, col) for row in range(1, size + 1) for col in range(1, size + 1)]
    skipped = {frozenset(map(tuple, pair)) for pair in exempt}
    return [
        _names((a, b))
        for a, b in combinations(cells, 2)
        if tuple(sorted((abs(a[0] - b[0]), abs(a[1] - b[1])))) in steps
        and frozenset((a, b)) not in skipped
    ]


def _statements(constraint, record):
    kind, cells = constraint["kind"], _names(constraint.get("cells", ()))
    if kind == "disjoint_groups":
        return [f"distinct {_list(group)}" for group in zip(*_regions(record), strict=True)]
    if kind in ("all_different", "diagonal", "window"):
        return [f"distinct {_list(cells)}"]
    distinct = [f"distinct {_list(cells)}"] if kind in ("killer", "renban") else []
    return distinct + [f"require {text}" for text in _conditions(constraint, cells, record["size"])]


def _conditions(constraint, x, size):
    value, values, k = constraint.get("value"), constraint.get("values"), len(x)
    adjacent = [] if x else _apart(size, {(0, 1)}, constraint.get("exempt", ()))
    match constraint["kind"]:
        case "anti_knight":
            return [f"{a} != {b}" for a, b in _apart(size, {(1, 2)})]
        case "anti_king":
            return [f"{a} != {b}" for a, b in _apart(size, {(0, 1), (1, 1)})]
        case "odd":
            return [f"{x[0]} % 2 == 1"]
        case "even":
            return [f"{x[0]} % 2 == 0"]
        case "candidates":
            return [f"{x[0]} in {values}"]
        case "less_than" | "thermo":
            return [f"{a} < {b}" for a, b in pairwise(x)]
        case "killer" | "little_killer" | "xv":
            return [f"{' + '.join(x)} == {value}"]
        case "arrow":
            return [f"{x[0]} == {' + '.join(x[1:])}"]
        case "difference":
            return [f"abs({x[0]} - {x[1]}) == {value}"]
        case "ratio":
            return [f"{x[0]} == {value} * {x[1]} or {x[1]} == {value} * {x[0]}"]
        case "no_difference":
            return [f"abs({a} - {b}) != {value}" for a, b in adjacent]
        case "no_ratio":
            return [f"not ({a} == {value} * {b} or {b} == {value} * {a})" for a, b in adjacent]
        case "no_sum":
            return [f"{a} + {b} != {value}" for a, b in adjacent]
        case "whisper":
            return [f"abs({a} - {b}) >= {value}" for a, b in pairwise(x)]
        case "renban":
            return [f"max({_list(x)}) - min({_list(x)}) == {k - 1}"]
        case "palindrome":
            return [f"{x[i]} == {x[-1 - i]}" for i in range(k // 2)]
        case "zipper":
            sums = [f"{x[i]} + {x[-1 - i]}" for i in range(k // 2)] + x[k // 2 : (k + 1) // 2]
            return [f"{total} == {sums[-1]}" for total in sums[:-1]]
        case "between":
            ends = _list([x[0], x[-1]])
            return [f"min({ends}) < {c} and {c} < max({ends})" for c in x[1:-1]]
        case "quadruple":
            return [f"count({_list(x)}, {v}) >= {values.count(v)}" for v in sorted(set(values))]
        case "sandwich":
            return [
                f"{x[i]} in [1, {size}] and {x[j]} in [1, {size}]"
                f" implies sum({_list(x[i + 1 : j])}) == {value}"
                for i, j in combinations(range(k), 2)
            ]
        case "skyscraper":
            seen = ["1", *(f"({x[i]} > max({_list(x[:i])}))" for i in range(1, k))]
            return [f"{' + '.join(seen)} == {value}"]
        case "x_sum":
            return [
                f"{x[0]} == {n} implies sum({_list(x[:n])}) == {value}" for n in range(1, k + 1)
            ]
    raise ValueError(f"unknown kind {constraint['kind']}")
