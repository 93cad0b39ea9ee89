"""Generated puzzles, each checked from its text alone."""

import json
from dataclasses import replace
from itertools import combinations

import pytest

from gw.compiler import rate
from gw.compiler.digging.symmetry import images_of
from gw.compiler.grid import BLANK
from gw.compiler.queries.solving import solve
from gw.compiler.support.jobs import JobError, OutOfTime
from gw.dsl.diagnostics import InputError
from gw.worlds.exchange import export_puzzle, import_puzzle
from gw.worlds.generating import generate
from gw.worlds.library import file_names
from gw.worlds.loading import load, loads
from gw.worlds.wording.headings import for_people

GENRES = [n[7:-3] for n in file_names() if n.startswith("genres/") and n.endswith(".gw")]
DUG = {
    "futoshiki",
    "skyscrapers",
    "slitherlink",
    "masyu",
    "kurodoko",
    "minesweeper",
    "akari",
    "maze",
}
LATIN = "grid 4x4\nsymbols 1..4\nuse variants\napply Latin\n"


def genre(name, size=4, **let):
    return load(f"genres/{name}", let={"size": size, **let})


def one(world, **options):
    return next(generate(world, **{"seed": 0, **options}))


def assert_unique(puzzle):
    answer = solve(puzzle.world, engine="sat")
    assert (answer.status, answer.solutions[0]) == ("unique", puzzle.solution), puzzle.text
    assert not puzzle.world.warnings


def without_each(puzzle, clues=True):
    world, givens = puzzle.world, puzzle.givens
    for clue in world.base[len(world.base) - len(puzzle.clues) :] if clues else ():
        yield replace(world, base=tuple(rule for rule in world.base if rule is not clue))
    for cell, held in enumerate(givens.cells):
        if held != BLANK and cell not in givens.board.holes:
            cells = (*givens.cells[:cell], BLANK, *givens.cells[cell + 1 :])
            yield replace(world, givens=replace(givens, cells=cells))


def test_there_are_eighteen_generators():
    assert len(GENRES) == 18


@pytest.mark.parametrize("name", GENRES)
def test_a_bundled_generator_gives_unique_minimal_puzzles(name):
    first, second = generate(genre(name), 2, seed=0)
    assert_unique(first)
    assert_unique(second)
    for smaller in without_each(second, name in DUG):
        assert solve(smaller, engine="sat").status == "multiple"
    assert (second.link is None) == (name == "maze")
    if second.link:
        linked = solve(import_puzzle(second.link).world, engine="sat")
        assert (linked.status, linked.solutions[0].cells) == ("unique", second.solution.cells)
    # What a solver learnt from one puzzle does not change the next.
    assert one(genre(name), n=range(1, 2)) == second


@pytest.mark.parametrize(
    ("name", "engine"),
    [("kenken", "kernel"), ("futoshiki", "kernel"), ("akari", "kernel"), ("kurodoko", "cpsat")],
)
def test_every_engine_gives_the_same_puzzle(name, engine):
    world = genre(name, 3 if engine == "cpsat" else 5)
    assert one(world, engine=engine) == one(world, engine="sat") == one(world)


def test_the_order_of_clues_tells_nothing_of_the_solution():
    for puzzle in generate(genre("nurikabe", 5), 4, seed=0):
        whole, *islands = puzzle.world.rules
        assert [island.cells[0] for island in islands] == [*whole.cells] == sorted(whole.cells)


def test_the_numbers_of_a_hitori_follow_no_cyclic_square():
    """In one of prime side, two rows never swap two numbers: `a b` above `b a`."""

    def has_a_swap(puzzle):
        [numbers] = puzzle.world.rules[0].arguments.values()
        white = [
            {
                number: col
                for col, number in enumerate(row)
                if not puzzle.solution.cells[7 * at + col]
            }
            for at, row in enumerate(numbers)
        ]
        return any(
            (one[a], one[b]) == (other.get(b), other.get(a))
            for one, other in combinations(white, 2)
            for a, b in combinations(one, 2)
        )

    assert sum(map(has_a_swap, generate(genre("hitori", 7), 6, seed=0))) >= 4


def test_a_kropki_puts_either_dot_between_1_and_2():
    kinds = {
        rule.kind
        for puzzle in generate(genre("kropki"), 3, seed=0)
        for rule in puzzle.world.rules
        if sorted(puzzle.solution.cells[cell] for cell in rule.cells) == [0, 1]
    }
    assert kinds == {"Ratio", "Difference"}


def test_a_link_keeps_a_genres_cages_and_their_signs():
    puzzle = one(genre("kenken"), seed=3)
    fields = json.loads(export_puzzle(puzzle.world, format="fpuzzles-json"))
    assert len(fields["cage"]) == len(puzzle.clues) and not {"xv", "ratio"} & fields.keys()
    assert all(c["value"][-1] in "+−×÷" for c in fields["cage"] if len(c["cells"]) > 1)


def test_jobs_do_not_change_the_puzzles():
    world = genre("futoshiki", 3)
    assert list(generate(world, 6, seed=1, jobs=2)) == list(generate(world, 6, seed=1))


