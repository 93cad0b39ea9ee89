"""The experiment file, checked and set to one of its scales."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveInt,
    field_validator,
)

from gw.compiler.deduction.rating import Word
from gw.compiler.support.tomls import Several, TomlTable, placed, read_toml, validated
from gw.compiler.support.validation import KeyPath, KeyProblem, bad_key
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input, did_you_mean
from gw.learn.models.config import Setup, layered

BUNDLED = Path(__file__).parent / "bundled"


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,59}", name):
        raise ValueError(
            "a name here goes into folder names and job scripts, so it has up to 60 letters, "
            "digits and the marks _ . + -, and starts with a letter or a digit"
        )
    return name


def _one_line(value: str) -> str:
    if not value.isprintable():
        raise ValueError("a value for sbatch is one line of plain text")
    return value


_Name: TypeAlias = Annotated[str, AfterValidator(_plain_name)]
_SbatchValue: TypeAlias = Annotated[
    str, AfterValidator(_one_line), BeforeValidator(lambda v: "" if v is True else v)
]
# gw finds its jobs by their name and their place in the array, and requeues them on the signal.
_OWN_SBATCH = ("array", "job_name", "signal", "wrap")


class DatasetOptions(TomlTable):
    """The arguments of `build_dataset`. What is left out keeps its default."""

    worlds: PositiveInt | None = None
    puzzles: PositiveInt | None = None
    test_worlds: PositiveInt | None = None
    test_puzzles: PositiveInt | None = None
    blanks: tuple[NonNegativeInt, NonNegativeInt] | None = None
    minimal: bool | None = None
    difficulty: Word | None = None
    twins: bool | None = None
    guesses: tuple[NonNegativeInt, NonNegativeInt] | None = None
    completions: tuple[PositiveInt, PositiveInt] | None = None
    strict: bool | None = None
    uniform: bool | None = None
    seed: NonNegativeInt | None = None


class RunFilter(TomlTable):
    """Part of the grid of runs: those that have one of the values given for every key."""

    splits: Several[str] = ()
    setups: Several[Setup] = ()
    moduli: Several[int] = ()

    def holds(self, split: str, setup: str | None, modulus: int) -> bool:
        wanted = ((split, self.splits), (setup, self.setups), (modulus, self.moduli))
        return all(value in values for value, values in wanted if values)


class Variant(TomlTable):
    """A change to the training `settings`, the `dataset` or the `evaluation` alone."""

    settings: dict[str, JsonValue] = {}
    dataset: DatasetOptions = DatasetOptions()
    evaluation: dict[str, JsonValue] = {}
    only: RunFilter = RunFilter()
    unless: RunFilter | None = None

    def covers(self, split: str, setup: str | None, modulus: int) -> bool:
        excluded = self.unless is not None and self.unless.holds(split, setup, modulus)
        return self.only.holds(split, setup, modulus) and not excluded

    def at_any_modulus(self) -> Self:
        only = self.only.model_copy(update={"moduli": ()})
        unless = None if self.unless is None or self.unless.moduli else self.unless
        return self.model_copy(update={"only": only, "unless": unless})


class SlurmOptions(TomlTable):
    # The signal to requeue comes up to 150 seconds before the limit.
    minutes: int = Field(default=240, ge=3)
    cpus: PositiveInt = 1
    gpus: NonNegativeInt = 0
    parallel: PositiveInt = 256
    sbatch: dict[_Name, _SbatchValue] = {}  # An option that takes no value has the empty one.

    @field_validator("sbatch")
    @classmethod
    def _in_submitits_spelling(cls, options: dict[str, str]) -> dict[str, str]:
        """Spelt another way, an option would stand beside submitit's own and not replace it."""
        spelt = {key.replace("-", "_"): value for key, value in options.items()}
        if own := [key for key in options if key.replace("-", "_") in _OWN_SBATCH]:
            raise ValueError(f"gw sets `{own[0]}` itself")
        return spelt


