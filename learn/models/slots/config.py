"""The settings of an initializer's run, and the recipe that fills them in."""

import math
import tomllib
from importlib.resources import files
from typing import Annotated, ClassVar, Literal, Self, TypeAlias, get_args

from pydantic import Field, field_validator, model_validator

from gw.compiler.support.validation import bad_key
from gw.compiler.world import World
from gw.dsl.diagnostics import did_you_mean
from gw.learn.models.config import Config, Settings
from gw.learn.models.slots.supports import modulus_of

InitializerName: TypeAlias = Literal[
    "oracle",
    "indexed_cyclic",
    "untrained_hungarian",
    "generic_mlp",
    "factorized_free_b",
    "factorized_cyclic",
    "sinkhorn_cyclic",
    "sinkhorn_annealed",
]
Length: TypeAlias = Annotated[int, Field(ge=0, le=1000)]
Weight: TypeAlias = Annotated[float, Field(ge=0)]


class SlotConfig(Config):
    """`recipes.toml` has each initializer's own values."""

    test_time: ClassVar[frozenset[str]] = Config.test_time | {"eval_lengths", "eval_examples"}

    initializer: InitializerName = "sinkhorn_annealed"
    supervision: Literal["full_belief", "final_query"] = "full_belief"
    divisor: int = Field(5, ge=1, le=256)
    shortest: Length = 1
    longest: Length = 8
    eval_lengths: tuple[Length, ...] = Field((4, 8, 12, 16, 24), min_length=1)
    eval_examples: int = Field(256, ge=1, le=1_000_000)
    entropy: Weight = 0.0
    coverage: Weight = 0.0
    balance: Weight = 0.0
    relation: Weight = 0.0
    overlap: Weight = 0.0
    sinkhorn_rounds: int = Field(12, ge=0, le=1000)
    final_temperature: float = Field(1.0, ge=1e-6)

    @field_validator("eval_lengths", mode="before")
    @classmethod
    def _from_text(cls, lengths: object) -> object:
        return str(lengths).strip("[]()").split(",") if isinstance(lengths, str | int) else lengths

    @model_validator(mode="after")
    def _lengths_in_order(self) -> Self:
        if self.shortest > self.longest:
            raise ValueError(f"shortest={self.shortest} is above longest={self.longest}")
        return self


def recipe(settings: Settings, family: World | None) -> Settings:
    """The chosen initializer's defaults for this family's modulus."""
    name = str(settings.get("initializer", SlotConfig.model_fields["initializer"].default))
    if name not in (names := get_args(InitializerName)):
        hint = did_you_mean(name, names) or f"the initializers are {', '.join(names)}"
        raise bad_key(("initializer",), f"unknown initializer `{name}`", hint)
    book = tomllib.loads(
        (files("gw.learn.models.slots") / "recipes.toml").read_text(encoding="utf-8")
    )
    modulus = modulus_of(family) if family else book["usual_modulus"]
    if str(modulus) not in book["tasks"]:
        with_programs = [int(key) for key, task in book["tasks"].items() if task["longest"]]
        modulus = min(with_programs, key=lambda known: abs(math.log(known / modulus)))
    own = book["initializers"].get(name, {})
    at_modulus = own.pop("at", {}).get(str(modulus), {})
    return {**book["all"], **book["tasks"][str(modulus)], **own, **at_modulus}