@pytest.mark.parametrize(
    ("name", "symmetry"),
    [
        ("kenken", "rotate180"),
        ("slitherlink", "rotate90"),
        ("akari", "mirror"),
        ("futoshiki", "full"),
    ],
)
def test_the_clues_have_the_symmetry(name, symmetry):
    puzzle = one(genre(name, 5), symmetry=symmetry)
    assert_unique(puzzle)
    places = {frozenset(rule.cells) for rule in puzzle.world.rules if rule.cells}
    shown = {cell for cell, held in enumerate(puzzle.givens.cells) if held != BLANK}
    assert places
    for image in images_of(5, 5, symmetry):
        assert {frozenset(image[cell] for cell in cells) for cells in places} == places
        assert {image[cell] for cell in shown} == shown


@pytest.mark.parametrize("symmetry", ["mirror", "rotate180"])
def test_a_clue_on_a_line_is_the_image_of_one_on_its_reverse(symmetry):
    world = loads(
        "grid 3x3\nsymbols 0..1\nrule Holds(n, line) { require sum(line) == n }\n"
        "clues { for line in rows + cols { Holds(?, line) } }"
    )
    assert len(one(world, symmetry=symmetry, all_clues=True).clues) == 6


def test_a_symmetry_with_nothing_to_arrange_is_refused():
    with pytest.raises(InputError, match="nothing that a symmetry"):
        generate(genre("nonogram"), symmetry="mirror")


def test_all_clues_keeps_them_and_digs_the_givens():
    puzzle = one(genre("futoshiki"), all_clues=True)
    assert len(puzzle.clues) == 24
    assert all(solve(w).status == "multiple" for w in without_each(puzzle, clues=False))


@pytest.mark.parametrize("word", ["easy", "hard"])
def test_a_difficulty_is_what_rating_the_text_gives(word):
    puzzle = one(genre("slitherlink"), difficulty=word)
    rating = rate(puzzle.world)
    assert (rating.word, rating.difficulty) == (word, puzzle.difficulty)


def test_a_difficulty_out_of_reach_is_an_error():
    with pytest.raises(JobError, match="no fiendish puzzle in 40 tries: they were easy"):
        one(genre("futoshiki", 2), difficulty="fiendish")


def test_a_draft_keeps_its_cages_and_the_rest_is_cut(tmp_path):
    draft = tmp_path / "draft.gw"
    draft.write_text("grid 4x4\nuse genres/kenken\napply KenKen\napply Plus(9, [r1c1, r1c2, r1c3])")
    puzzle = one(load("genres/kenken", let={"size": 4}, use=[draft]), draft=True)
    assert_unique(puzzle)
    assert "Plus(9, [r1c1, r1c2, r1c3])" in puzzle.text and puzzle.text.count("apply KenKen") == 1
    assert puzzle.is_fewest is False
    assert sorted(cell for rule in puzzle.world.rules for cell in rule.cells) == list(range(16))


def test_a_draft_leaves_the_whole_puzzles_rule_to_the_generator(tmp_path):
    draft = tmp_path / "draft.gw"
    draft.write_text("grid 4x4\nuse genres/nurikabe\napply Island(3, r1c1)")
    puzzle = one(load("genres/nurikabe", let={"size": 4}, use=[draft]), draft=True)
    assert_unique(puzzle)
    assert puzzle.link
    draft.write_text(draft.read_text() + ", Nurikabe([r1c1])")
    with pytest.raises(InputError, match="applies `Nurikabe` itself"):
        generate(load("genres/nurikabe", let={"size": 4}, use=[draft]), draft=True)


def test_a_draft_that_is_unique_gets_nothing():
    done = one(genre("futoshiki"))
    world = loads(done.text + "clues { given cells }")
    assert one(world, draft=True, seed=5).givens == done.givens


def least_addition(world, offered):
    """By trying every set of the clues that each solution offers."""
    grids = [grid.cells for grid in solve(world, limit=1000).solutions]
    for size in range(9):
        for grid in grids:
            for tests in combinations(offered(grid), size):
                if sum(all(test(other) for test in tests) for other in grids) == 1:
                    return size


@pytest.mark.parametrize("draft", ["1234" + "." * 12, "1....2....3.....", "12..2..........."])
@pytest.mark.parametrize("has_signs", [False, True])
def test_a_draft_gets_the_fewest_clues(draft, has_signs, monkeypatch):
    def offered(grid):
        if not has_signs:
            return [lambda g, c=c: g[c] == grid[c] for c in range(16)]
        pairs = (
            (a, b) for a in range(16) for b in (a + 1, a + 4) if b < 16 and (b % 4 or b - a > 1)
        )
        return [lambda g, a=a, b=b: (g[a] < g[b]) == (grid[a] < grid[b]) for a, b in pairs]

    signs = "clues { for a in cells, b in adjacent(a) { LessThan(a, b) } }"
    world = loads(f'{LATIN}given "{draft}"\n{signs * has_signs}')
    monkeypatch.setattr("gw.compiler.generating.setter._DIGS_OF_A_DRAFT", 1)
    least = least_addition(world, offered)
    for puzzle in generate(world, 3, draft=True, seed=0):
        assert_unique(puzzle)
        assert puzzle.is_fewest
        assert len(puzzle.clues) + puzzle.givens.clues == world.givens.clues + least


