"""What a report shows of a puzzle solver, and in what words. A new measure is one entry here."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Metric:
    """A share that a level's scores hold as `field`. It gets a table wherever a run has it."""

    field: str
    title: str
    note: str
    needs_telling: bool = False  # It says nothing of a model that is told nothing.


@dataclass(frozen=True, slots=True)
class Baseline:
    """A way to answer without learning. It gets a row in the table and a line in the figure."""

    title: str
    meaning: str = ""


EXACT_MATCH = Metric("exact_match", "Exact match, %", "The share of puzzles with every cell right.")
BOTH_TWINS = Metric(
    "both_twins",
    "Both twins, %",
    "The share of pairs with both right. Twins have the same givens in two worlds, and different "
    "solutions, so a model that is told nothing scores 0.",
)
BY_SUPPORT = Metric(
    "support",
    "L3 by the support for the held-out rule, %",
    "Exact match. A rule is supported if each pair of its tokens occurs in some trained rule.",
)
FURTHER_METRICS = (
    Metric(
        "mismatched",
        "Exact match when told another world's rules, %",
        "A model that uses what it is told scores lower here.",
        needs_telling=True,
    ),
    Metric(
        "mismatched_twins",
        "Both twins when told another world's rules, %",
        "A model that uses what it is told scores lower here.",
        needs_telling=True,
    ),
    Metric(
        "checked_match",
        "Exact match with checked restarts, %",
        "The model tried again while the evaluator rejected its answer.",
    ),
    Metric(
        "searched_match",
        "Exact match of a search under what the model read, %",
        "An exact search stands in for the network, so this measures the reading alone.",
    ),
)
BASELINES = {
    "guess": Baseline(
        "floor: a guess",
        "A guess obeys the base rules, or none if they are all the rules.",
    ),
    "blind": Baseline(
        "floor: blind solver", "The blind solver picks a completion that obeys most pool rules."
    ),
    "trained_rules": Baseline(
        "floor: trained rules only",
        "Trained rules only is a guess under a world's rules, without the held-out one.",
    ),
    "singles": Baseline(
        "baseline: singles", "Singles fills in only what the true rules force at once."
    ),
    "inferred": Baseline(
        "ceiling: inferred from 2",
        "Inferred from n is a solver under the pool's rules that n examples obey. It knows the "
        "pool, so it shows about the most that examples allow.",
    ),
    "inferred_8": Baseline("ceiling: inferred from 8"),
    "induced": Baseline(
        "baseline: induced from 8",
        "Induced is a solver under the rules that gw induce finds in 8 examples, with no pool "
        "and no training. The audit scores it on a few worlds of each level, so it is rough.",
    ),
}
LEVELS = {"L0": "new puzzle", "L1": "new combination", "L2": "new pair", "L3": "new rule"}
SETUPS = {
    "none": "told nothing",
    "description": "rules as tokens",
    "examples": "solved grids",
    "compiled": "rules as constraints",
}


def baseline(name: str) -> Baseline:
    return BASELINES.get(name, Baseline(f"baseline: {name}"))
