"""Nothing that a release offered may disappear. Run this file to add what is new to the list."""

import dataclasses
import inspect
import re
from collections import ChainMap
from functools import cache
from importlib import import_module
from pathlib import Path

from typer.main import get_command

from gw.cli.main import app
from gw.compiler.grounding.builtins import CONSTANTS, PARAMETERS
from gw.dsl.diagnostics import bad_input
from gw.learn import Solver, Stream
from gw.worlds import bundled_rules, bundled_worlds, hint, load, steps
from gw.worlds.datasets import open_dataset

ROOT = Path(__file__).parent.parent
PROMISED = Path(__file__).with_name("promised.txt")
PACKAGES = [
    "dsl",
    "compiler",
    "worlds",
    "worlds.datasets",
    "worlds.drawing",
    "worlds.exchange",
    "worlds.generating",
    "worlds.induction",
    "learn",
]
# Not promised: the manual has these words only for other things.
NAMESAKES = {
    "gw.compiler.Answer.report",
    "gw.compiler.Grid.marks",
    "gw.dsl.Span.start",
    "gw.learn.Run.chosen_on",
    "gw.learn.Source.generated",
}


def words_of_code_in_the_manual():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.py")]
    text = "\n".join(page.read_text() for page in pages if page.name != "architecture.md")
    return set(re.findall(r"(?<=[\w)\]`]\.)\w+|(?<=`)\w+(?=[`(])", text))


def parameters(path, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        if parameter.name not in ("self", "cls"):
            yield f"{path}({place if positional else '*'}: {parameter.name})"


def members(path, kind, shown):
    """The fields, methods and properties that gw defines, and that the manual shows or once did."""
    fields = dict.fromkeys(getattr(kind, "model_fields", ()))
    if dataclasses.is_dataclass(kind):
        fields = dict.fromkeys(field.name for field in dataclasses.fields(kind))
    owners = [vars(owner) for owner in kind.__mro__ if owner.__module__.startswith("gw.")]
    for name, member in ChainMap(*owners, fields).items():
        full = f"{path}.{name}"
        is_shown = name in shown and not name.startswith("_") and full not in NAMESAKES
        if is_shown or full in promised():
            yield full
            if inspect.isfunction(member):
                yield from parameters(full, member)


def python_names():
    shown = words_of_code_in_the_manual()
    for package in (import_module(f"gw.{name}") for name in PACKAGES):
        for name in package.__all__:
            path, thing = f"{package.__name__}.{name}", getattr(package, name)
            yield path
            if inspect.isfunction(thing) or thing in (Solver, Stream):
                yield from parameters(path, thing.__init__ if inspect.isclass(thing) else thing)
            if inspect.isclass(thing):
                yield from members(path, thing, shown)


def attributes():
    """What the manual shows of things that are made by gw alone, or only as it runs."""
    family, puzzle = load("registers"), load("futoshiki")
    dataset, solved = open_dataset(ROOT / "tests/fixtures/dataset-v2"), steps(puzzle)
    for path, thing, names in (
        ("dsl.InputError", bad_input(""), "diagnostics"),
        ("compiler.World.pool", family.pool, "instances least most"),
        ("compiler.World.rules[]", puzzle.rules[0], "name arguments"),
        ("worlds.hint()", hint(puzzle), "status text cells step then"),
        ("worlds.steps()", solved, "status solution steps"),
        ("worlds.steps().steps[]", solved.steps[0], "kind cell symbol struck rules cells text"),
        ("worlds.datasets.Dataset", dataset, "parts worlds content_hash family twins is_generated"),
    ):
        yield from (f"gw.{path}.{name}" for name in names.split() if hasattr(thing, name))


def flags():
    for name, command in get_command(app).commands.items():
        yield f"gw {name}"
        for parameter in command.params:
            yield from (f"gw {name} {flag}" for flag in parameter.opts if flag.startswith("-"))


def language_names():
    yield from (f"built-in {name}" for name in CONSTANTS)
    yield from (f"built-in {name}/{len(parameters)}" for name, parameters in PARAMETERS.items())
    yield from (f"use {rule.library}: {rule.signature}" for rule in bundled_rules())
    yield from (f"world {world.name}" for world in bundled_worlds())
    yield from (f"split {path.stem}" for path in ROOT.glob("worlds/datasets/store/bundled/*.toml"))
    yield from (f"experiment {path.stem}" for path in ROOT.glob("learn/sweeps/bundled/*.toml"))


def offered():
    return {*python_names(), *attributes(), *flags(), *language_names()}


@cache
def promised():
    return set(PROMISED.read_text().splitlines())


def test_nothing_promised_has_gone():
    assert promised() - offered() == set()


def test_everything_public_is_on_the_list():
    assert offered() - promised() == set(), "run: python tests/test_promises.py"


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | offered())))