@pytest.mark.parametrize("limit", ["setter.MOST_SOLUTIONS", "fewest._MOST_STEPS"])
def test_a_search_that_stops_proves_nothing(limit, monkeypatch):
    monkeypatch.setattr(f"gw.compiler.generating.{limit}", 5)
    puzzle = one(loads(LATIN), draft="1234" + "." * 12)
    assert_unique(puzzle)
    assert puzzle.is_fewest is False


def test_a_draft_may_be_against_the_generators_taste():
    world = loads(LATIN + "solution { require r1c1 == 1 }")
    assert one(world).solution.cells[0] == 0
    assert one(world, draft="2...............").givens.cells[0] == 1


def test_a_drafts_holes_are_not_givens_under_another_layout():
    assert one(genre("akari"), draft=True).givens.clues == 0


def test_a_chosen_solution_is_every_puzzles():
    for puzzle in generate(genre("killer"), 2, solution="1234 3412 2143 4321", seed=0):
        assert puzzle.solution.line() == "1234341221434321"
        assert_unique(puzzle)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("kenken", {"solution": "1234 1234 2143 4321"}, "breaks `KenKen`"),
        ("kenken", {"solution": "1234 3412 2143 432."}, "a blank at r4c4"),
        ("kenken", {"solution": "1234 3412 2143 4321", "draft": "2" + "." * 15}, "differ at r1c1"),
        ("jigsaw", {"solution": "1234 3412 2143 4321"}, "needs its layout"),
        ("kenken", {"minimal": True, "all_clues": True}, "exclude each other"),
    ],
)
def test_bad_requests_are_refused_at_once(name, options, message):
    with pytest.raises(InputError, match=message):
        generate(genre(name), **options)


def test_clues_that_never_suffice_are_an_error():
    with pytest.raises(JobError, match="no solution was the only one"):
        one(loads("grid 1x2\nsymbols 1..2\nuse marks\nclues { Odd(r1c1) }"))
    with pytest.raises(JobError, match="another differs: r1c1 r1c2 r2c1 r2c2$"):
        one(genre("nonogram", 2), solution="black white white black")
    with pytest.raises(JobError, match="has no grids"):
        one(loads(LATIN + "solution { require r1c1 == r1c2 }"))
    with pytest.raises(OutOfTime):
        one(genre("masyu"), timeout=0)


def test_the_text_needs_no_file_of_the_users(tmp_path):
    (tmp_path / "own.rule").write_text(
        "let step = 1\nlet unused = 2\n## Just above.\nrule Next(a, b) {\n"
        "  require a + step == b\n}\nrule Idle { require r1c1 == 1 }"
    )
    (tmp_path / "own.gw").write_text(
        'let n = 9\ngrid n by n wrap cols\nsymbols 1..n\nuse "own.rule"\ndistinct rows + cols\n'
        "clues { given cells }\nclues { for a, b in moves(0, 1) + moves(1, 0) { Next(a, b) } }"
    )
    puzzle = one(load(tmp_path / "own.gw", let={"n": 4}))
    (tmp_path / "own.rule").unlink()
    assert_unique(puzzle)
    assert puzzle.world.board.wrap_cols and puzzle.world.rules[-1].meaning == "Just above."
    assert "Idle" not in puzzle.text and "unused" not in puzzle.text


def test_a_text_that_says_less_than_was_proved_is_refused(tmp_path):
    (tmp_path / "own.rule").write_text("rule Varied { forbid [a a] }")
    (tmp_path / "own.gw").write_text(
        'grid 1x4\nsymbols 1..2\nlet a = 1\nuse "own.rule"\napply Varied\n'
        "solution { require r1c2 == a }"
    )
    with pytest.raises(InputError, match="`Varied` changes its meaning"):
        one(load(tmp_path / "own.gw"))


def test_a_draft_against_the_taste_keeps_the_genres_rules():
    rules = ["Island(1, r1c1)", "Island(1, r1c3)", "Island(1, r3c1)"]
    puzzle = one(load("genres/nurikabe", let={"size": 4}, rules=rules), draft=True)
    assert_unique(puzzle)
    assert puzzle.link


def test_a_chosen_solution_obeys_a_rule_that_comes_as_a_clue():
    chequered = " ".join(["white", "black"] * 4 + ["white"])
    with pytest.raises(InputError, match="the solution breaks `Nurikabe`"):
        one(genre("nurikabe", 3), solution=chequered)


def test_the_rules_in_words_leave_out_no_added_rule():
    def words(*rules):
        world = load("genres/futoshiki", let={"size": 4}, use=["variants"], rules=rules)
        return " ".join(for_people([one(world).world]))

    assert words("LessThan(r1c1, r1c2)", "Latin") == words()
    assert "odd" in words("Odd(r1c1)")
    assert "odd" in " ".join(for_people([loads(f"# Rules: Latin.\n{LATIN}", rules=["Odd(r1c1)"])]))
