"""Links to puzz.link, in and out. The bodies here follow the encodings, and are no real puzzles."""

import json
from pathlib import Path

import pytest
from pencil import is_published, records

from gw.compiler.queries.solving import solve
from gw.dsl.diagnostics import InputError
from gw.worlds.exchange import export_puzzle, import_puzzle
from gw.worlds.exchange.puzzlink import reader, writer
from gw.worlds.exchange.puzzlink.genres import GENRES
from gw.worlds.loading import load, loads

SITE = "https://puzz.link/p?"
EXAMPLES = Path(__file__).parents[4] / "examples" / "genres"
PLAIN = "nurikabe/3/2/2j1"


def error(call, *arguments):
    with pytest.raises(InputError) as raised:
        call(*arguments)
    return raised.value.diagnostics[0].title


@pytest.mark.parametrize(
    ("link", "wanted"),
    [
        (PLAIN, ["grid 2x3", "clues = [r1c1, r2c3]", "Island(2, r1c1)", "Island(1, r2c3)"]),
        ("nurikabe/20/15/.-10+100" + "z" * 14 + "w", ["Island(16, r1c2)", "Island(256, r1c3)"]),
        ("kurodoko/2/1/.2", ["Unshaded(r1c1)", "Sees(2, r1c2)"]),
        ("akari/4/2/6.gag", ["  #.#.\n  #...\n", "Bulbs(1, r1c1)", "Bulbs(0, r2c1)"]),
        ("slither/2/1/ge", ["Sides(4, r1c2)"]),
        ("mashu/2/2/b9", ["WhitePearl(r1c1)", "BlackPearl(r2c1)", "WhitePearl(r2c2)"]),
        ("hitori/3/1/z-10.", ["[35, 36, 0]"]),
        ("tapa/3/2/0.9a8h", ["([], r1c1)", "([-1], r1c2)", "([1, 1, 1, 1], ", "([1, 2], "]),
        ("tapa/2/1/a1b5", ["([-1, 1], r1c1)", "([-1, 1, 1], r1c2)"]),
        ("yajilin/4/1/4110b", ['Points(1, "right", r1c1)', 'Points(0, "up", r1c2)']),
        ("firefly/2/1/9103.", ["Turns(16, right, r1c1)", "Sends(left, r1c2)"]),
        ("sashigane/3/2/3.gjl", ["BendOf(3, r1c1)", "Bend(r1c2)", "End(up, ", "End(right, r2c1)"]),
        ("heyawake/3/2/o02", ["  AAA\n  AAA\n", "[[r1c1, r1c2], [r1c2, r1c3]]", "Shaded(2, "]),
        ("country/2/2/o0g2", ["  AB\n  AB\n", "Visits(2, rooms[2])"]),
        ("nurimaze/2/2/oo1342", ["start = r1c1", "goal = r2c2", "OnRoute(r1c2)", "OffRoute(r2c1)"]),
        ("starbattle/2/2/3/0o", ["stars = 3", "  AA\n  BB\n"]),
        ("nonogram/4/1/1g1112", ["([1], col(1))", "([], col(2))", "([2, 1], row(1))"]),
        ("tents/3/2/1h0gj3", ["Pitched(1, col(1))", "Pitched(0, row(1))", "trees = [r1c3]"]),
        ("kakuro/2/2/3Amh-", ["grid 3x3", "Down(3, r2c2)", "Across(20, r2c2)", "Down(17, r1c3)"]),
        ("sudoku/6/6/6zu", ["grid 6x6", "  6 . . . . .\n"]),
    ],
)
def test_a_body_is_read_and_written_again(link, wanted):
    imported = import_puzzle(SITE + link)
    assert [part for part in wanted if part not in imported.text] == []
    assert writer.write(imported.world, imported.world.givens) == SITE + link


@pytest.mark.parametrize(
    "link",
    [
        f"http://pzv.jp/p.html?{PLAIN}",
        f"https://pzplus.tck.mn/p?{PLAIN}/",
        f"pzplus.tck.mn/p.html?{PLAIN}.0",
        f"HTTPS://PUZZ.LINK/p?{PLAIN}%22",
        f"{SITE}{PLAIN}&id=7",
        f"{SITE}type=editor&{PLAIN}#top",
        f" {SITE}nurikabe_edit/3/2/2j\r\n1\n",
        SITE + PLAIN.replace("/", "%2F") + "=",
        f"My puzzle\n\n{SITE}{PLAIN}\n",
        PLAIN,
    ],
)
def test_the_forms_of_one_link_give_one_world(link):
    assert import_puzzle(link).text == reader.read(SITE + PLAIN)


@pytest.mark.parametrize("link", ["akari/3/2/.j", "shakashaka/3/2/.j/"])
def test_a_link_that_lost_a_last_wall_opens_as_on_the_site_and_says_so(link):
    short, whole = import_puzzle(SITE + link), import_puzzle(SITE + link.replace("j", "k"))
    assert short.world.board == whole.world.board and whole.warnings == ()
    assert "before r2c3" in short.warnings[0].title


