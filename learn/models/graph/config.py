"""The settings of the graph model."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from gw.learn.models.config import PuzzleConfig

_UNITS_A_THREAD = 4096  # Hidden units over all lanes. The default has 256 at most.


class GraphConfig(PuzzleConfig):
    """A batch is a queue of puzzles, of which `lanes` are being solved at a time."""

    test_time: ClassVar[frozenset[str]] = PuzzleConfig.test_time | {
        "chains",
        "examples",
        "habit",
        "halting",
        "noise",
        "pacing",
        "restlessness",
        "search",
        "thermostat",
    }

    most_mismatched: ClassVar[int | None] = 250  # Told the wrong rules, it thinks to full depth.

    width: int = Field(8, ge=1, le=1024)  # Of the memory of each (cell, symbol).
    hidden: int = Field(16, ge=1, le=4096)
    lanes: int = Field(16, ge=1, le=4096)
    unroll: int = Field(16, ge=1, le=256)  # Steps of thought between two optimizer steps.
    rounds: int = Field(16, ge=1, le=4096)  # Optimizer steps on each queue.
    search: bool = False  # Also score an exact search under what the reader believes.
    halting: bool = True
    noise: float = Field(0.25, ge=0, le=100)
    restlessness: float = Field(0.45, ge=0, le=100)
    # A run that was stored without one of these had its default. The preset turns them on.
    reader: Literal["rules", "links"] = "links"
    merging: bool = False
    anchor: float = Field(0, ge=0, le=100)
    habit: float = Field(0.03, ge=0, le=1)
    thermostat: float = Field(0, ge=0, le=100)
    chains: int = Field(1, ge=1, le=256)
    pacing: bool = False
    wariness: float = Field(0, ge=0, le=100)

    @model_validator(mode="after")
    def _search_has_a_reader(self) -> Self:
        if self.search and (self.setup == "compiled" or self.reader != "rules"):
            raise ValueError("`search` needs a setup other than compiled, and reader=rules")
        return self

    @property
    def useful_threads(self) -> int:
        return max(1, self.lanes * self.hidden // _UNITS_A_THREAD)
