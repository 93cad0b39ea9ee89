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
    lists_completions: bool = False  # Then it is a lower bound wherever the list was cut short.


EXACT_MATCH = Metric("exact_match", "Exact match, %", "The share of puzzles with every cell right.")
FURTHER_METRICS = (
    Metric(
        "mismatched",
        "Exact match when told another world's rules, %",
        "A model that uses what it is told scores lower here.",
        needs_telling=True,
    ),
    Metric(
        "checked_match",
        "Exact match with checked restarts, %",
        "The model tried again while the evaluator rejected its answer.",
    ),
)
BASELINES = {
    "guess": Baseline("floor: a guess", "A guess picks any completion under the base rules.", True),
    "singles": Baseline(
        "baseline: singles", "Singles fills in only what the true rules force at once."
    ),
    "inferred": Baseline(
        "baseline: inferred rules",
        "Inferred rules are the pool's rules that two examples obey, given to a solver.",
        True,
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
