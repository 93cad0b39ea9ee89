import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from gw.dsl.diagnostics import InputError
from gw.dsl.draw_words import MARKS
from gw.worlds.drawing import draw_puzzle, show, svg
from gw.worlds.drawing.scene import scene_of
from gw.worlds.loading import load, loads, restore

BOARD = "grid 2x3\nsymbols o, x\n"
FILLED = "[c for c in cells if c == x]"


def lines(statements, solution=None, board=BOARD):
    return show(loads(board + statements), solution=solution).splitlines()


def test_drawing_changes_no_world_and_reserves_no_word():
    rule = "let draw = 1\nrule A(star) {{\n{}\nrequire r1c1 < draw + r1c2 + star\n}}\napply A(0)"
    drawn = loads(BOARD + rule.format(f"draw shade({FILLED})\ndraw text(r1c1, draw)"))
    assert drawn == loads(BOARD + rule.format("")) and not drawn.warnings


def test_a_drawing_is_not_run_until_a_picture_is_made():
    world = loads(BOARD + "draw star(r1c1) for i in 1..100000, j in 1..100000")
    with pytest.raises(InputError, match="limit"):
        show(world)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("draw cirle(r1c1)", "did you mean `circle`"),
        ("draw reed circle(r1c1)", "did you mean `red`"),
        ('draw "url(#a)" circle(r1c1)', "unknown colour"),
        ("draw text(r1c1)", "takes 2 arguments, not 1"),
        ('draw text(r1c1, "{n}" if 1 < 2 else "")', "unknown name `n`"),
        ("draw star(c) for d in cells", "unknown name `c`"),
        ("draw star(3)", "expected a place, found a number"),
        (f"draw star({FILLED})", "add `for`"),
        ("draw star([r1c1, 3, 0])", "at most 2 half cells"),
        ("draw edge([r1c1, r2c2])", "share a side"),
        ("draw edge([r1c1, 1, 1])", "cannot head"),
        ("draw wedge([r1c1, 0, 1])", "needs a corner"),
        ("draw split([r1c1, -1, 0], 3)", "heads right"),
        ("draw pointer(r1c1)", "a cell and a direction"),
        ("draw line([r1c1])", "two or more places"),
        ("draw shade(1..3)", "region of cells"),
    ],
)
def test_a_faulty_drawing_is_named_with_its_line(statement, message):
    with pytest.raises(InputError) as raised:
        show(loads(BOARD + statement))
    (fault,) = raised.value.diagnostics
    assert message in f"{fault.title} {fault.hint}" and fault.span.line == 3


def test_shading_follows_from_the_solution_and_hides_the_symbols():
    statements = f"draw shade({FILLED})\ndraw circle(r1c3, 2)"
    assert lines(statements)[1:4:2] == ["│ .   .  (2)│", "│ .   .   . │"]
    assert lines(statements, "xxoxoo")[1:4] == [
        "│███████ (2)│",
        "│███        │",
        "│███  ·   · │",
    ]
    assert lines(statements, "xo....")[1] == "│███  -  (2)│"


def test_a_loop_along_sides_waits_for_the_cells_on_both_sides():
    statements = f"draw lattice()\ndraw wall({FILLED})"
    assert lines(statements, "xxoxoo") == [
        "┌───────┐   ·",
        "│       │",
        "│   ┌───┘   ·",
        "│   │",
        "└───┘   ·   ·",
    ]
    edges = scene_of(loads(BOARD + statements), solution="xo....").marks("edge")
    assert {edge.points[0] for edge in edges} == {0.5, 0.5j, 1 + 0.5j}


def test_a_line_bends_and_goes_round_an_edge_that_wraps():
    assert lines("draw line([r1c1, r1c2, r2c2])")[1:4] == [
        "│ ╺━━━┓   . │",
        "│     ┃     │",
        "│ .   ╹   . │",
    ]
    wrapped = scene_of(loads("grid 1x4 wrap\nsymbols o, x\ndraw line([r1c4, r1c1])"))
    pieces = [mark.points for mark in wrapped.marks("line")]
    assert pieces == [(3.5 + 0.5j, 4 + 0.5j), (0.5j, 0.5 + 0.5j)]


def test_labels_may_read_cells_and_stand_outside():
    statements = "draw outside(row(1), runs(row(1), x))\ndraw outside(reverse(col(2)), [1, 12])"
    picture = lines(statements, "xoxooo")
    assert picture[1].startswith("1 1 │") and [line.strip() for line in picture[-2:]] == ["1", "12"]
    assert lines(statements)[1].startswith("│")


def test_an_outside_clue_stands_beyond_a_hole():
    (mark,) = scene_of(loads(BOARD + "holes r1c1\ndraw outside(col(1), 4)")).marks("outside")
    assert mark.points == (0.5 - 0.5j, 0.5 + 0.5j)


def test_a_rule_that_draws_is_not_guessed_at_but_its_neighbour_is():
    rules = (
        "rule A { draw star(r1c1)\nrequire r1c1 <= r1c2 }\nrule B { apply A\nrequire r2c1 <= r2c2 }"
    )
    (layer,) = scene_of(loads(f"{BOARD}{rules}\napply B")).layers
    assert [(mark.shape, mark.cells) for mark in layer.marks] == [("star", (0,)), ("order", (3, 4))]


def test_a_stored_library_with_no_draw_gives_the_same_picture():
    for name in ("sampler", "medley"):
        world = load(name)
        files = {k: re.sub(r"(?m)^  draw .*\n", "", v) for k, v in world._sources.files.items()}
        assert files != world._sources.files
        assert scene_of(restore(replace(world._sources, files=files))) == scene_of(world)


def test_every_mark_is_drawn_in_both_ways_and_its_label_stays_text():
    where = {"area": "row(1)", "cells": "row(2)", "places": "[r1c1, [r2c2, 1, 1]]", "place": "r1c2"}
    where |= {"side": "[r1c1, r2c1]", "heading": "[r2c3, 0, 1]", "bulb": "2", "label": '"<b>&$x$"'}
    calls = {mark: ", ".join(where[kind] for kind in kinds) for mark, kinds in MARKS.items()}
    calls |= {"wedge": "[r2c3, 1, 1]", "tag": f"r1c1, {where['label']}"}
    world = loads(BOARD + "\n".join(f"draw {mark}({calls[mark]})" for mark in calls))
    texts = [node.text for node in ElementTree.fromstring(svg(world)).findall(".//{*}text")]
    assert texts.count("<b>&$x$") == sum("label" in kinds for kinds in MARKS.values())
    listed = show(world).partition("Marks")[2]
    assert all(f" {shape}: r1c2" in listed for shape in ("lamp", "tent", "mine")) and "★" in show(
        world
    )


def test_a_puzzle_fits_the_axes_that_it_is_given():
    world = loads(BOARD + "rule A(c) { draw outside(row(1), [10, 20, 30]) }\napply A(r2c2)")
    sizes = []
    for inches in (2, 4):
        axes = Figure(figsize=(inches, inches)).add_axes((0, 0, 1, 1))
        draw_puzzle(axes, world, solution="xo....", cells=[0], clues=world.rules)
        frame = axes.get_window_extent()
        assert [text.get_text() for text in axes.texts] == ["x", "o", "30", "20", "10"]
        assert all(frame.contains(*text.get_window_extent().min) for text in axes.texts)
        sizes.append(axes.texts[0].get_fontsize())
    assert sizes[1] == pytest.approx(2 * sizes[0])
    (tinted,) = (patch for patch in axes.patches if patch.get_alpha())
    assert tinted.get_path().get_extents().bounds == (1, 1, 1, 1)
