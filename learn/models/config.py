"""The settings of a run. Each model extends them, and `--set` reaches every field."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gw.compiler.support.validation import bad_key, invalid

Setup: TypeAlias = Literal["none", "description", "examples", "compiled"]
Settings: TypeAlias = Mapping[str, object]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]

LENGTHS = frozenset({"steps", "minutes"})


def layered(*layers: Settings) -> dict[str, Any]:
    """Later settings win, and a length in steps or in minutes replaces both."""
    merged: dict[str, Any] = {}
    for layer in layers:
        if layer.keys() & LENGTHS:
            merged = {key: merged[key] for key in merged if key not in LENGTHS}
        merged |= layer
    return merged


class Config(BaseModel):
    """What the training loop reads. A run ends after `steps` or `minutes`, whichever is first."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=()
    )

    # The fields that may differ between training a model and using it.
    test_time: ClassVar[frozenset[str]] = frozenset({"checkpoint"})
    # Whether the model learns from a dataset's puzzles, and not from problems of its own.
    reads_dataset: ClassVar[bool] = False

    model: str
    preset: str = "default"
    seed: int = Field(0, ge=0)
    steps: int | None = Field(None, ge=0, le=10**12)
    minutes: float | None = Field(None, gt=0)
    batch: int = Field(64, ge=1, le=65_536)
    optimizer: Literal["adamw", "muon"] = "adamw"
    lr: float = Field(1e-3, gt=0, le=1e30)
    muon_lr: float = Field(1.5e-2, gt=0, le=1e30)
    beta1: float = Field(0.9, ge=0, lt=1)
    beta2: float = Field(0.999, ge=0, lt=1)
    weight_decay: float = Field(0.0, ge=0)
    clip: float | None = Field(None, gt=0)
    warmup: int = Field(0, ge=0)
    schedule: Literal["constant", "linear", "cosine"] = "constant"
    decay_share: float = Field(1.0, gt=0, le=1)
    validations: int = Field(8, ge=1, le=10_000)
    checkpoint: Literal["best", "last"] = "best"

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.steps is None and self.minutes is None:
            raise ValueError("a run needs `steps` or `minutes`")
        return self

    def __eq__(self, other: object) -> bool:
        """As a run stores them, so it makes no difference whether a model's code is loaded."""
        return isinstance(other, Config) and self.stored() == other.stored()

    def __hash__(self) -> int:
        return hash((self.model, self.seed, self.steps, self.lr, *self.condition.values()))

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @classmethod
    def checked(cls, settings: Settings) -> Self:
        """These settings as a config, or an `InputError` that names each bad one."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            refusal = invalid(error, model=cls, noun="setting")
            for key in settings.keys() & PuzzleConfig.model_fields.keys() - cls.model_fields.keys():
                hint = "only the models that solve puzzles have it"
                refusal = bad_key((key,), f"unknown setting `{key}`", hint)
            raise refusal from None

    @property
    def condition(self) -> dict[str, str]:
        """The settings that name a run among those of its model, such as its setup."""
        return {}

    @property
    def chosen_on(self) -> str | None:
        """The test level that chooses the weights, under a protocol that lets one."""
        return None

    @property
    def useful_threads(self) -> int:
        """Threads wait for each other after every operation, so small ones only lose by them."""
        return 1

    def in_plain_operations(self) -> Self:
        """The same model, computed so that torch's FLOP counter sees all of it."""
        return self

    def at_test_time(self, settings: Settings) -> Self:
        """This config with settings changed that leave the trained weights meaningful."""
        changed = self.checked({**self.model_dump(), **settings})
        for key in settings.keys() - self.test_time:
            if getattr(changed, key) != getattr(self, key):
                free = ", ".join(sorted(self.test_time))
                raise bad_key((key,), f"`{key}` was fixed in training", f"these may change: {free}")
        return changed


class PuzzleConfig(Config):
    """The settings that all models that solve puzzles share."""

    test_time: ClassVar[frozenset[str]] = Config.test_time | {"depth", "restarts", "eval_batch"}
    reads_dataset: ClassVar[bool] = True
    # How many puzzles of a level are asked again under another world's rules, if not all.
    most_mismatched: ClassVar[int | None] = None

    setup: Setup = "examples"
    examples: int = Field(2, ge=1, le=64)
    group: int = Field(1, ge=1)
    depth: int = Field(32, ge=1, le=100_000)
    restarts: int = Field(0, ge=0, le=10_000)
    eval_batch: int = Field(512, ge=1, le=65_536)
    validate_on: Literal["validation", "L0"] = "validation"
    validation_puzzles: int = Field(1000, ge=1)
    stream: bool = False  # Fresh puzzles of the training worlds stand in for the stored ones.
    warm_start: str | None = None  # The run whose weights it starts from.
    log_levels: bool = False  # Each validation also logs the test levels, which choose nothing.

    @model_validator(mode="after")
    def _groups_fill_a_batch(self) -> Self:
        if self.batch % self.group:
            raise ValueError(f"batch={self.batch} is not a multiple of group={self.group}")
        return self

    @property
    def useful_threads(self) -> int:
        """As many as torch is allowed, for a model of whose size gw knows nothing."""
        return sys.maxsize

    @property
    def condition(self) -> dict[str, str]:
        return {"setup": self.setup}

    @property
    def chosen_on(self) -> str | None:
        return "L0" if self.validate_on == "L0" and self.checkpoint == "best" else None
