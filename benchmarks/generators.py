"""The bundled generators: their speed beside Simon Tatham's, and a check of what they make.

    python benchmarks/generators.py [-n 100] [--check] [GENRE ...]

Times are CPU milliseconds a puzzle, on one core. gw's cover loading the generator and writing each
puzzle's text. Tatham's programs come from Debian's sgt-puzzles, and are skipped if it is missing.
"""

import argparse
import os
import resource
import shutil
import subprocess
import time
from collections import Counter
from dataclasses import replace
from statistics import geometric_mean

from gw.compiler.deduction.rating import WORDS
from gw.compiler.digging.symmetry import images_of
from gw.compiler.engines import kernel
from gw.compiler.grid import BLANK
from gw.compiler.queries.solving import solve
from gw.compiler.values import Place
from gw.worlds.generating import generate
from gw.worlds.loading import load

# Each genre's size, and the nearest of Tatham's programs with its parameters.
GENRES = {
    "skyscrapers": (6, "towers 6dh"),
    "kenken": (6, "keen 6dn"),
    "futoshiki": (6, "unequal 6dk"),
    "killer": (9, "solo 3x3k"),
    "jigsaw": (9, "solo 3x3j"),
    "slitherlink": (7, "loopy 7x7t0dh"),
    "masyu": (7, "pearl 7x7dt"),
    "hitori": (7, "singles 7x7dk"),
    "kurodoko": (7, "range 7x7"),
    "akari": (7, "lightup 7x7b20s4d1"),
    "shikaku": (7, "rect 7x7"),
    "nonogram": (10, "pattern 10x10"),
    "kropki": (9, None),
    "thermo": (9, None),
    "starbattle": (7, None),
    "minesweeper": (7, None),
    "nurikabe": (7, None),
    "maze": (7, None),
}
# The clues that digging may remove, where those are not all of them. Givens always may go.
KEPT = {"kenken", "killer", "hitori", "shikaku", "nonogram", "kropki", "thermo"}
KEPT |= {"starbattle", "nurikabe"}
SAMPLE = 3


def tatham(command, count):
    program, parameters = command.split()
    path = shutil.which(f"sgt-{program}", path=f"{os.environ['PATH']}{os.pathsep}/usr/games")
    if path is None:
        return None

    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def run(puzzles):
        before = spent()
        subprocess.run(
            [path, "--generate", str(puzzles), parameters], check=True, stdout=subprocess.DEVNULL
        )
        return spent() - before

    return 1000 * (run(count + 1) - run(1)) / count  # Less the cost of starting it.


def timed(genre, size, count, seed):
    puzzles, times, last = [], [], time.process_time()
    for puzzle in generate(load(f"genres/{genre}", let={"size": size}), count, seed=seed):
        puzzles.append(puzzle)
        times.append(1000 * (time.process_time() - last))
        last = time.process_time()
    return puzzles, times


def is_unique(puzzle, engine):
    answer = solve(puzzle.world, engine=engine)
    return answer.status == "unique" and answer.solutions[0].cells == puzzle.solution.cells


def is_minimal(genre, puzzle):
    """Each smaller puzzle goes to a fresh solver."""
    world, givens = puzzle.world, puzzle.givens
    loose = world.base[len(world.base) - len(puzzle.clues) :] if genre not in KEPT else ()
    smaller = [replace(world, base=tuple(r for r in world.base if r is not c)) for c in loose]
    for cell, held in enumerate(givens.cells):
        if held != BLANK and cell not in givens.board.holes:
            cells = (*givens.cells[:cell], BLANK, *givens.cells[cell + 1 :])
            smaller.append(replace(world, givens=replace(givens, cells=cells)))
    return smaller and all(solve(each, engine="sat").status == "multiple" for each in smaller)


def likeness(puzzle):
    """The same for two puzzles if a turn or a reflection takes one to the other."""
    board = puzzle.givens.board

    def moved(value, image):
        if isinstance(value, Place):
            return f"c{image[value.cell]}"
        if isinstance(value, tuple) and value and isinstance(value[0], Place | tuple):
            return str(sorted(moved(item, image) for item in value))
        return str(sorted(value)) if isinstance(value, tuple) else str(value)

    def seen(image):
        rules = [(r.kind, tuple(r.arguments.values())) for r in puzzle.world.rules]
        if puzzle.name == "hitori":  # Its numbers name no cells, so go by the black ones.
            return sorted(image[cell] for cell, held in enumerate(puzzle.solution.cells) if held)
        shown = [f"g{image[c]}" for c, held in enumerate(puzzle.givens.cells) if held != BLANK]
        return sorted(shown + [k + str(sorted(moved(v, image) for v in vs)) for k, vs in rules])

    return tuple(min(map(seen, images_of(board.height, board.width, "full"))))


def checked(genre, puzzles):
    engines = Counter()
    for puzzle in puzzles:
        engine = "kernel" if kernel.supports(puzzle.world) else "cpsat"
        engines[engine if is_unique(puzzle, engine) else "NOT UNIQUE"] += 1
    minimal = [is_minimal(genre, puzzle) for puzzle in puzzles[:SAMPLE]]
    words = Counter(puzzle.word for puzzle in puzzles)
    return (
        f"unique by {dict(engines)}; minimal {minimal.count(True)}, not {minimal.count(False)};"
        f" {len(set(map(likeness, puzzles)))} differ; {'/'.join(str(words[w]) for w in WORDS)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("genres", nargs="*", default=list(GENRES))
    parser.add_argument("-n", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, help="in place of each genre's usual one")
    parser.add_argument("--check", action="store_true", help="prove, rate and compare the puzzles")
    arguments = parser.parse_args()
    print(f"{'genre':12} size    mean slowest  Tatham  ratio")
    ratios, made = [], {}
    for genre in arguments.genres:
        size, command = (arguments.size, None) if arguments.size else GENRES[genre]
        made[genre], times = timed(genre, size, arguments.n, arguments.seed)
        mean, theirs = sum(times) / len(times), command and tatham(command, 3 * arguments.n)
        ratios += [mean / theirs] if theirs else []
        beside = f" {theirs:7.1f} {mean / theirs:6.1f}" if theirs else ""
        print(f"{genre:12} {size:4} {mean:7.1f} {max(times):7.0f}{beside}", flush=True)
    if ratios:
        print(f"geometric mean of {len(ratios)} ratios: {geometric_mean(ratios):.1f}")
    for genre in list(made) if arguments.check else ():
        print(f"{genre:12} {checked(genre, made.pop(genre))}", flush=True)


if __name__ == "__main__":
    main()