@pytest.mark.parametrize("after", [" nice one", "\n\nby Someone", "\n" + SITE + "slither/2/1/ge"])
def test_words_after_a_whole_link_are_left_out_with_a_warning(after):
    link = SITE + "nurikabe/3/2/2j1"
    imported = import_puzzle(link + after)
    assert imported.text == import_puzzle(link).text
    assert "follows the link" in imported.warnings[0].title


def test_other_names_and_idle_flags():
    assert reader.read(SITE + "yajirin_play/b/2/2/d") == reader.read(SITE + "yajilin/2/2/d")
    assert reader.read(SITE + "lightup/1/2/h") == reader.read(SITE + "akari/1/2/h")


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("fillomino/2/2/j", "genre `fillomino`"),
        ("mashu/f/2/2/00", "flag `f`"),
        ("yajilin/ob/2/2/d", "flag `o`"),
        ("country/e/2/2/00g", "flag `e`"),
        ("slither/v:/2/2/j", "`v:`"),
        ("nurikabe/99999/99999/g", "past the limit"),
        (f"nurikabe/{'9' * 5000}/2/g", "past the limit"),
        ("nurikabe/0/2/g", "a width and a height"),
        ("nurikabe/3", "a width and a height"),
        ("nurikabe/3/2/", "ends before"),
        ("nurikabe/3/2/2j11", "more than its grid"),
        ("nurikabe/3/2/2j1.3", "more than its grid"),
        ("nurikabe/3/2/2z", "more than its grid"),
        ("slither/3/2/2z", "more than its grid"),
        ("norinori/2/2/10", "more than its grid"),
        ("nurikabe/3/2/2!j1", "'!' cannot be character 2"),
        ("nurimaze/2/2/oo17", "one goal"),
        ("sudoku/4/4/5u", "no digit 5"),
        ("sudoku/5/5/zk", "a side among"),
        ("yajilin/2/2/01c", "r1c1"),
        ("akari/3/2/1i", "ends before"),
        ("slither/3/2/1j", "ends before"),
    ],
)
def test_what_cannot_be_read_is_refused(link, message):
    assert message in error(import_puzzle, SITE + link)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.gw")), ids=lambda path: path.stem)
def test_an_example_is_unique_and_survives_its_link_but_no_shorter_one(path):
    world = load(path)
    answer = solve(world, engine="sat")
    assert (answer.status, world.warnings) == ("unique", ())
    if path.stem not in [genre.library for genre in GENRES]:
        assert "link" in error(writer.write, world, None)
        return
    link = writer.write(world, world.givens)
    assert solve(import_puzzle(link).world, engine="sat").solutions == answer.solutions
    for end in range(link.rindex("/"), len(link)):
        if path.stem not in ("akari", "shakashaka") or end < len(link) - 1:
            assert "damaged" in error(reader.read, link[:end])


@pytest.mark.parametrize(
    ("genre", "rest", "message"),
    [
        ("kurodoko", "apply Kurodoko\nrequire r1c1 == black", "say `require r1c1 == black`"),
        ("kurodoko", "apply Kurodoko, Shaded(1, row(1))", "say `Shaded"),
        ("kurodoko", "apply Kurodoko, Sees(2, r1c1), Sees(3, r1c1)", "say `Sees"),
        ("kurodoko", "apply Kurodoko\nholes r1c1", "hold this grid"),
        ("kurodoko", 'apply Kurodoko\ngiven "black . . ."', "no givens"),
        ("shading", "rule Kurodoko { apply Apart(white) }\napply Kurodoko", "no genre"),
        ("nurikabe", "apply Nurikabe([r1c1]), Island(1, r2c2)", "these `clues`"),
        ("norinori", "apply Norinori([diagonal, antidiagonal])", "these `rooms`"),
        ("norinori", "apply Norinori([row(1)])", "these `rooms`"),
        ("nonogram", "apply Nonogram, Blocks([1], row(1))", "do without `Blocks"),
        ("kakuro", "apply Kakuro", "top row"),
    ],
)
def test_a_world_that_a_link_would_change_is_refused(genre, rest, message):
    world = loads(f"grid 2x2\nuse genres/{genre}\n{rest}")
    assert message in error(writer.write, world, world.givens)


def test_any_plain_sudoku_has_a_link():
    link = export_puzzle(load("sudoku4"), "1.....2..3.....4", format="puzzlink")
    assert link == SITE + "sudoku/4/4/1k2h3k4"
    assert "cannot say" in error(writer.write, load("windoku"), None)


def test_the_commands(gw):
    gw("import", SITE + "nurikabe/3/3/3m1", "-o", "p.gw")
    status = json.loads(gw("solve", "p.gw", "--json").stdout)["status"]
    assert status == solve(load("p.gw")).status
    assert gw("export", "p.gw", "--format", "puzzlink").stdout == SITE + "nurikabe/3/3/3m1\n"
    assert "`dbchoco`" in gw("import", SITE + "dbchoco/2/2/0j", status=2).stderr
    assert "use genres/tapa" in gw("solve", "genres/tapa", status=2).stderr


def test_published_puzzles_are_unique_with_their_solutions(cases):
    for record in (record for record in records(cases) if record["genre"] != "dbchoco"):
        world = import_puzzle(record["url"]).world
        answer = solve(world)
        assert answer.status == "unique", record["url"]
        assert is_published(record, answer.solution), record["url"]
