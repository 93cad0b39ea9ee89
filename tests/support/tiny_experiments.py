"""Experiments that run within a test."""

import csv
import io
import json

FAMILY = """
grid 5x5
symbols 1..5
distinct rows
distinct cols
rule Holds(r, s) { describe holds, _, r, s
  restrict cell(r, r) to [s, s + 1] }
pool 1..2 { for r in 1..5, s in [1, 3] { Holds(r, s) } }
"""
SLOTS = """
let.p = 3
seeds = [0, 1]

[settings]
initializer = "sinkhorn_cyclic"
steps = 2
batch = 4
eval_examples = 2
validations = 1
"""
PUZZLES = """
family = "small.gw"
splits = "mixed"
setups = "none"
dataset = { worlds = 4, puzzles = 4, test_worlds = 1, blanks = [4, 6] }
settings = { model = "recurrent", steps = 1, batch = 2, width = 4, depth = 1, validations = 1 }
"""


def write_experiment(folder, text):
    if not (folder / "small.gw").exists():
        (folder / "small.gw").write_text(FAMILY)
    (folder / "mine.toml").write_text(text)
    return folder / "mine.toml"


def statuses(result):
    return {row["name"]: row["status"] for row in map(json.loads, result.stdout.splitlines())}


def figures(made, **wanted):
    rows = csv.DictReader(io.StringIO(made.render("csv")))
    return {row["source"]: row for row in reversed([*rows]) if wanted.items() <= row.items()}
