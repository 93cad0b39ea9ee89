"""What `gw compile` writes, and its record of the world last compiled in a folder."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from gw.compiler.analysis.domains import confined, domains_of
from gw.compiler.engines.boolean.clauses import Formula
from gw.compiler.engines.sat.encoder import encode
from gw.compiler.support.files import (
    read_text,
    refuse_existing,
    replacing,
    sole_writer,
    write_atomically,
)
from gw.compiler.world import Description, World
from gw.dsl.diagnostics import bad_input

_VERSION = 1
_BUILD = Path("build")
_MANIFEST = ".compiled.json"
_LAST_COMPILED = _BUILD / ".last-compiled.json"
_CLAUSES_A_BLOCK = 50_000


@dataclass(frozen=True, slots=True)
class Compilation:
    """The size of the CNF, the description tokens, the names in the pool and the files written."""

    name: str
    variables: int
    clauses: int
    tokens: tuple[Description, ...]
    pool: tuple[str, ...]
    files: tuple[Path, ...]

    def __str__(self) -> str:
        lines = [f"{self.name}: {self.variables:,} variables, {self.clauses:,} clauses"]
        for title, items in (
            ("description tokens", [" ".join(tokens) for tokens in self.tokens]),
            (f"pool of {len(self.pool)}", self.pool),
            ("files", self.files),
        ):
            if items:
                lines += [title, *(f"  {item}" for item in items)]
        return "\n".join(lines)


def compile_world(
    world: World, output: str | Path | None = None, *, force: bool = False
) -> Compilation:
    """Write the world, givens included, as DIMACS, a CP-SAT model and tokens, to `build/<name>/`.

    Earlier output is replaced. Any other file of the same name needs `force`.
    """
    puzzle = confined(world, domains_of(world.board, world.givens))
    formula = encode(puzzle)
    blocks = list(_dimacs_blocks(formula))
    clauses = sum(block.count("\n") for block in blocks)
    header = (
        f"c Variable cell * {len(world.board.symbols)} + symbol + 1 says that a cell holds a "
        "symbol, both counted from 0.\n"
        f"p cnf {formula.variables} {clauses}\n"
    )
    from gw.compiler.engines.cpsat.model import build_model

    contents = {
        f"{world.name}.cnf": "".join([header, *blocks]),
        f"{world.name}.variables.json": _versioned(_variable_map(world)),
        f"{world.name}.cpsat.pbtxt": str(build_model(puzzle)),
        f"{world.name}.tokens.json": _versioned({"tokens": world.tokens}),
    }
    folder = _BUILD / world.name if output is None else Path(output)
    _write(folder, contents, force)
    pool = tuple(rule.name for rule in world.pool.instances) if world.pool else ()
    files = tuple(folder / name for name in contents)
    return Compilation(world.name, formula.variables, clauses, world.tokens, pool, files)


def _dimacs_blocks(formula: Formula) -> Iterator[str]:
    clauses = formula.clauses()
    while block := list(islice(clauses, _CLAUSES_A_BLOCK)):
        yield "".join([f"{' '.join(map(str, clause))} 0\n" for clause in block])


def _variable_map(world: World) -> dict[str, Any]:
    board, symbols = world.board, len(world.board.symbols)
    cells = {
        board.cell_name(cell): {
            symbol: cell * symbols + place + 1 for place, symbol in enumerate(board.symbols)
        }
        for cell in range(board.size)
    }
    return {"height": board.height, "width": board.width, "symbols": board.symbols, "cells": cells}


def _write(folder: Path, contents: Mapping[str, str], force: bool) -> None:
    with sole_writer(folder):
        manifest = folder / _MANIFEST
        ours = _read_record(manifest, files=list)["files"] if manifest.exists() else []
        for name in contents:
            refuse_existing(folder / name, force or name in ours)
        # The names are claimed first, so that a killed run leaves nothing that blocks the next.
        claimed = [*ours, *(name for name in contents if name not in ours)]
        write_atomically(manifest, _versioned({"files": claimed}))
        # All are written before any is replaced, so that a full disk leaves no mix of two worlds.
        with ExitStack() as files:
            for name, text in contents.items():
                files.enter_context(replacing(folder / name)).write_bytes(text.encode())


@dataclass(frozen=True, slots=True)
class Compiled:
    """The arguments that load a world again, so that later edits to its files count."""

    world: str
    rules: Sequence[str]
    use: Sequence[str]
    let: Mapping[str, str]


def remember(compiled: Compiled, folder: Path = Path()) -> None:
    """A folder that cannot be written to keeps no record, since the output may lie elsewhere."""
    if os.access(folder, os.W_OK) and not (folder / _BUILD).is_file():
        write_atomically(folder / _LAST_COMPILED, _versioned(asdict(compiled)))


def last_compiled(folder: Path = Path()) -> Compiled | None:
    """The world that `gw compile` last compiled in this folder, with its flags."""
    path = folder / _LAST_COMPILED
    if not path.exists():
        return None
    record = _read_record(path, world=str, rules=list, use=list, let=dict)

    def found(name: str) -> str:
        return str(folder / name) if (folder / name).is_file() else name

    use = [found(name) for name in record["use"]]
    return Compiled(found(record["world"]), record["rules"], use, record["let"])


def _versioned(fields: Mapping[str, object]) -> str:
    return json.dumps({"version": _VERSION, **fields}) + "\n"


def _read_record(path: Path, **kinds: type) -> dict[str, Any]:
    """A versioned JSON object with these fields, each a text or a collection of texts."""
    damaged = bad_input(f"{path} is damaged", hint="delete it, and run `gw compile` again")
    try:
        record = json.loads(read_text(path))
    except json.JSONDecodeError:
        raise damaged from None
    if not isinstance(record, dict) or not isinstance(record.get("version"), int):
        raise damaged
    if record["version"] > _VERSION:
        raise bad_input(f"{path} was written by a newer gw", hint="upgrade gw, or delete the file")
    for name, kind in kinds.items():
        field: Any = record.get(name)
        texts = field.values() if isinstance(field, dict) else field
        if type(field) is not kind or not all(isinstance(text, str) for text in texts):
            raise damaged
    return record
