import json
import random
from itertools import product

import numpy as np
import pytest
from marks import CELLS, EXAMPLES, document, imported, names

from gw.compiler.evaluator import obeyed
from gw.dsl.diagnostics import InputError
from gw.worlds.exchange import export_puzzle, import_puzzle
from gw.worlds.exchange.fpuzzles import links
from gw.worlds.exchange.fpuzzles.statements import KEYS
from gw.worlds.loading import loads

pytestmark = pytest.mark.filterwarnings("ignore:this puzzle")


@pytest.fixture(scope="module")
def grids():
    """Random grids, and regular ones, which can obey a rule of the whole grid."""
    rng = np.random.default_rng(0)
    rows, cols = np.divmod(np.arange(36), 6)
    patterns = [(a * rows + b * cols) % m for a, b, m in product(range(4), range(4), (2, 5, 6))]
    patterns.append(3 * (cols // 3) + rows // 2)
    regular = np.array([rng.permutation(6)[pattern] for pattern in patterns for _ in range(10)])
    flat = np.repeat(np.arange(6), 36).reshape(6, 36)
    touched = np.concatenate([regular, np.tile(flat, (40, 1))])
    touched[np.arange(len(touched)), rng.choice([0, 0, 1, 6, 20], len(touched))] = rng.integers(
        6, size=len(touched)
    )
    every = np.concatenate([rng.integers(6, size=(1500, 36)), regular, touched])
    return every, [dict(zip(CELLS, grid, strict=True)) for grid in (every + 1).tolist()]


def test_every_kind_has_an_example():
    assert {key for fields, _ in EXAMPLES.values() for key in fields} == KEYS | {"negative"}


@pytest.mark.parametrize("example", EXAMPLES)
def test_each_kind_means_what_it_should_and_is_exported_again(example, grids):
    fields, meaning = EXAMPLES[example]
    world = imported(document(**fields)).world
    assert names(world)[:2] == ["Latin", "Boxes(2,3)"]
    constraints = [constraint for rule in world.rules[2:] for constraint in rule.constraints]
    expected = [meaning(grid) for grid in grids[1]]
    assert set(expected) == {True, False}
    assert obeyed(constraints, grids[0], 6).tolist() == expected
    assert set(names(import_puzzle(export_puzzle(world)).world)) == set(names(world))


@pytest.mark.parametrize(("size", "thirds"), [(4, "1|23|4"), (5, "12|3|45"), (8, "123|45|678")])
def test_the_middle_third_has_the_odd_size(size, thirds):
    world = imported(document(size, entropicline=[{"lines": [["R1C1", "R1C2"]]}])).world
    grids = [[a, b] for a, b in product(range(size), repeat=2)]
    apart = [
        not any({str(a + 1), str(b + 1)} <= set(t) for t in thirds.split("|")) for a, b in grids
    ]
    assert obeyed(world.rules[-1].constraints, grids, size).tolist() == apart


def test_an_import_is_readable():
    fields = document(4, title="Tiny", author="A. Setter", ruleset="Sudoku.\ngrid 9x9")
    fields["killercage"] = [{"cells": ["R1C2", "R1C3"], "value": "5"}]
    fields["sandwichsum"] = [{"cell": "R0C1", "value": ""}, {"cell": "R5C2", "value": "0"}]
    fields["grid"][0][0] = {"value": 1, "given": True}
    fields["grid"][1][1] = {"value": 3, "centerPencilMarks": [1], "givenPencilMarks": [4, 3]}
    assert imported(fields).text == (
        "# Title: Tiny\n# Author: A. Setter\n#\n# The rules in prose, which gw does not read:\n"
        "# Sudoku.\n# grid 9x9\n#\n# Left out or assumed:\n"
        "# - the `sandwichsum` at r0c1 is empty, and is left out\n"
        "# - 1 digit is entered but not marked as given, and left out: r2c2\n"
        "grid 4x4\nsymbols 1..4\nuse variants\n\napply Latin, Boxes(2, 2)\n\n"
        "apply Candidates([3, 4], [r2c2])\n\n"
        "apply Sandwich(0, reverse(col(2)))\n\n"
        "apply Cage(5, [r1c2, r1c3])\n\n"
        'given "\n  1 . . .\n  . . . .\n  . . . .\n  . . . ."\n'
    )


@pytest.mark.parametrize(
    ("size", "changes", "layout"),
    [
        (4, {(0, 2): 0, (1, 1): 1}, "AAAB ABBB CCDD CCDD"),
        (4, {(0, 0): None}, ".ABB AABB CCDD CCDD"),
        (3, {(0, 2): 1, (1, 0): 0}, "AAB ABB CCC"),
        (3, {(0, 2): 7, (1, 0): 7}, "..A A.. ..."),
        (5, {}, None),
    ],
)
def test_regions(size, changes, layout):
    fields = document(size)
    for (row, col), region in changes.items():
        fields["grid"][row][col]["region"] = region
    regions = f'distinct regions("{layout}")' if layout else ""
    expected = loads(f"grid {size}x{size}\nsymbols 1..{size}\ndistinct rows + cols\n{regions}")
    assert set(imported(fields).world.constraints) == set(expected.constraints)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (document(lockout=[{"lines": [["R1C1"]]}]), "constraint `lockout`"),
        (document(antiqueen=True), "constraint `antiqueen`"),
        (document(negative=["killercage"]), "negative constraint `killercage`"),
        (document(killercage=[{"cells": ["R1C1"], "value": "<9"}]), "`killercage` number 1.*'<9'"),
        (document(renban=[{"lines": [["R1C1", "R7C1"]]}]), "R7C1 is off the grid"),
        (document(renban=[{"cells": ["R1C1", "R2C1"]}]), "`renban`.*no `lines`"),
        (document(odd=[{"cell": "A1"}]), "odd.cell=A1: a cell is written like R1C1"),
        (document(xsum=[{"cell": "R0C0", "value": 3}]), "not beside a row"),
        (document(xv=[{"cells": ["R1C1", "R1C2"], "value": "I"}]), "neither X nor V"),
        (document(antiknight="false"), "true or false"),
        ({"size": 10**9, "grid": []}, "size=.*36"),
        ({"size": 4, "grid": [[{}]]}, "4 rows of 4"),
        ({"size": 1, "grid": [[{"value": 2, "given": True}]]}, "`2` in r1c1"),
    ],
)
def test_refused_documents(fields, message):
    with pytest.raises(InputError, match=message):
        imported(fields)


