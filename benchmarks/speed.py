"""Solving and digging against python-sat, CP-SAT and, given built copies, two specialists.

    python benchmarks/speed.py [PART ...] [--cases DIR] [--tdoku LIBRARY] [--iss CHECKOUT]
        [--engines kernel sat cpsat] [--repeats N]

Prints CPU times a puzzle, each beside its ratio to gw's `auto`. Every verdict is checked.
With no PART it runs them all but `evaluating`, which takes minutes.
"""

import argparse
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
from commands import compiling, evaluating, memory
from peers import PythonSat, Tdoku, iss_seconds, seconds_within

from gw.compiler import digging
from gw.compiler.digging import Digger
from gw.compiler.engines.interface import EngineName
from gw.compiler.engines.kernel import supports
from gw.compiler.queries.solving import solve
from gw.compiler.reading import open_grids
from gw.compiler.support.jobs import OutOfTime
from gw.compiler.world import World
from gw.worlds.datasets import dig_dataset
from gw.worlds.loading import load, loads

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from published import records, with_library  # noqa: E402

PAPER_RULES = ["BoxesRect2x3", "RowLink(1,6,k=3)"]
PAPER_BLANKS = range(14, 25)
OUTSIDE_CLUES = ["Sandwich(15, row(2))", "Skyscraper(4, col(3))"]
MORE_OUTSIDE_CLUES = ["Sandwich(7, col(8))", "Skyscraper(3, reverse(row(6)))", "XSum(20, row(9))"]
COLUMNS = ["auto", "kernel", "sat", "cpsat", "python-sat", "tdoku", "ISS"]
SECONDS_FOR_25X25 = 10
REPEATS = 5
SECONDS_TO_REPEAT = 2  # Work that has taken this long in all is not run again.

Key = TypeVar("Key")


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


def timings(
    works: Mapping[Key, Callable[[], object]], clock: Callable[[], float] = time.process_time
) -> dict[Key, list[float]]:
    """The time of each run. The works take turns, so that a busy spell slows them alike."""
    times: dict[Key, list[float]] = {key: [] for key in works}
    for _ in range(REPEATS):
        for key, work in works.items():
            if sum(times[key]) < SECONDS_TO_REPEAT:
                start = clock()
                work()
                times[key].append(clock() - start)
    return times


def side_by_side(work: str, columns: Mapping[str, tuple[Callable[[int], object], int]]) -> Row:
    """Each column has its way to do some puzzles, and how many it is asked for."""
    times = timings({name: partial(*column) for name, column in columns.items()})
    return Row(work, {name: min(times[name]) / count for name, (_, count) in columns.items()})


def dig_to_disk(
    world: World, count: int, blanks: range | None, engine: EngineName = "auto", jobs: int = 1
) -> str:
    with TemporaryDirectory() as folder:
        options: dict[str, Any] = {"blanks": blanks, "seed": 0, "engine": engine, "jobs": jobs}
        return dig_dataset(world, Path(folder, "dug"), count, **options).content_hash


