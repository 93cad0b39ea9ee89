import json
from itertools import combinations
from xml.etree import ElementTree

import pytest
from marks import EXAMPLES, document
from matplotlib.figure import Figure

from gw.worlds.drawing import fonts, save_picture, show, svg
from gw.worlds.drawing.scene import scene_of
from gw.worlds.exchange import import_puzzle
from gw.worlds.loading import load, loads

FIVE = "grid 5x5\nsymbols 1..5\n"


def texts(picture):
    return [node.text for node in ElementTree.fromstring(picture).findall(".//{*}text")]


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


@pytest.fixture
def drawn(monkeypatch, tmp_path):
    """The texts of a world's PNG, as Matplotlib lays them out."""

    def draw(world):
        figures = []
        monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
        save_picture(world, tmp_path / "a.png", legend=False)
        return figures[0].axes[0].texts

    return draw


def test_labels_that_share_a_cell_do_not_overlap(drawn):
    calls = [
        "Cage(10, [r1c1, r1c2, r2c1]), Cage(7, [r1c1, r1c2]), Cage(6, [r1c1, r2c1])",
        "Minimum([r1c1]), Candidates([1, 2, 3], [r1c1]), RowIndexer([r1c1]), ColIndexer([r1c1])",
        "PairSum(5, r3c1, r3c2), Difference(3, r3c1, r3c2), Ratio(4, r3c1, r3c2)",
        "Sandwich(7, col(3)), XSum(12, col(3)), Skyscraper(3, col(3))",
        "LittleKiller(5, [r1c4, r2c5]), LittleKiller(6, [r1c2, r2c1])",
        "Quadruple([1, 2, 3], rect(4, 4, 2, 2)), Cage(9, [r5c5, r5c4]), Cage(4, [r5c5])",
    ]
    statements = "".join(f"apply {call}\n" for call in calls)
    labels = drawn(loads(f'{FIVE}use variants\n{statements}given "1{"." * 24}"'))
    assert len(labels) == 20
    # A text's box has room for accents and descenders, which these do not fill.
    boxes = [(text.get_text(), text.get_window_extent().expanded(0.95, 0.6)) for text in labels]
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


def test_a_symbol_that_no_font_has_gets_a_stand_in(drawn, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)
    world = loads('grid 1x3\nsymbols 黒, 白, é\ngiven "黒 白 é"')
    assert texts(svg(world)) == ["黒", "白", "é"]
    *givens, key = (text.get_text() for text in drawn(world))
    assert givens == ["⟨1⟩", "⟨2⟩", "é"]
    assert "⟨1⟩ is U+9ED2" in key and "⟨2⟩ is U+767D" in key


def test_a_symbol_is_drawn_in_a_font_that_has_it(drawn):
    (given,) = drawn(loads('grid 1x1\nsymbols ℊ, x\ngiven "ℊ"'))
    assert given.get_text() == "ℊ" and len(given.get_fontfamily()) == 2


def test_an_example_of_a_rule_does_not_pass_for_a_region():
    world = loads(FIVE + "forbid [a b\nb a]")
    assert texts(svg(world)) == ["forbid [a b; b a]", "one of many places"]