class Experiment(TomlTable):
    """Its runs are every choice of family, `let` values, split, draw, setup, variant and seed."""

    title: str = ""
    family: Several[str] = ()
    let: dict[_Name, Annotated[Several[str], Field(min_length=1)]] = {}
    splits: Several[str] = ()
    data: Several[str] = ()
    draws: Several[NonNegativeInt] = Field((0,), min_length=1)
    setups: Several[Setup] = ()
    seeds: Several[NonNegativeInt] = Field((0,), min_length=1)
    dataset: DatasetOptions = DatasetOptions()
    settings: dict[str, JsonValue] = {}
    variants: dict[_Name, Variant] = {}
    slurm: SlurmOptions = SlurmOptions()
    scale: _Name | None = None
    scales: dict[_Name, "Experiment"] = {}

    def at_scale(self, scale: str | None) -> Self:
        """With the keys of that scale's table laid over its own."""
        if (scale := scale or self.scale) is None:
            return self
        if scale not in self.scales:
            known = f"it has {', '.join(self.scales)}" if self.scales else "it has no [scales]"
            hint = did_you_mean(scale, self.scales) or known
            key = ("scale",) if scale == self.scale else ()
            raise bad_key(key, f"the experiment has no scale `{scale}`", hint)
        own, changes = (
            table.model_dump(exclude_unset=True) for table in (self, self.scales[scale])
        )
        return self.model_validate(_overlaid(own, changes) | {"scale": scale})

    def narrowed(self, seeds: range | None, variants: Sequence[str], world: World | None) -> Self:
        """With a caller's own choices. A variant that is named runs at any modulus."""
        changes: dict[str, Any] = {"let": {}} if world is not None else {}
        if seeds is not None:
            changes["seeds"] = tuple(seeds)
        for name in variants:
            if name not in (known := self.variants):
                hint = did_you_mean(name, known) or f"it has {', '.join(known) or 'none'}"
                raise bad_input(f"the experiment has no variant `{name}`", hint=hint)
        if variants:
            changes["variants"] = {
                name: variant.at_any_modulus()
                for name, variant in self.variants.items()
                if name in variants
            }
        return self.model_copy(update=changes)


def bundled_experiments() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUNDLED.glob("*.toml"))}


def find_experiment(name: str | PathLike[str]) -> Path:
    """A file, or else the bundled experiment of that name."""
    if (path := Path(name)).is_file():
        return path
    bundled = bundled_experiments()
    if found := bundled.get(str(name).removesuffix(".toml")):
        return found
    hint = did_you_mean(path.stem, bundled) or f"the bundled ones are {', '.join(bundled)}"
    raise bad_input(f"`{name}` is neither a file nor a bundled experiment", hint=hint)


def read_experiment(path: Path) -> Experiment:
    fields, source = read_toml(path)
    if not fields:
        raise bad_input(f"{path} is empty", hint="`gw sweep main --show` prints an experiment")
    return validated(Experiment, fields, source)


@contextmanager
def pointing_into(path: Path, scale: str | None) -> Iterator[None]:
    """Give an error about a key its line in this file: in the scale's table, if that sets it."""
    try:
        yield
    except InputError as error:
        fields, source = read_toml(path)
        scale = scale or fields.get("scale")
        problems = list(error.diagnostics)
        for place, problem in enumerate(problems):
            if isinstance(problem, KeyProblem):
                keys = (("scales", str(scale), *problem.key), problem.key) if problem.key else ()
                problems[place] = replace(
                    problem, key=next((k for k in keys if _has(fields, k)), ())
                )
        raise placed(InputError(*problems), source) from None


def _has(table: object, key: KeyPath) -> bool:
    return not key or (isinstance(table, dict) and key[0] in table and _has(table[key[0]], key[1:]))


def _overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = under | over
    for key, table in over.items():
        if isinstance(table, dict):
            merged[key] = (layered if key == "settings" else _overlaid)(under.get(key) or {}, table)
    return merged
