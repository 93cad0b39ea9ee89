"""Times gw from a puzz.link link to a proof of uniqueness, beside Puzzlekit finding one solution.

    python benchmarks/pencil.py pencil.jsonl --puzzlekit VENV/bin/python

Each line of the file has a `url`. Puzzlekit is no dependency of gw: install it in a virtual
environment of its own. It is handed each puzzle already decoded, and has one worker. Both sides
are timed in CPU milliseconds, once a puzzle, after the small examples have warmed them.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

SECONDS = 10.0
UNLINKED = ("kenken", "maze")
PUZZLEKIT = {
    "Akari": "akari",
    "CountryRoad": "country_road",
    "Heyawake": "heyawake",
    "Hitori": "hitori",
    "Kurodoko": "kuromasu",
    "LITS": "lits",
    "Masyu": "masyu",
    "Norinori": "norinori",
    "Nurikabe": "nurikabe",
    "Nurimisaki": "nurimisaki",
    "Shikaku": "shikaku",
    "Slitherlink": "slitherlink",
    "Sudoku": "sudoku",
    "Yajilin": "yajilin",
}


def serve_puzzlekit():
    """Runs under Puzzlekit's Python: a puzzle a line in, and its time and outcome out."""
    import puzzlekit

    for line in sys.stdin:
        kind, data = json.loads(line)
        options, start = {"time_limit_sec": SECONDS, "num_search_workers": 1}, time.process_time()
        try:
            solved = puzzlekit.solve(data, kind, options).is_solved
        except ValueError:  # It does not take a clue without a number.
            solved = None
        print("timed", json.dumps([1000 * (time.process_time() - start), solved]), flush=True)


def for_puzzlekit(world):
    board, base = world.board, world.rules[0]
    marks = {hole: "x" for hole in board.holes}
    for name in ("clues", "circles"):
        marks |= {place.cell: "?" for place in base.arguments.get(name, ())}
    for rule in world.rules[1:]:
        way = rule.arguments.get("way", "")[:1].translate(str.maketrans("udlr", "nswe"))
        bare = {"WhitePearl": "w", "BlackPearl": "b"}.get(rule.kind, "?")
        marks[min(rule.cells)] = f"{rule.arguments.get('n', bare)}{way}"
    numbers = [n for row in base.arguments.get("numbers", ()) for n in row]
    numbers = numbers or [place + 1 for place in (world.givens.cells if world.givens else ())]
    marks |= {cell: str(n) for cell, n in enumerate(numbers) if n}

    def grid(texts):
        rows = (range(start, start + board.width) for start in range(0, board.size, board.width))
        return [[texts.get(cell, "-") for cell in row] for row in rows]

    data = {"num_rows": board.height, "num_cols": board.width, "grid": grid(marks)}
    if rooms := base.arguments.get("rooms"):
        data["region_grid"] = grid({p.cell: str(i) for i, room in enumerate(rooms) for p in room})
    return PUZZLEKIT[base.kind], data


def time_gw(url):
    from gw.compiler import solve
    from gw.worlds.exchange import import_puzzle

    start = time.process_time()
    world = import_puzzle(url).world
    status = solve(world, timeout=6 * SECONDS).status
    return world, 1000 * (time.process_time() - start), status == "unique"


def time_puzzlekit(peer, world):
    print(json.dumps(for_puzzlekit(world)), file=peer.stdin, flush=True)
    answer = next(line for line in peer.stdout if line.startswith("timed "))
    return json.loads(answer.removeprefix("timed "))


def summary(results):
    times = [ms for ms, outcome in results if outcome is not None]
    solved = f"{sum(bool(outcome) for _, outcome in results)}/{len(results)}"
    return f"{solved} | {median(times):.0f} | {max(times):.0f}" if times else " | | "


def main():
    from gw.dsl.diagnostics import InputError
    from gw.worlds import load
    from gw.worlds.exchange import export_puzzle

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("puzzles", type=Path)
    parser.add_argument("--puzzlekit", metavar="PYTHON", help="a Python that has Puzzlekit")
    options = parser.parse_args()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    peer = options.puzzlekit and subprocess.Popen([options.puzzlekit, __file__, "--serve"], **pipes)
    ours, theirs, both = defaultdict(list), defaultdict(list), []
    for example in sorted((Path(__file__).parents[1] / "examples" / "genres").glob("*.gw")):
        if example.stem not in UNLINKED:
            world = time_gw(export_puzzle(load(example), format="puzzlink"))[0]
            if peer and world.rules[0].kind in PUZZLEKIT and example.stem != "sudoku":  # 9x9 only.
                time_puzzlekit(peer, world)
    urls = [json.loads(line)["url"] for line in options.puzzles.read_text("utf-8").splitlines()]
    for url in urls:
        try:
            world, ms, unique = time_gw(url)
        except InputError as error:
            print(error.diagnostics[0].title, file=sys.stderr)
            continue
        genre = world.rules[0].kind
        ours[genre].append((ms, unique))
        if peer and genre in PUZZLEKIT:
            theirs[genre].append(result := time_puzzlekit(peer, world))
            both += [((ms, unique), result)] if result[1] is not None else []
    print("| Genre | Proved unique | Median | Slowest | Puzzlekit solved | Median | Slowest |")
    print("|---|---|---|---|---|---|---|")
    for genre in sorted(ours):
        print(f"| {genre} | {summary(ours[genre])} | {summary(theirs[genre])} |")
    if both:
        print(f"| All that both take | {' | '.join(map(summary, zip(*both, strict=True)))} |")
        peer.communicate()


if __name__ == "__main__":
    serve_puzzlekit() if sys.argv[1:] == ["--serve"] else main()
