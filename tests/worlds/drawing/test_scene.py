from itertools import product

import pytest

from gw.worlds.drawing.marks import Mark, Sample
from gw.worlds.drawing.scene import scene_of
from gw.worlds.loading import load, loads

FIVE = "grid 5x5\nsymbols 1..5\n"


@pytest.mark.parametrize(
    ("body", "marks"),
    [
        (
            "distinct rect(1, 1, 1, 3)\nrequire sum(rect(1, 1, 1, 3)) == 7",
            [Mark("cage", (0, 1, 2), "7")],
        ),
        ("require r1c1 + r1c2 + r2c1 == 7", [Mark("outline", (0, 1, 5), "Σ7")]),
        ("require r2c2 == r1c1 + r1c2", [Mark("arrow", (6, 1, 0))]),
        ("require r1c1 * r1c2 * r1c3 == 6", [Mark("outline", (0, 1, 2), "×6")]),
        ("require r1c1 * r1c2 * r1c3 > 6", [Mark("outline", (0, 1, 2))]),
        ("require r1c1 * r1c2 == 20", [Mark("outline", (0, 1), "×20")]),
        ("require abs(r1c1 - r1c2) == 2", [Mark("sign", (0, 1), "±2")]),
        ("require r1c1 + r1c2 == 5", [Mark("sign", (0, 1), "V")]),
        ("require r1c1 + r2c2 == 5", [Mark("link", (0, 6), "Σ5")]),
        ("require r1c1 + 1 == r1c2", [Mark("sign", (0, 1), "◆")]),
        ("require r1c1 > r1c2", [Mark("order", (1, 0), "<")]),
        ("require r1c1 != r3c3", [Mark("link", (0, 12), "≠")]),
        ("link r1c1 -> r5c5 by 2", [Mark("copy", (0, 24), "a+2")]),
        ("restrict r1c1 to [1, 2]", [Mark("tag", (0,), "1,2")]),
        ("require r1c1 % 2 == 1", [Mark("disc", (0,))]),
        ("distinct antidiagonal", [Mark("thread", (4, 8, 12, 16, 20))]),
        (
            "distinct [rect(1, 1, 1, 2), rect(2, 1, 1, 2)]",
            [Mark("outline", (0, 1)), Mark("outline", (5, 6))],
        ),
        ("distinct rect(1, 1, 2, 2)", [Mark("wash", (0, 1, 5, 6))]),
    ],
)
def test_a_new_rule_is_drawn_from_its_constraints(body, marks):
    (layer,) = scene_of(loads(f"{FIVE}rule Mine {{\n{body}\n}}\napply Mine")).layers
    assert list(layer.marks) == marks


def test_a_rule_of_the_whole_grid_is_shown_by_a_sample():
    (layer,) = scene_of(loads(FIVE + "forbid [x _; _ x] rotated")).layers
    assert (layer.marks, layer.sample) == ((), Sample((6, 8, 16, 18), 12, "≠"))
    assert len(scene_of(load("rule110")).layers[0].sample.cells) == 4


def test_a_rule_that_applies_others_shows_its_own_statements_too():
    rule = "rule Mine {\napply Thermo([r1c1, r1c2])\nrequire r1c1 + r5c5 == 4\n}\napply Mine"
    (layer,) = scene_of(loads(f"{FIVE}use lines\n{rule}")).layers
    assert {mark.cells for mark in layer.marks} == {(0, 1), (0, 24)}


def test_areas_are_drawn_beside_a_rule_on_every_line():
    layout = 'regions("AAAB CABB CCDB CDDD")'
    rule = f"for area in rows + cols + {layout} {{ require count(area, 1) == 1 }}"
    world = loads(f"grid 4x4\nsymbols 0..1\n{rule}")
    (layer,) = scene_of(world).layers
    areas = {(0, 1, 2, 5), (3, 6, 7, 11), (4, 8, 9, 12), (10, 13, 14, 15)}
    assert {mark.cells for mark in layer.marks} == areas
    assert layer.sample is not None


def marks_of(statements):
    layers = scene_of(loads(f"{FIVE}use variants\n{statements}")).layers
    return [mark for layer in layers for mark in layer.marks]


