"""The table of genres: what each is called in a link, and how its body is laid out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gw.worlds.exchange.puzzlink import codes
from gw.worlds.exchange.puzzlink.codes import UNKNOWN
from gw.worlds.exchange.puzzlink.sections import (
    CellClues,
    Clue,
    Givens,
    Margins,
    Printed,
    Rooms,
    Section,
    Signs,
    Stars,
    Totals,
    Walls,
    clue,
)

_WAYS = ("empty", "up", "down", "left", "right")


class Genre(NamedTuple):
    """`names` are its names in links, the usual one first. `instance` applies its own rule."""

    names: str
    library: str
    instance: str
    sections: Sequence[Section]
    idle_flags: str = ""  # Flags that change neither the rules nor the body.

    @property
    def rule(self) -> str:
        return self.instance.partition("(")[0]


def _numbered(rule: str, bare: str = "", least: int = 0) -> Callable[[int], list[Clue]]:
    """A number is an instance of `rule`. A clue without one is an instance of `bare`, if any."""
    return lambda n: clue(rule, n) if n >= least else clue(bare) if bare else []


def _pearl(colour: int) -> list[Clue]:
    return clue("WhitePearl" if colour == 1 else "BlackPearl")


def _arrow(mark: tuple[int, int]) -> list[Clue] | None:
    way, n = mark
    return [] if n == UNKNOWN else clue("Points", n, f'"{_WAYS[way]}"') if way else None


def _firefly(mark: tuple[int, int]) -> list[Clue] | None:
    way, n = mark
    return (
        clue("Sends", _WAYS[way]) if n == UNKNOWN else clue("Turns", n, _WAYS[way]) if way else None
    )


def _bend(mark: int | str) -> list[Clue]:
    return clue("End", mark) if isinstance(mark, str) else _numbered("BendOf", "Bend", 1)(mark)


def _totals(mark: tuple[int, int]) -> list[Clue]:
    return [c for rule, n in zip(("Down", "Across"), mark, strict=True) if n for c in clue(rule, n)]


def _numbers(rule: str, bare: str = "", listed: str = "", least: int = 0) -> list[Section]:
    return [CellClues(codes.NUMBERS, _numbered(rule, bare, least), listed)]


def _walls(rule: str) -> list[Section]:
    return [Walls(codes.UP_TO_FOUR, _numbered(rule), holes=True)]


_RUNS = CellClues(codes.RUNS, lambda runs: clue("Surrounded", list(runs)))
_SIDES = CellClues(codes.UP_TO_FOUR, _numbered("Sides"))
_TREES = CellClues(codes.TREES, lambda _: [], "trees")
_ARROWS = CellClues(codes.ARROWS, _arrow, holes=True)
_HEYAWAKE = Rooms(inner_walls=True, counted="Shaded")
_FIREFLIES = CellClues(codes.ARROWS, _firefly, "fireflies")

GENRES = (
    Genre("akari lightup bijutsukan", "akari", "Akari", _walls("Bulbs")),
    Genre("country", "country", "CountryRoad(rooms, inner_walls)", [Rooms(True, "Visits", 1)]),
    Genre("firefly", "firefly", "Firefly(fireflies)", [_FIREFLIES]),
    Genre("heyawake heyawacky", "heyawake", "Heyawake(rooms, inner_walls)", [_HEYAWAKE]),
    Genre("hitori", "hitori", "Hitori(numbers)", [Printed()]),
    Genre("kakuro", "kakuro", "Kakuro", [Totals(codes.TOTAL_PAIRS, _totals, holes=True)]),
    Genre("kurodoko", "kurodoko", "Kurodoko", _numbers("Sees", "Unshaded")),
    Genre("lits", "lits", "LITS(rooms, inner_walls)", [Rooms(True)], "c"),
    Genre("mashu masyu pearl", "masyu", "Masyu", [CellClues(codes.PEARLS, _pearl)]),
    Genre("mines", "minesweeper", "Minesweeper", _numbers("Mines", "Safe")),
    Genre("nonogram", "nonogram", "Nonogram", [Margins("Blocks", runs=True)]),
    Genre("norinori", "norinori", "Norinori(rooms)", [Rooms()]),
    Genre("nurikabe", "nurikabe", "Nurikabe(clues)", _numbers("Island", listed="clues")),
    Genre("nurimaze", "nurimaze", "Nurimaze(rooms, start, goal)", [Rooms(), Signs()]),
    Genre("nurimisaki", "nurimisaki", "Nurimisaki(circles)", _numbers("Sees", listed="circles")),
    Genre("sashigane", "sashigane", "Sashigane", [CellClues(codes.BENDS, _bend)]),
    Genre("shakashaka", "shakashaka", "Shakashaka", _walls("Triangles")),
    Genre("shikaku", "shikaku", "Shikaku(clues)", _numbers("Area", listed="clues", least=1)),
    Genre("slither slitherlink", "slitherlink", "Slitherlink", [_SIDES]),
    Genre("starbattle", "starbattle", "StarBattle(stars, rooms)", [Stars(), Rooms()]),
    Genre("sudoku", "sudoku", "Sudoku", [Givens()]),
    Genre("tapa", "tapa", "Tapa", [_RUNS]),
    Genre("tents", "tents", "Tents(trees)", [Margins("Pitched"), _TREES]),
    Genre("yajilin yajirin", "yajilin", "Yajilin", [_ARROWS], "b"),
)
BY_NAME = {name: genre for genre in GENRES for name in genre.names.split()}
