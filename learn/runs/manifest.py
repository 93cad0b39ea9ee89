"""The files of a run, and what it says about itself in `run.json`."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt

from gw.compiler.support.files import keep_permissions, write_atomically
from gw.compiler.world import World
from gw.dsl.sources import Sources
from gw.worlds.datasets.store.varying import varying
from gw.worlds.loading import restore

VERSION = 2
MANIFEST = "run.json"
METRICS = "metrics.jsonl"
BEST = "best.safetensors"
LAST = "last.safetensors"
SEEN = "seen.npz"
SCORES = "scores.json"
STREAMED = "streamed.bin"
FILES = (MANIFEST, METRICS, BEST, LAST, SEEN, STREAMED, SCORES)
OWN_DATASET = "dataset"


class DatasetRecord(BaseModel):
    hash: str
    # From the run folder, and absolute unless it is inside, so that either folder may move.
    paths: list[str]


class Ancestor(BaseModel):
    """An earlier run, from whose weights this one comes."""

    family: Sources
    varied: tuple[str, ...]
    trained_worlds: list[tuple[str, ...]]
    puzzles_known: bool

    def worlds(self) -> list[World]:
        family = varying(restore(self.family), self.varied)
        if family.added or family.pool is None:
            return [family]
        return [family.with_rules(names) for names in self.trained_worlds]


class Outcome(BaseModel):
    steps: int
    seconds: float
    scores: dict[str, Any]


class Manifest(BaseModel):
    format: Literal["gw-run"] = "gw-run"
    version: int = VERSION
    config: dict[str, Any]
    parameters: int
    hardware: str
    versions: dict[str, str]
    dataset: DatasetRecord | None
    vocabulary: tuple[str, ...]
    description_length: NonNegativeInt
    family: Sources
    varied: tuple[str, ...] = ()  # The rules of a single world that served as its pool.
    generated: bool = False  # Its puzzles had clues, whose tokens are the `vocabulary`.
    trained_worlds: list[tuple[str, ...]] | None = None
    # What a user's model has by default, so that a report can do without its code.
    defaults: dict[str, Any] | None = None
    ancestors: list[Ancestor] = []
    outcome: Outcome | None = None

    def write(self, folder: Path) -> None:
        write_atomically(folder / MANIFEST, self.model_dump_json(indent=2) + "\n")


def guard(path: Path) -> None:
    """Make a file of a run no more public than its manifest."""
    keep_permissions(path.with_name(MANIFEST), path)