def diggers(world: World, blanks: range | None, count: int, solver: str) -> dict[str, Any]:
    baseline = PythonSat(world, solver)

    def to_disk(engine: EngineName) -> Callable[[int], object]:
        return lambda count: dig_to_disk(world, count, blanks, engine)

    def in_memory(engine: EngineName) -> Callable[[int], object]:
        digger = Digger(world, engine=engine)
        digger.sample(0, range(1))
        return lambda count: digger.dig(0, range(count), blanks)

    return {
        "auto": (to_disk("auto"), count),
        "kernel": (to_disk("kernel"), count),
        "sat": (in_memory("sat"), count // 200),
        "cpsat": (in_memory("cpsat"), 2),
        "python-sat": (lambda count: [baseline.dig(blanks) for _ in range(count)], count // 200),
    }


def dig(options: argparse.Namespace) -> Rows:
    world = load("paper").with_rules(PAPER_RULES)
    columns = diggers(world, PAPER_BLANKS, 200_000, "minisat22")
    yield side_by_side("Dig 6x6 to 14..24 blanks", columns)
    columns = diggers(load("sudoku9"), None, 10_000, "cadical195")
    if options.tdoku:
        tdoku = Tdoku(options.tdoku)
        columns["tdoku"] = (lambda count: [tdoku.dig() for _ in range(count)]), 2_000
    yield side_by_side("Dig minimal 9x9", columns)


def in_one_call(work: str, world: World, count: int, by_hand: int) -> Row:
    """The set-up that a world needs once is left out of both columns."""
    digger, baseline = Digger(world), PythonSat(world, "cadical195")
    digger.sample(0, range(1))
    columns = {
        "auto": (lambda count: digger.dig(0, range(count)), count),
        "python-sat": (lambda count: [baseline.dig(None) for _ in range(count)], by_hand),
    }
    return side_by_side(work, columns)


def lines(options: argparse.Namespace) -> Rows:
    for title, rules in (
        ("a sandwich and a skyscraper clue", OUTSIDE_CLUES),
        ("five outside clues", OUTSIDE_CLUES + MORE_OUTSIDE_CLUES),
    ):
        world = load("sudoku9", rules=rules, use=["outside"])
        yield in_one_call(f"Dig minimal 9x9 with {title}", world, 40, 10)
    yield in_one_call("Dig minimal 10x10 Takuzu", load("takuzu", let={"n": 10}), 20, 10)


def single(options: argparse.Namespace) -> Rows:
    world = load("sudoku9")
    baseline = PythonSat(world, "cadical195")
    columns = {
        "auto": (lambda count: [next(digging.dig(world, seed=n)) for n in range(count)], 200),
        "python-sat": (lambda count: [baseline.dig(None) for _ in range(count)], 20),
    }
    yield side_by_side("`dig(world, 1)` in a loop, minimal 9x9", columns)


def large(options: argparse.Namespace) -> Rows:
    """Each puzzle is timed from the source text."""
    text = "use sudoku\ngrid 25x25\nsymbols 1..25\ndistinct rows + cols\napply Boxes(5, 5)"

    def by_gw(count: int) -> None:
        for seed in range(count):
            next(digging.dig(loads(text, name=f"{time.time()}.gw"), blanks=300, seed=seed))

    def by_hand() -> None:
        PythonSat(loads(text), "cadical195").dig(range(300, 301))

    row = side_by_side("Dig 25x25 to 300 blanks, from source text", {"auto": (by_gw, 5)})
    if (seconds := seconds_within(by_hand, SECONDS_FOR_25X25)) < inf:
        row.seconds["python-sat"] = seconds
    else:
        yield f"The python-sat loop makes no 25x25 puzzle in {SECONDS_FOR_25X25} s"
    yield row


def setup(options: argparse.Namespace) -> Rows:
    worlds = {
        "9x9 Sudoku": partial(load, "sudoku9"),
        "anti-knight Sudoku": partial(load, "sudoku9", rules=["AntiKnight"], use=["chess"]),
        "Sudoku with two outside clues": partial(
            load, "sudoku9", rules=OUTSIDE_CLUES, use=["outside"]
        ),
        "10x10 Takuzu": partial(load, "takuzu", let={"n": 10}),
    }

    def first_grid(loaded: Callable[[], World]) -> None:
        Digger(loaded()).sample(0, range(1))

    times = timings({name: partial(first_grid, loaded) for name, loaded in worlds.items()})
    each = (f"{name} {own[0] * 1e3:.0f} ms" for name, own in times.items())
    yield f"From source text to the first solved grid: {', '.join(each)}"


def classic(options: argparse.Namespace) -> Rows:
    world = load("sudoku9")
    for path in sorted((options.cases / "classic").glob("*.txt")):
        yield classic_row(world, path, options.tdoku)


def classic_row(world: World, path: Path, library: Path | None) -> Row:
    grids = open_grids(world.board, str(path))
    puzzles, baseline = np.array([grid.cells for grid in grids]), PythonSat(world, "cadical195")

    def by_gw(digger: Digger, count: int) -> None:
        assert (digger.solve(puzzles[:count])[0] == 1).all(), (digger.engine, path)

    def by_hand(count: int) -> None:
        assert all(baseline.is_unique(grid.cells) for grid in grids[:count]), path

    def by_tdoku(tdoku: Tdoku, lines: list[bytes], count: int) -> None:
        assert tdoku.are_unique(lines[:count]), path

    counts = {"auto": len(grids), "kernel": len(grids), "sat": 50, "cpsat": 5}
    columns = {
        engine: (partial(by_gw, Digger(world, engine=engine)), min(count, len(grids)))
        for engine, count in counts.items()
    }
    columns["python-sat"] = by_hand, len(grids)
    if library:
        lines = [grid.line().encode() for grid in grids]
        columns["tdoku"] = partial(by_tdoku, Tdoku(library), lines), len(grids)
    return side_by_side(f"Prove `{path.stem}` unique", columns)


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """gw's own timeout is in wall time, which on a shared machine would be less than a peer has."""

    def stop(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        with suppress(OutOfTime):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def times_to_verdict(
    puzzles: list[dict[str, Any]], engines: list[EngineName], timeout: float
) -> dict[str, list[list[float]]]:
    """For each engine and puzzle, the time of each run from source text. Infinity is no verdict."""
    texts, unsettled = [with_library(record) for record in puzzles], set()

    def settle(engine: EngineName, place: int) -> None:
        world, record = loads(texts[place]), puzzles[place]
        answer = None
        if engine != "kernel" or supports(world):
            with cpu_limit(timeout):
                answer = solve(world, engine=engine)
        if answer is None or answer.status == "unknown":
            unsettled.add((engine, place))
            return
        expected = ["none", "unique", "multiple"][min(record["solution_count"], 2)]
        assert answer.status == expected, (engine, record["id"])
        if expected == "unique":
            assert answer.solution.rows() == record["solution"], (engine, record["id"])

    places = range(len(puzzles))
    times = timings({(e, place): partial(settle, e, place) for e in engines for place in places})
    times |= dict.fromkeys(unsettled, [inf])
    return {engine: [times[engine, place] for place in places] for engine in engines}


def summary(name: str, runs: dict[str, list[list[float]]], timeout: float) -> Rows:
    best = {column: [min(times) for times in own] for column, own in runs.items()}
    for title, measure in (("median", median), ("slowest", max)):
        measured = {column: measure(times) for column, times in best.items()}
        if measured["auto"] < inf:
            yield Row(f"`{name}`, {title}", {c: time for c, time in measured.items() if time < inf})
    counts = (f"{c} {sum(t < timeout for t in own)} of {len(own)}" for c, own in best.items())
    yield f"`{name}` settled within {timeout:g} s: {', '.join(counts)}"


def published(options: argparse.Namespace) -> Rows:
    puzzles = records(options.cases)
    runs = times_to_verdict(puzzles, options.engines, 10)
    if options.iss:
        runs["ISS"] = iss_seconds(options.iss, puzzles, REPEATS)
    yield from summary("published", runs, 10)
    firsts = (f"{c} {median(t[0] for t in runs[c]) * 1e3:.3g} ms" for c in runs)
    yield f"The median of the first pass over `published`: {', '.join(firsts)}"
    loading = timings({text: partial(loads, text) for text in map(with_library, puzzles)})
    alone = median(map(min, loading.values()))
    yield f"Parsing and grounding alone take a median of {alone * 1e3:.2g} ms on `published`"


def hard(options: argparse.Namespace) -> Rows:
    puzzles, timeout = records(options.cases, "published-hard.jsonl"), options.timeout
    runs = times_to_verdict(puzzles, options.engines, timeout)
    if options.iss:
        runs["ISS"] = [iss_seconds(options.iss, [r], REPEATS, timeout)[0] for r in puzzles]
    yield from summary("published-hard", runs, timeout)
    means = {c: geometric_mean(min(*times, timeout) for times in own) for c, own in runs.items()}
    yield Row("`published-hard`, geometric mean", means)
    for column, own in runs.items():
        each = (f"{r['id']} {min(times):.2g}" for r, times in zip(puzzles, own, strict=True))
        yield f"Seconds by {column}: {', '.join(each)}"


def cores(options: argparse.Namespace) -> Rows:
    world, hashes = load("sudoku9"), set()

    def work(jobs: int) -> None:
        hashes.add(dig_to_disk(world, 200_000, None, jobs=jobs))

    times = timings({jobs: partial(work, jobs) for jobs in (1, 2)}, clock=time.perf_counter)
    assert len(hashes) == 1
    ratio = min(times[1]) / min(times[2])
    yield f"Two cores dig minimal 9x9 {ratio:.2f} times as fast as one, with the same bytes"


def main() -> None:
    global REPEATS
    in_process = (setup, dig, lines, single, large, classic, published, hard, cores)
    parts = {part.__name__: part for part in (memory, compiling, evaluating, *in_process)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--cases", type=Path, default=os.environ.get("GW_CASES"))
    parser.add_argument("--tdoku", type=Path, help="a built libtdoku_shared")
    parser.add_argument("--iss", type=Path, help="a checkout of Interactive-Sudoku-Solver")
    parser.add_argument("--timeout", type=float, default=60, help="for each hard puzzle")
    parser.add_argument(
        "--engines", nargs="*", choices=COLUMNS[1:4], default=[], help="for published and hard"
    )
    parser.add_argument("--repeats", type=int, default=REPEATS, help="the runs of each figure")
    options = parser.parse_args()
    REPEATS = options.repeats
    options.engines = ["auto", *options.engines]
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")

    Digger(load("killer")).count(1)  # Compiling and loading the kernel are not measured.
    print(f"| Work | {' | '.join(COLUMNS)} |\n{'|---' * (1 + len(COLUMNS))}|", flush=True)
    remarks = []
    for name in options.parts or [name for name in parts if name != "evaluating"]:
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
