"""What a dataset says about itself, in `manifest.json`."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, ValidationError

from gw.compiler.deduction.rating import Word
from gw.compiler.engines.interface import EngineName
from gw.compiler.support.files import refuse_newer
from gw.compiler.support.validation import invalid
from gw.dsl.diagnostics import Diagnostic, InputError, bad_input
from gw.dsl.sources import Sources
from gw.worlds.datasets.store.parts import ARRAY_FILES, PartName
from gw.worlds.datasets.store.splits import Split

VERSION = 2
MANIFEST = "manifest.json"
STAGING = ".building"
LARGER = "larger"
NOT_DRAWN = "no chosen world holds"
BASELINES, OVERLAPS, INDUCED = CACHES = "baselines.json", "overlaps.json", "induced.json"

Role: TypeAlias = Literal["train", "L1", "L2", "L3"]


class DamagedDataset(InputError):
    """A file of a dataset is missing, or is not what was written."""


def damaged(path: Path, cause: str) -> DamagedDataset:
    hint = "copy the dataset again, or rebuild it with --force"
    return DamagedDataset(Diagnostic(f"{path} {cause}", hint=hint))


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class WorldRecord(Record):
    """One world of a dataset. `blanks` is None where its puzzles are imported, or dug as far as
    they can be, or as far as their difficulty allows.

    `partners` are the places of the worlds that it has twins with. Each of its twins has several
    solutions without any one rule of some group in `needs`.
    """

    rules: tuple[str, ...]
    role: Role = "train"
    blanks: tuple[int, int] | None = None
    sampling: Literal["uniform", "biased", "unknown"] = "unknown"
    held_out: tuple[str, ...] = ()
    supported: bool | None = None
    partners: tuple[int, ...] = ()
    needs: tuple[tuple[str, ...], ...] = ()

    @property
    def support(self) -> str:
        return {True: "supported", False: "unsupported", None: ""}[self.supported]


class Recipe(Record):
    """Everything but the rule source that decides a dataset's puzzles."""

    kind: Literal["benchmark", "dug", "generated", "imported"]
    split: Split | None = None
    varied: tuple[str, ...] = ()  # The rules of a single world that serve as its pool.
    seed: NonNegativeInt = 0
    draw: NonNegativeInt = 0
    worlds: PositiveInt = 1
    puzzles: PositiveInt
    test_worlds: NonNegativeInt = 0
    test_puzzles: NonNegativeInt = 0
    blanks: tuple[NonNegativeInt, NonNegativeInt] | None = None
    minimal: bool = False
    all_clues: bool = False
    difficulty: Word | None = None
    twins: bool = False
    guesses: tuple[NonNegativeInt, NonNegativeInt] | None = None
    completions: tuple[PositiveInt, PositiveInt] | None = None
    min_grids: PositiveInt = 1
    symmetry: str = "none"
    uniform: bool = False
    strict: bool = False
    imported_hash: str | None = None
    tests_of: str | None = None  # The hash of the dataset whose levels these are, on a larger grid.


class Outline(Record):
    """All but the files. `left_out` says why a part is absent, and `dropped` counts rows so."""

    version: int = VERSION
    recipe: Recipe
    engine: EngineName | None
    left_out: dict[PartName, str] = {}
    dropped: dict[str, int] = {}
    replaced: dict[Role, int] = {}  # Worlds that could not give the puzzles asked for.
    unused: dict[str, str] = {}  # The pool rules that no world holds, with the reason.
    matched: dict[str, float] = {}  # The mean `guesses` or `completions` that every part aims at.
    sources: Sources
    worlds: tuple[WorldRecord, ...]

    @property
    def most_worlds(self) -> int:
        """Each generated puzzle is a world of its own, and they share one record."""
        return self.recipe.puzzles if self.recipe.kind == "generated" else len(self.worlds)


class FileRecord(Record):
    rows: PositiveInt
    sha256: str


class Manifest(Outline):
    files: dict[str, FileRecord]
    content_hash: str = ""

    def sealed(self) -> "Manifest":
        return self.model_copy(update={"content_hash": content_hash(self.model_dump(mode="json"))})


def content_hash(stored: Mapping[str, object]) -> str:
    """The hash of the fields as the file has them, so a later default alters no stored dataset."""
    fields = {key: value for key, value in stored.items() if key != "content_hash"}
    return sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def own_file(folder: Path, name: str) -> Path:
    """The path of a file that must be in `folder` itself."""
    path = folder / name
    if path.is_symlink():
        raise damaged(path, "is a link, and a dataset holds its own files")
    if not path.is_file():
        raise damaged(path, "is missing")
    return path


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).exists():
        if (folder / STAGING).is_dir():
            hint = "run the command that started it again, and it resumes"
            raise bad_input(f"the dataset in {folder} is not finished", hint=hint)
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        hint = "make one with `gw dataset -o DIR` or `gw dig -o DIR`"
        raise bad_input(f"{folder} is not a dataset: {cause}", hint=hint)
    path = own_file(folder, MANIFEST)
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise damaged(path, "is truncated or altered: it is not JSON") from None
    version = fields.get("version") if isinstance(fields, dict) else None
    if isinstance(version, int):
        refuse_newer(path, version, VERSION)
    has_hash = isinstance(fields, dict) and "content_hash" in fields
    if not has_hash and not any((folder / name).exists() for name in ARRAY_FILES):
        title = f"{folder} is not a dataset: its {MANIFEST} belongs to something else"
        raise bad_input(title, hint="choose another folder")
    try:
        manifest = Manifest.model_validate(fields)
    except ValidationError as error:
        cause = invalid(error, "is not a dataset's manifest").diagnostics[0].title
        raise damaged(path, cause) from None
    if manifest.content_hash != content_hash(fields):
        raise damaged(path, "was altered: it does not match its content hash")
    return manifest
