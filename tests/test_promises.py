"""Nothing that a release offered may disappear. Run this file to add what is new to the list."""

import dataclasses
import inspect
import re
from functools import cache
from importlib import import_module
from pathlib import Path

from typer.main import get_command

from gw.cli.main import app
from gw.compiler.grounding.builtins import CONSTANTS, PARAMETERS
from gw.worlds import bundled_rules, bundled_worlds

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
    """The methods and properties that gw defines, and that the manual shows or once showed."""
    for owner in (owner for owner in kind.__mro__ if owner.__module__.startswith("gw.")):
        for name, member in vars(owner).items():
            if not name.startswith("_") and (name in shown or f"{path}.{name}" in promised()):
                yield f"{path}.{name}"
                if inspect.isfunction(member):
                    yield from parameters(f"{path}.{name}", member)


def python_names():
    shown = words_of_code_in_the_manual()
    for package in (import_module(f"gw.{name}") for name in PACKAGES):
        for name in package.__all__:
            path, thing = f"{package.__name__}.{name}", getattr(package, name)
            yield path
            if inspect.isfunction(thing):
                yield from parameters(path, thing)
            if inspect.isclass(thing):
                yield from members(path, thing, shown)
            if dataclasses.is_dataclass(thing):
                fields = (field.name for field in dataclasses.fields(thing))
                yield from (f"{path}.{field}" for field in fields if not field.startswith("_"))
            else:
                yield from (f"{path}.{field}" for field in getattr(thing, "model_fields", ()))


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
    return {*python_names(), *flags(), *language_names()}


@cache
def promised():
    return set(PROMISED.read_text().splitlines())


def test_nothing_promised_has_gone():
    assert promised() - offered() == set()


def test_everything_public_is_on_the_list():
    assert offered() - promised() == set(), "run: python tests/test_promises.py"


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | offered())))
