"""Solving and digging against python-sat, CP-SAT and, given built copies, two specialists.

    python benchmarks/speed.py [dig classic published hard cores memory] [--cases DIR]
        [--tdoku LIBRARY] [--iss CHECKOUT]

Prints a table of times a puzzle, each beside its ratio to gw's `auto`. Every answer is checked.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from peers import PythonSat, Tdoku, iss_seconds

from gw.compiler.digging import Digger
from gw.compiler.engines.interface import EngineName
from gw.compiler.kernel import supports
from gw.compiler.reading import open_grids
from gw.compiler.solving import solve
from gw.compiler.world import World
from gw.worlds.datasets import dig_dataset
from gw.worlds.loading import load, loads

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from published import records, with_library  # noqa: E402

PAPER_RULES = ["BoxesRect2x3", "RowLink(1,6,k=3)"]
PAPER_BLANKS = range(14, 25)
COLUMNS = ["auto", "kernel", "sat", "cpsat", "python-sat", "tdoku", "ISS"]
REPEATS = 3


@dataclass
class Row:
    """Seconds a puzzle, by column."""

    work: str
    seconds: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"| {' | '.join([self.work, *map(self._cell, COLUMNS)])} |"

    def _cell(self, column: str) -> str:
        if (seconds := self.seconds.get(column)) is None:
            return ""
        scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
        ratio = float(f"{seconds / self.seconds['auto']:.2g}")
        return f"{seconds * scale:.3g} {unit}" + ("" if column == "auto" else f" ({ratio:,g}x)")


Rows = Iterator[Row | str]  # A string is a remark for below the table.


def best_time(
    work: Callable[[], object], puzzles: int = 1, clock: Callable[[], float] = time.process_time
) -> float:
    """The best of a few runs, for each puzzle. Slow work runs once."""
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < 2:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times) / puzzles


def dig_to_disk(
    world: World, count: int, blanks: range | None, engine: EngineName = "auto", jobs: int = 1
) -> str:
    with TemporaryDirectory() as folder:
        options: dict[str, Any] = {"blanks": blanks, "seed": 0, "engine": engine, "jobs": jobs}
        return dig_dataset(world, Path(folder, "dug"), count, **options).content_hash


def digging_row(work: str, world: World, blanks: range | None, count: int, solver: str) -> Row:
    row, baseline, few = Row(work), PythonSat(world, solver), count // 200
    for engine in ("auto", "kernel"):
        row.seconds[engine] = best_time(partial(dig_to_disk, world, count, blanks, engine), count)
    for engine, share in (("sat", few // 3), ("cpsat", 2)):
        digger = Digger(world, engine=engine)
        digger.sample(0, range(1))
        row.seconds[engine] = best_time(partial(digger.dig, 0, range(share), blanks), share)
    row.seconds["python-sat"] = best_time(lambda: [baseline.dig(blanks) for _ in range(few)], few)
    return row


def dig(options: argparse.Namespace) -> Rows:
    world = load("paper").with_rules(PAPER_RULES)
    yield digging_row("Dig 6x6 to 14..24 blanks", world, PAPER_BLANKS, 200_000, "minisat22")
    row = digging_row("Dig minimal 9x9", load("sudoku9"), None, 20_000, "cadical195")
    if options.tdoku:
        tdoku = Tdoku(options.tdoku)
        row.seconds["tdoku"] = best_time(lambda: [tdoku.dig() for _ in range(3_000)], 3_000)
    yield row


def classic(options: argparse.Namespace) -> Rows:
    world = load("sudoku9")
    for path in sorted((options.cases / "classic").glob("*.txt")):
        yield classic_row(world, path, options.tdoku)


def classic_row(world: World, path: Path, library: Path | None) -> Row:
    grids, row = open_grids(world.board, str(path)), Row(f"Prove `{path.stem}` unique")
    puzzles, baseline = np.array([grid.cells for grid in grids]), PythonSat(world, "cadical195")

    def measure(column: str, are_unique: Callable[[], object], count: int) -> None:
        def checked() -> None:
            assert are_unique(), (column, path)

        row.seconds[column] = best_time(checked, count)

    def by_digger(digger: Digger, count: int) -> bool:
        return bool((digger.solve(puzzles[:count])[0] == 1).all())

    for engine, count in (("auto", len(grids)), ("kernel", len(grids)), ("sat", 50), ("cpsat", 5)):
        measure(engine, partial(by_digger, Digger(world, engine=engine), count), count)
    measure("python-sat", lambda: all(baseline.is_unique(g.cells) for g in grids), len(grids))
    if library:
        lines = [grid.line().encode() for grid in grids]
        measure("tdoku", partial(Tdoku(library).are_unique, lines), len(grids))
    return row


def time_to_verdict(record: dict[str, Any], engine: EngineName, timeout: float) -> float:
    """From source text, or infinity if the puzzle is not settled."""
    text, times = with_library(record), []
    while len(times) < REPEATS and sum(times) < 0.3:
        start = time.perf_counter()
        world = loads(text)
        if engine == "kernel" and not supports(world):
            return np.inf
        answer = solve(world, engine=engine, timeout=timeout)
        times.append(time.perf_counter() - start)
        if answer.status == "unknown":
            return np.inf
        expected = ["none", "unique", "multiple"][min(record["solution_count"], 2)]
        assert answer.status == expected, record["id"]
        if answer.solution and answer.status == "unique":
            assert answer.solution.rows() == record["solution"], record["id"]
    return min(times)


def published(options: argparse.Namespace) -> Rows:
    puzzles = records(options.cases)
    times = {
        engine: [time_to_verdict(record, engine, 10) for record in puzzles]
        for engine in options.engines
    }
    if options.iss:
        times["ISS"] = iss_seconds(options.iss, puzzles, REPEATS)
    yield Row("`published`, median", {name: median(own) for name, own in times.items()})
    yield Row(
        "`published`, slowest", {n: max(own) for n, own in times.items() if max(own) < np.inf}
    )
    yield settled("published", times, 10)
    texts = map(with_library, puzzles)
    loading = median(best_time(partial(loads, text)) for text in texts)
    yield f"Parsing and grounding alone take a median of {loading * 1e3:.2g} ms on `published`"
    if options.iss:
        once = median(iss_seconds(options.iss, puzzles, repeats=1))
        yield f"In its first pass over `published`, ISS takes a median of {once * 1e3:.2g} ms"


def hard(options: argparse.Namespace) -> Rows:
    puzzles = records(options.cases, "published-hard.jsonl")
    times = {
        engine: [time_to_verdict(record, engine, options.timeout) for record in puzzles]
        for engine in options.engines
    }
    medians = {name: median(own) for name, own in times.items()}
    yield Row("`published-hard`, median", {n: m for n, m in medians.items() if m < np.inf})
    yield settled("published-hard", times, options.timeout)
    each = zip(puzzles, times["auto"], strict=True)
    yield "Seconds by `auto`: " + ", ".join(f"{r['id']} {seconds:.2g}" for r, seconds in each)


def settled(name: str, times: dict[str, list[float]], timeout: float) -> str:
    counts = (f"{n} {sum(t < timeout for t in own)} of {len(own)}" for n, own in times.items())
    return f"`{name}` settled within {timeout:g} s: {', '.join(counts)}"


def cores(options: argparse.Namespace) -> Rows:
    world, hashes = load("sudoku9"), set()
    one, two = (
        best_time(lambda jobs=jobs: hashes.add(dig_to_disk(world, 40_000, None, jobs=jobs)))
        for jobs in (1, 2)
    )
    assert len(hashes) == 1
    yield f"Two cores dig minimal 9x9 {one / two:.2f} times as fast as one, with the same bytes"


def memory(options: argparse.Namespace) -> Rows:
    rules = [word for rule in PAPER_RULES for word in ("--rule", rule)]
    with TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("gw"), "dig", "paper", *rules, "--jobs", "1"]
        command += ["-n", "1000000", "--blanks", "14..24", "-o", Path(folder, "dug")]
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    yield f"`gw dig` writes a million 6x6 puzzles in {seconds:.1f} s and {megabytes:.0f} MB"


def main() -> None:
    parts = {part.__name__: part for part in (memory, dig, classic, published, hard, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--cases", type=Path, default=os.environ.get("GW_CASES"))
    parser.add_argument("--tdoku", type=Path, help="a built libtdoku_shared")
    parser.add_argument("--iss", type=Path, help="a checkout of Interactive-Sudoku-Solver")
    parser.add_argument("--timeout", type=float, default=60, help="for each hard puzzle")
    parser.add_argument(
        "--engines", nargs="*", default=[], help="beside auto, on published puzzles"
    )
    options = parser.parse_args()
    options.engines = ["auto", *options.engines]
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")

    Digger(load("sudoku4")).count(1)  # Compiling and loading the kernel are not measured.
    print(f"| Work | {' | '.join(COLUMNS)} |\n{'|---' * (1 + len(COLUMNS))}|", flush=True)
    remarks = []
    for name in options.parts or parts:
        if name in ("classic", "published", "hard") and not options.cases:
            remarks.append(f"Skipped {name}: neither --cases nor GW_CASES names the puzzles")
            continue
        for result in parts[name](options):
            if isinstance(result, Row):
                print(result, flush=True)
            else:
                remarks.append(result)
    print("", *(f"- {remark}." for remark in remarks), sep="\n")


if __name__ == "__main__":
    main()
