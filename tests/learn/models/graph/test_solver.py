import json

import pytest
import torch

from gw.compiler import dig
from gw.learn import evaluate, open_run, predict, train
from gw.learn.models.graph.config import GraphConfig
from gw.learn.models.graph.factors import FactorGraph
from gw.learn.models.graph.network import Network, Problems, State
from gw.worlds import load, loads
from gw.worlds.datasets import build_dataset, dig_dataset

SETUPS = ["none", "description", "examples", "compiled"]
TINY = {"steps": 6, "batch": 8, "unroll": 2, "rounds": 1, "depth": 4, "validations": 2}

# Rules that the shipped checkpoint never met, on grids and alphabets that it never met.
NEW_WORLDS = {
    "sums": "grid 5x5\nsymbols 1..5\ndistinct rows + cols\n"
    "for r in 1..4 { require sum(rect(r, r, 2, 2)) == 10 + r }",
    "products": "grid 4x4\nsymbols 1..4\ndistinct rows + cols\n"
    "require r1c1 * r2c2 > r3c3 * r4c4 or max(row(1)) == r1c2",
    "pattern": "grid 6x6\nsymbols 1..6\ndistinct rows + cols\n"
    "forbid [a b c] rotated where a < b and b < c",
    "named": "grid 4x4\nsymbols red, green, blue\nforbid [x x] rotated",
}


@pytest.fixture(scope="module")
def sudokus():
    return [dug.puzzle for dug in dig(load("sudoku9"), 24, seed=0)]


@pytest.fixture(scope="module")
def sparse(family_file, tmp_path_factory):
    """Puzzles with so few clues that the base rules leave them open."""
    sizes = {"worlds": 12, "puzzles": 40, "test_worlds": 2, "test_puzzles": 8, "min_grids": 10}
    folder = tmp_path_factory.mktemp("sparse") / "data"
    return build_dataset(family_file, folder, minimal=True, jobs=1, **sizes)


def solved(puzzles, **settings):
    return [a.valid for a in predict("pretrained", "sudoku9", puzzles, settings=settings)]


@pytest.mark.parametrize("setup", SETUPS)
def test_each_setup_trains_by_default_and_names_its_model(gw, data, setup):
    sets = [text for key, value in TINY.items() for text in ("--set", f"{key}={value}")]
    result = gw("train", "--setup", setup, "--data", data.path, "-o", "run", "--json", *sets)
    summary = json.loads(result.stdout)
    assert summary["model"] == "graph"
    assert json.loads(gw("eval", "run", "--json").stdout)["levels"] == summary["levels"]
    assert "--preset paper" in result.stderr


