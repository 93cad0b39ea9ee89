from gw.worlds.drawing import show, svg
from gw.worlds.loading import loads

FIVE = "grid 5x5\nsymbols 1..5\n"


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


def test_signs_that_share_a_side_are_all_shown():
    picture = show(
        loads(
            "grid 2x2\nsymbols 1..9\nuse variants\n"
            "apply PairSum(10, r1c1, r1c2), LessThan(r1c1, r1c2), PairSum(5, r1c1, r2c1)"
        )
    ).splitlines()
    assert picture[1:3] == ["│ .aX .a│", "│ V     │"]
    assert picture[-2:] == ["LessThan", "  a <: r1c1 r1c2"]


def test_outside_clues_of_several_rules_are_listed():
    picture = show(loads(FIVE + "use outside\napply Skyscraper(2, row(1)), XSum(3, row(2))"))
    assert picture.startswith("┌") and "XSum(3)\n  b 3: r2c1 r2c2" in picture


def test_gaps_between_boxes_are_left_out_but_walls_are_not():
    twins = "grid 6x6\nsymbols 1..4\nholes rect(1, 5, 2, 2) + rect(5, 1, 2, 2)\n"
    world = loads(twins + "distinct boxes(2, 2)")
    assert show(world).splitlines()[:2] == ["┌───────┬───────┐", "│ .   . │ .   . │"]
    assert "#555555" not in svg(world)
    for walls in (twins, twins + "distinct boxes(2, 2)\ndraw text(r1c5, 3)"):
        assert "#" in show(loads(walls)) and "#555555" in svg(loads(walls))
