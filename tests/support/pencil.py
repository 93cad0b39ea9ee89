"""Solutions of the bundled genres, in the terms of the published ones."""

import json

STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
COMPASS = {"N": "up", "S": "down", "W": "left", "E": "right"}


def records(cases):
    lines = (cases / "pencil.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def by_cell(grid):
    return {(r, c): s for r, row in enumerate(grid.rows(), 1) for c, s in enumerate(row, 1)}


def step(cell, way):
    return cell[0] + STEPS[way][0], cell[1] + STEPS[way][1]


def links(held):
    """The pairs of cells that a piece of loop, a beam or an arm joins."""
    found = set()
    for cell, symbol in held.items():
        ways = [COMPASS[c] for c in symbol] if symbol.isupper() else [symbol.removeprefix("dot_")]
        found |= {tuple(sorted([cell, step(cell, way)])) for way in ways if way in STEPS}
    return found


def homeward(held):
    """From each cell of a rectangle to those that are nearer to its home."""
    back = {"N": "down", "S": "up", "W": "right", "E": "left"}
    return {(c, step(c, back[way])) for c, s in held.items() if s != "home" for way in s}


def outline(held):
    """The sides of the cells that are inside, as pairs of lattice points."""
    found = set()
    for r, c in (cell for cell, symbol in held.items() if symbol == "inside"):
        a, b, d, e = (r, c), (r, c + 1), (r + 1, c), (r + 1, c + 1)
        found ^= {(a, b), (a, d), (b, e), (d, e)}
    return found


def groups(cells, joins):
    found = {cell: {cell} for cell in cells}
    for a, b in joins:
        if a in found and b in found and found[a] is not found[b]:
            found[a] |= found[b]
            found.update(dict.fromkeys(found[b], found[a]))
    return {frozenset(group) for group in found.values()}


def is_published(record, grid):
    held, genre, same = by_cell(grid), record["genre"], []
    if "shaded" in record:
        dark = ["empty"] if genre == "yajilin" else ["black", "bulb"]
        same += [record["shaded"] == [[int(s in dark) for s in row] for row in grid.rows()]]
    if "values" in record:
        rows = [["" if s in ("empty", "#") else s for s in row] for row in grid.rows()]
        same += [[[value or "" for value in row] for row in record["values"]] == rows]
    if "lines" in record:
        lines = outline(held) if genre == "slither" else links(held)
        same += [lines == {(tuple(a), tuple(b)) for a, b in record["lines"]}]
    if "regions" in record:
        label = {(r, c): record["regions"][r - 1][c - 1] for r, c in held}
        wanted = {frozenset(c for c in held if label[c] == one) for one in label.values()}
        same += [wanted == groups(held, homeward(held) if genre == "shikaku" else links(held))]
    return bool(same) and all(same)