@pytest.mark.parametrize("setup", ["examples", "compiled"])
def test_an_interrupted_run_resumes_to_the_same_weights(data, tmp_path, setup):
    def interrupt(done, total, note):
        if note.startswith("step 5"):
            raise KeyboardInterrupt

    whole = train(TINY, setup=setup, data=data, output=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(TINY, setup=setup, data=data, output=tmp_path / "cut", progress=interrupt)
    resumed = train(output=tmp_path / "cut", resume=True).weights()
    assert all(torch.equal(resumed[name], weight) for name, weight in whole.weights().items())


@pytest.mark.parametrize(
    ("setup", "steps"), [("description", 200), ("examples", 200), ("compiled", 60)]
)
def test_a_short_run_learns_to_use_what_it_is_told(sparse, tmp_path, setup, steps):
    settings = {"steps": steps, "batch": 128, "unroll": 6, "rounds": 4, "depth": 16, "lr": 0.04}
    run = train(
        settings, setup=setup, data=sparse, output=tmp_path / "run", validations=1, sample=False
    )
    level = run.scores.levels["L0"]
    assert level.exact_match > level.mismatched + 0.1


@pytest.mark.parametrize("setup", SETUPS)
def test_only_compiled_is_told_a_rule_that_was_added_for_digging(tmp_path, setup):
    (tmp_path / "pin.gw").write_text(
        "grid 1x4\nsymbols 1..9\nrule Pin { describe pin, _, _, _\n restrict r1c1 to [7] }"
    )
    world = load(str(tmp_path / "pin.gw"), rules=["Pin"])
    data = dig_dataset(world, tmp_path / "data", 20, blanks=1, seed=0, jobs=1)
    run = train(TINY, steps=0, setup=setup, data=data, output=tmp_path / "run")
    assert (run.scores.levels["L0"].exact_match == 1) == (setup == "compiled")


def test_the_number_of_examples_is_free_at_test_time(data, tmp_path):
    run = train(TINY, setup="examples", data=data, output=tmp_path / "run")
    assert evaluate(run, settings={"examples": 5}).levels.keys() == run.scores.levels.keys()


def test_the_shipped_checkpoint_is_small_and_never_met_a_cage_or_a_thermometer():
    run = open_run("pretrained")
    assert sum(path.stat().st_size for path in run.path.iterdir()) < 1_000_000
    assert run.family == load("medley")
    types = {tokens[0] for rule in run.family.pool.instances for tokens in rule.descriptions}
    assert "arrow" in types
    assert types.isdisjoint({"cage", "thermo"})


@pytest.mark.parametrize("name", NEW_WORLDS)
def test_the_shipped_checkpoint_follows_a_new_rule(name):
    world = loads(NEW_WORLDS[name])
    # With the two or three clues of a minimal puzzle, these sums often defeat it.
    dug = list(dig(world, 16, blanks=19 if name == "sums" else None, seed=0))
    answers = predict("pretrained", world, [one.puzzle for one in dug])
    assert sum(a.solution == one.solution for a, one in zip(answers, dug, strict=True)) >= 12


def test_more_depth_loses_no_puzzle_and_wins_some(sudokus):
    shallow, middle, deep = (solved(sudokus, depth=depth) for depth in (16, 64, 512))
    assert all(a <= b <= c for a, b, c in zip(shallow, middle, deep, strict=True))
    assert sum(shallow) < sum(middle) < sum(deep)


def test_a_solved_puzzle_stays_solved_without_halting(sudokus):
    assert solved(sudokus[:6], depth=256, halting=False) == solved(sudokus[:6], depth=256)


def test_chains_win_puzzles_and_no_answer_depends_on_its_batch():
    world = load("medley", rules=["Kings"])
    puzzles = [dug.puzzle for dug in dig(world, 12, seed=0)]

    def answers(puzzles, **settings):
        return predict("pretrained", world, puzzles, settings={"depth": 128, **settings})

    forked, single = answers(puzzles), answers(puzzles, chains=1)
    assert sum(a.valid for a in forked) > sum(a.valid for a in single)
    late = [(p, a) for p, a in zip(puzzles, forked, strict=True) if a.valid and a.depth > 64]
    puzzle, answer = min(late, key=lambda pair: pair[1].depth)
    assert answers([puzzle]) == [answer]


def test_it_gives_up_early_where_the_givens_leave_a_cell_no_symbol():
    impossible = "12345678." + "........9" + "." * 63
    for pacing, depth in [(True, 32), (False, 60)]:
        settings = {"depth": 60, "pacing": pacing}
        assert predict("pretrained", "sudoku9", impossible, settings=settings)[0].depth == depth


def test_an_untrained_network_already_doubts_a_clash_more_than_a_solution():
    world = load("sudoku4")
    right = torch.tensor(next(dig(world, seed=0)).solution.cells)
    clashing = right.clone()
    clashing[0] = right[1]
    torch.manual_seed(0)
    config = GraphConfig.model_construct(wariness=3.0)
    graph = FactorGraph(world.board, world.constraints, torch.device("cpu"), True)
    problems = Problems.of(graph, torch.stack([right, clashing]), None)
    state = State.start(config.width, problems, torch.zeros_like(problems.mask))
    sure, doubtful = Network(config)(problems, state)[1].doubt
    assert sure < -5 < 0 < doubtful


def test_restarts_try_other_paths(sudokus):
    assert sum(solved(sudokus, depth=24, restarts=4)) > sum(solved(sudokus, depth=24))


def test_an_answer_keeps_the_givens_even_when_they_clash():
    world = loads("grid 2x2\nsymbols 1..2\ndistinct rows\nrestrict r1c1 to [2]")
    [answer] = predict("pretrained", world, "11..", settings={"depth": 8})
    assert answer.solution.cells[:2] == (0, 0)
    assert not answer.valid


@pytest.mark.parametrize("text", ["grid 1x1\nsymbols 1..1", "grid 2x3\nsymbols 0..4"])
def test_a_world_without_rules_is_answered(text):
    world = loads(text)
    [answer] = predict("pretrained", world, "." * world.board.size, settings={"depth": 2})
    assert answer.valid


def test_the_shipped_run_is_called_by_its_name_and_takes_a_negative_first_symbol(gw, tmp_path):
    (tmp_path / "signs.gw").write_text("grid 1x2\nsymbols -1, 1\nrequire sum(cells) == 0")
    result = gw("predict", "pretrained", "signs.gw", "-1 .", "--depth", "8")
    assert result.stdout.split()[:2] == ["-1", "1"]
    assert result.stderr.startswith("pretrained: graph model")
    assert "--restarts" not in result.stderr
    assert "--restarts" in gw("predict", "pretrained", "sudoku9", "." * 81, "--depth", "1").stderr
    clashing = gw("predict", "pretrained", "sudoku4", "11" + "." * 14, "--depth", "1").stderr
    assert "the givens break Latin" in clashing and "--restarts" not in clashing
    assert "the dataset of pretrained" in gw("eval", "pretrained", status=2).stderr
