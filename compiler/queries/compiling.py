"""What `gw compile` writes, and its record of the world last compiled in a folder."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from gw.compiler.analysis.domains import confined, domains_of
from gw.compiler.engines.boolean.clauses import Formula
from gw.compiler.engines.sat.encoder import encode
from gw.compiler.support.files import (
    refuse_existing,
    replacing,
    sole_writer,
    write_atomically,
)
from gw.compiler.support.validation import read_versioned
from gw.compiler.world import Description, World, spelt

_VERSION = 1
_IF_DAMAGED = "delete it, and run `gw compile` again"
_BUILD = Path("build")
_MANIFEST = ".compiled.json"
_LAST_COMPILED = _BUILD / ".last-compiled.json"
_CLAUSES_A_BLOCK = 50_000


class _Manifest(BaseModel):
    files: list[str]


class Compiled(BaseModel):
    """The arguments that load a world again, so that later edits to its files count."""

    world: str
    rules: list[str]
    use: list[str]
    let: dict[str, str]


@dataclass(frozen=True, slots=True)
class Compilation:
    """The size of the CNF, the description tokens, the names in the pool and the files written.

    `pool_tokens` has each pool rule's tokens, and `undescribed` names the rules that lack them.
    """

    name: str
    variables: int
    clauses: int
    tokens: tuple[Description, ...]
    pool: tuple[str, ...]
    files: tuple[Path, ...]
    pool_tokens: dict[str, tuple[Description, ...]] = field(default_factory=dict, hash=False)
    undescribed: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [f"{self.name}: {self.variables:,} variables, {self.clauses:,} clauses"]
        width = max(map(len, self.pool), default=0)
        pool = [f"{name:{width}}  {spelt(tokens)}" for name, tokens in self.pool_tokens.items()]
        for title, items in (
            ("description tokens", [" ".join(tokens) for tokens in self.tokens]),
            (f"pool of {len(self.pool)}", pool),
            ("rules with no description", self.undescribed),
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

    pool = {rule.name: rule.descriptions for rule in world.pool.instances} if world.pool else {}
    tokens = {"tokens": world.tokens, **({"pool": pool} if pool else {})}
    contents = {
        f"{world.name}.cnf": "".join([header, *blocks]),
        f"{world.name}.variables.json": _versioned(_variable_map(world)),
        f"{world.name}.cpsat.pbtxt": str(build_model(puzzle)),
        f"{world.name}.tokens.json": _versioned(tokens),
    }
    folder = _BUILD / world.name if output is None else Path(output)
    _write(folder, contents, force)
    # A model is never told of a family's base, so that needs no description.
    told = (*world.pool.instances, *world.added) if world.pool else world.rules
    undescribed = tuple(dict.fromkeys(rule.name for rule in told if not rule.descriptions))
    files = tuple(folder / name for name in contents)
    return Compilation(
        world.name, formula.variables, clauses, world.tokens, tuple(pool), files, pool, undescribed
    )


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
        earlier = manifest.exists() and read_versioned(manifest, _Manifest, _VERSION, _IF_DAMAGED)
        ours = earlier.files if earlier else []
        for name in contents:
            refuse_existing(folder / name, force or name in ours)
        # The names are claimed first, so that a killed run leaves nothing that blocks the next.
        claimed = [*ours, *(name for name in contents if name not in ours)]
        write_atomically(manifest, _versioned({"files": claimed}))
        # All are written before any is replaced, so that a full disk leaves no mix of two worlds.
        with ExitStack() as files:
            for name, text in contents.items():
                files.enter_context(replacing(folder / name)).write_bytes(text.encode())


def remember(compiled: Compiled) -> None:
    """A folder that cannot be written to keeps no record, since the output may lie elsewhere."""

    def own(name: str) -> str:
        """Once this file is gone, its name must not find a bundled one."""
        could_be_bundled = not Path(name).suffix or name.startswith("worlds/")
        return os.path.join(".", name) if could_be_bundled and os.path.isfile(name) else name

    if os.access(".", os.W_OK) and not _BUILD.is_file():
        names = {"world": own(compiled.world), "use": [*map(own, compiled.use)]}
        write_atomically(_LAST_COMPILED, _versioned(compiled.model_dump() | names))


def last_compiled() -> Compiled | None:
    """The world that `gw compile` last compiled in this folder, with its flags."""
    if not _LAST_COMPILED.exists():
        return None
    return read_versioned(_LAST_COMPILED, Compiled, _VERSION, _IF_DAMAGED)


def _versioned(fields: Mapping[str, object]) -> str:
    return json.dumps({"version": _VERSION, **fields}) + "\n"
