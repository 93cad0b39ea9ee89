import json
from xml.etree import ElementTree

import pytest
from marks import EXAMPLES, document

from gw.worlds.drawing import show, svg
from gw.worlds.drawing.marks import Mark, Sample
from gw.worlds.drawing.scene import scene_of
from gw.worlds.exchange import import_puzzle
from gw.worlds.loading import load, loads

FIVE = "grid 5x5\nsymbols 1..5\n"


def texts(picture):
    return [node.text for node in ElementTree.fromstring(picture).findall(".//{*}text")]


def test_the_terminal_picture():
    world = loads(
        "grid 4x4\nsymbols 1..4\nuse variants\n"
        "apply Boxes(2, 2), Thermo([r1c1, r1c2, r2c3]), LessThan(r4c2, r4c1)\n"
        "apply Cage(5, [r3c4, r4c4]), Skyscraper(2, col(4))"
    )
    assert show(world, "....1..........4").splitlines() == [
        "              2",
        "┌───────┬───────┐",
        "│ .a- .a│ .   . │",
        "│       \\       │",
        "│ 1   . │ .a  . │",
        "├───────┼───────┤",
        "│ .   . │ .   .b│",
        "│       │       │",
        "│ . > . │ .   4b│",
        "└───────┴───────┘",
        "",
        "Boxes(2,2): the walled regions",
        "Thermo",
        "  a r1c1 r1c2 r2c3",
        "LessThan",
        "Cage(5)",
        "  b 5: r3c4 r4c4",
        "Skyscraper(2)",
    ]


@pytest.mark.parametrize(
    ("body", "marks"),
    [
        (
            "distinct rect(1, 1, 1, 3)\nrequire sum(rect(1, 1, 1, 3)) == 7",
            [Mark("cage", (0, 1, 2), "7")],
        ),
        ("require r1c1 + r1c2 + r2c1 == 7", [Mark("outline", (0, 1, 5), "Σ7")]),
        ("require r2c2 == r1c1 + r1c2", [Mark("arrow", (6, 1, 0))]),
        ("require r1c1 * r1c2 * r1c3 == 6", [Mark("outline", (0, 1, 2))]),
        ("require r1c1 > r1c2", [Mark("order", (1, 0), "<")]),
        ("require r1c1 != r3c3", [Mark("link", (0, 12), "≠")]),
        ("link r1c1 -> r5c5 by 2", [Mark("copy", (0, 24), "a+2")]),
        ("restrict r1c1 to [1, 2]", [Mark("tag", (0,), "1,2")]),
        ("require r1c1 % 2 == 1", [Mark("disc", (0,))]),
        ("distinct antidiagonal", [Mark("thread", (4, 8, 12, 16, 20))]),
        ("distinct rect(1, 1, 2, 2)", [Mark("shade", (0, 1, 5, 6))]),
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


def test_every_kind_of_mark_is_drawn():
    fields = {key: value for example, _ in EXAMPLES.values() for key, value in example.items()}
    world = import_puzzle(json.dumps(document(**fields))).world
    assert all(layer.marks or layer.sample or layer.walled for layer in scene_of(world).layers)
    assert {"max", "min", "11", "2 5", "Latin"} <= set(texts(svg(world)))
    assert "Thermo\n" in show(world)


def test_a_picture_repeats_and_holds_the_givens():
    world = load("jigsaw")
    picture = svg(world, legend=False)
    assert picture == svg(world, legend=False)
    assert "".join(texts(picture)) == world.givens.line().replace(".", "")


def test_a_world_draws_itself_in_a_notebook():
    assert "Thermo" in texts(load("sampler")._repr_svg_())


def test_users_text_stays_text():
    label = r"<script>&$\frac$"
    rule = f'rule Mine(c) {{\ndescribe cage, _, c, "{label}"\nrequire c > 1\n}}\napply Mine(r1c1)'
    assert label in texts(svg(loads(FIVE + rule)))


@pytest.mark.parametrize(
    "text",
    [
        "grid 1x1\nsymbols 1..1",
        "grid 3x1 wrap\nsymbols red, green\nrequire r1c1 != r2c1\nrequire 1 == 2",
        "grid 1x2\nsymbols -3..96\nlink r1c1 -> r1c2 by 5\nuse variants\napply XSum(1, [r1c1])",
    ],
)
def test_odd_boards(text):
    world = loads(text)
    assert show(world).count(".") >= world.board.size
    assert ElementTree.fromstring(svg(world)).tag.endswith("svg")


def test_areas_are_drawn_beside_a_rule_on_every_line():
    layout = 'regions("AAAB CABB CCDB CDDD")'
    rule = f"for area in rows + cols + {layout} {{ require count(area, 1) == 1 }}"
    world = loads(f"grid 4x4\nsymbols 0..1\n{rule}")
    (layer,) = scene_of(world).layers
    areas = {(0, 1, 2, 5), (3, 6, 7, 11), (4, 8, 9, 12), (10, 13, 14, 15)}
    assert {mark.cells for mark in layer.marks} == areas
    assert layer.sample is not None