def _slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        if key != "grid":
            yield from _slots(value[key])


def test_fuzzed_documents_and_links_are_read_or_refused():
    rng = random.Random(4)
    junk = [None, True, -1, 0, 7, 1.5, 10**30, "", "x", "R0C0", "R1C1", "R9C9", '"\n}', "\ud800"]
    junk += [[], {}, [[]], [{}], ["R1C1"], ["R1C1", "R1C1"], [["R1C1"]], [0]]
    read = 0
    for _ in range(300):
        example = rng.choice(list(EXAMPLES.values()))[0]
        fields = json.loads(json.dumps(document(title="t", ruleset="", solution=[], **example)))
        fields["grid"][0][0] = square = {
            "value": 1,
            "given": 1,
            "region": 0,
            "givenPencilMarks": [],
        }
        holder, key = rng.choice([*_slots(fields), *_slots(square)])
        holder[key] = rng.choice(junk)
        source = json.dumps(fields)
        if rng.random() < 0.3:
            payload = list(links.pack(source))
            payload[rng.randrange(len(payload))] = rng.choice("Aa0+/=%é")
            source = links.FPUZZLES + "".join(payload)
        try:
            result = import_puzzle(source)
        except InputError as error:
            assert "imported.gw" not in str(error) and "<bundled>" not in str(error)
            continue
        read += 1
        assert result.text.encode().decode() == result.text
    assert read > 30


def test_a_cage_that_allows_repeats_is_never_made_distinct():
    cage = {"cells": ["R1C1", "R2C3"], "value": "4", "unique": False}
    with pytest.raises(InputError, match="`killercage` number 1: `unique` is false"):
        imported(document(4, killercage=[cage]))
