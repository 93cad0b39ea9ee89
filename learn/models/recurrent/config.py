"""The recurrent model's settings. The defaults are the published model and recipe."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from gw.learn.models.config import PuzzleConfig, Share

_CHANNELS_A_THREAD = 4096  # Over a batch. The default preset has 2,048, and the paper's 131,072.


class RecurrentConfig(PuzzleConfig):
    test_time: ClassVar[frozenset[str]] = PuzzleConfig.test_time | {
        "masked",
        "halting",
        "halt_threshold",
        "noise",
        "precision",
        "kernels",
    }

    width: int = Field(256, ge=1, le=8192)
    expansion: float = Field(4.0, gt=0, le=64)
    blocks: int = Field(2, ge=1, le=64)
    fast_updates: int = Field(6, ge=1, le=1000)
    passes: int = Field(3, ge=1, le=1000)
    segments: int = Field(8, ge=1, le=1000)
    damping: float = Field(0.95, gt=0, le=1)
    noise: float = Field(0.01, ge=0)
    start_noise: float = Field(1.0, ge=0)
    loss: Literal["stablemax", "softmax"] = "stablemax"

    halting: bool = True
    halt_weight: float = Field(0.5, ge=0)
    halt_threshold: Share = 0.9

    injection: Literal["tokens", "composed", "cross_attention", "spatial", "film"] = "tokens"
    description_dropout: Share = 0.0
    masked: bool = False
    pad_to: int | None = Field(None, ge=1, le=16_384)

    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    kernels: Literal["auto", "plain", "lean", "compiled", "fused"] = "auto"

    @model_validator(mode="after")
    def _fits_the_setup(self) -> Self:
        if self.setup == "compiled":
            raise ValueError("the recurrent model cannot read compiled rules; use --model graph")
        if self.injection != "tokens" and self.setup != "description":
            raise ValueError(f"injection={self.injection} needs the setup `description`")
        if self.setup == "none" and (self.description_dropout or self.masked):
            raise ValueError("the setup `none` has no prefix to drop or mask")
        return self

    @property
    def useful_threads(self) -> int:
        return max(1, self.batch * self.width // _CHANNELS_A_THREAD)

    def in_plain_operations(self) -> Self:
        return self.model_copy(update={"kernels": "plain"})