def test_a_sign_between_two_cells_allows_just_what_the_rule_allows():
    meanings = {
        "Σ": lambda a, b, n: a + b == n,
        "×": lambda a, b, n: a * b == n,
        "±": lambda a, b, n: abs(a - b) == n,
    }
    forms = ["a + b == {}", "a * b == {}", "abs(a - b) == {}", "a * a + b * b == {}"]
    forms += ["a + 2 * b == {}", "a - b == {}", "a * b + a + b == {}", "a * a * b * b == {}"]
    labels = set()
    for form, number in product(forms, (2, 3, 4, 5, 8, 11, 13, 20, 25)):
        condition = form.format(number)
        rule = f"rule Mine(a, b) {{ require {condition} }}\napply Mine(r1c1, r1c2)"
        world = loads(f"grid 1x2\nsymbols 1..6\n{rule}")
        for mark in scene_of(world).layers[0].marks:
            label = {"V": "Σ5", "X": "Σ10"}.get(mark.label, mark.label)
            if label[0] in meanings:
                labels.add(label[0])
                for a, b in product(range(1, 7), repeat=2):
                    assert meanings[label[0]](a, b, int(label[1:])) == eval(condition), condition
    assert labels == meanings.keys()


@pytest.mark.parametrize(
    ("description", "body", "mark"),
    [
        ("thermo, _, x, _", "require x[1] < x[2]\nrequire x[2] < x[3]", "thermometer"),
        ("thermo, _, x, _", "require x[1] > x[2]\nrequire x[2] > x[3]", "trail"),
        ("cage, _, x, 8", "distinct x\nrequire sum(x) == 8", "cage"),
        ("cage, _, x, 8", "require sum(x) == 8", "outline"),
        ("whisper, _, x, 2", "apply Whisper(3, x)", "band"),
        ("whisper, _, x, 3", "apply Whisper(2, x)", "trail"),
        ("arrow, _, x, _", "require x[1] == x[2] + x[3]", "arrow"),
        ("index, row, x, _", "apply RowIndexer(x)", "tag"),
        ("index, row, x, _", "apply ColIndexer(x)", "outline"),
    ],
)
def test_a_customary_mark_is_lent_only_to_a_rule_that_means_it(description, body, mark):
    rule = f"rule Mine(x) {{\ndescribe {description}\n{body}\n}}\napply Mine([r1c1, r1c2, r1c3])"
    assert [each.shape for each in marks_of(rule)] == [mark]


@pytest.mark.parametrize(
    ("call", "shape", "label"),
    [
        ("Sandwich(4, row(1))", "outside", "4"),
        ("Sandwich(4, slice(row(1), 1, 4))", "trail", "4"),
        ("Skyscraper(2, diagonal)", "trail", "2"),
        ("LittleKiller(4, [r1c2, r2c1])", "outside", "4"),
        ("LittleKiller(4, [r1c1, r2c2])", "trail", "4"),
        ("Whisper(3, row(1))", "band", ""),
        ("Whisper(2, row(1))", "band", "≥2"),
        ("SlowThermo(row(1))", "thermometer", "≤"),
    ],
)
def test_a_library_rule_in_an_unusual_form_does_not_pass_for_the_usual_one(call, shape, label):
    assert [(mark.shape, mark.label) for mark in marks_of(f"apply {call}")] == [(shape, label)]


def test_walls_are_drawn_only_round_regions_that_fill_the_grid():
    scene = scene_of(loads("grid 4x4\nsymbols 1..4\ndistinct slice(boxes(2, 2), 1, 3)"))
    assert scene.regions == ()
    assert [mark.shape for mark in scene.layers[0].marks] == ["outline"] * 3


def test_every_comparison_is_drawn_even_if_all_sides_have_one():
    assert len(marks_of("for a, b in moves(0, 1) { require a < b }")) == 20


def test_a_statement_whose_mark_says_nothing_keeps_its_text():
    told = [f"require r{row}c1 < r{row}c2" for row in range(1, 6)]
    mute = ["require r4c4 - r4c5 == 1", "require r3c4 == 2 * r3c5"]
    layers = scene_of(loads(FIVE + "\n".join(told + mute))).layers
    assert [layer.title for layer in layers] == ["5 statements", *mute]
    assert len({layer.colour for layer in layers}) == 3
