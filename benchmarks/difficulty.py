"""How well `gw rate` ranks Sudokus that people or another program have rated.

    python benchmarks/difficulty.py human-times.csv explainer.csv

Each file has the columns `puzzle` and `value`. The formula was chosen on rows 1, 3, 5 and so on of
each file, so the other rows are a fair test. Times include the proof of a single solution.
"""

import argparse
import csv
import time
from pathlib import Path
from statistics import median

from scipy.stats import spearmanr

from gw.compiler.deduction.rating import WORDS
from gw.compiler.queries.rating import posed, rate_all
from gw.compiler.support.jobs import NEVER
from gw.worlds import load


def report(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    world, values = load("sudoku9"), [float(row["value"]) for row in rows]
    puzzles = [posed(world, row["puzzle"]) for row in rows]
    ratings, times, last = [], [], time.process_time()
    for rating in rate_all(world, puzzles, "sat", NEVER):
        ratings.append(rating)
        times.append(1000 * (time.process_time() - last))
        last = time.process_time()
    print(f"{path.name}: {len(rows)} puzzles, {sum(times) / len(times):.1f} CPU ms each")
    measures = {
        "difficulty": [rating.difficulty for rating in ratings],
        "blanks": [-puzzle.clues for puzzle in puzzles],
    }
    for name, measure in measures.items():
        chosen, other = (spearmanr(measure[half::2], values[half::2])[0] for half in (0, 1))
        print(f"  Spearman of {name}: {chosen:.3f} where chosen, {other:.3f} on the other half")
    for word in WORDS:
        if own := [v for v, rating in zip(values, ratings, strict=True) if rating.word == word]:
            print(f"  {word}: {len(own)} puzzles, median value {median(own):g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    for file in parser.parse_args().files:
        report(file)
