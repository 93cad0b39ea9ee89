"""Finds a world's files, on disk, in the bundle or in a manifest, and grounds them."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from gw.compiler.grounding.assembly import ground
from gw.compiler.grounding.caching import LibraryCache
from gw.compiler.support.files import read_text
from gw.compiler.world import World
from gw.dsl.diagnostics import SourceFile, bad_input, closest, did_you_mean
from gw.dsl.program import BUNDLED, GENRES, Program, link
from gw.dsl.sources import Sources
from gw.dsl.syntax import Pool
from gw.worlds.library import FOLDER, bundled_rules, bundled_source, file_names, short_name

_LARGEST_SOURCE = 4 * 2**20
_KEPT = LibraryCache()


def load(
    world: str | os.PathLike[str],
    *,
    rules: Iterable[str] = (),
    use: Iterable[str | os.PathLike[str]] = (),
    let: Mapping[str, int | str] | None = None,
) -> World:
    """Load a `.gw` file, or a bundled world by name.

    `rules` adds instances such as `"RowLink(1,6,k=3)"`, `use` makes the rules of other files
    visible to them, and `let` overrides top-level values. Faults raise one `InputError`.
    """
    files = _Files()
    return grounded(
        _linked(files.find(os.fspath(world), (".gw",), "world"), files, rules, use, let)
    )


def as_world(world: World | str | os.PathLike[str]) -> World:
    return world if isinstance(world, World) else load(world)


def load_base(
    world: str, *, rules: Iterable[str], use: Iterable[str], let: Mapping[str, int | str]
) -> World:
    """As `load`, but a family's pool, which may take seconds to ground, is left out."""
    files = _Files()
    program = _linked(files.find(world, (".gw",), "world"), files, rules, use, let)
    base = grounded(without_pool(program))
    has_pool = any(isinstance(statement, Pool) for statement in program.statements)
    return replace(base, warnings=()) if has_pool else base  # Its rules would seem unused.


def without_pool(program: Program) -> Program:
    return replace(program, statements=[s for s in program.statements if not isinstance(s, Pool)])


def loads(
    text: str,
    *,
    name: str = "world.gw",
    rules: Iterable[str] = (),
    use: Iterable[str | os.PathLike[str]] = (),
    let: Mapping[str, int | str] | None = None,
) -> World:
    """As `load`, for source text that stands in for a file called `name`."""
    return grounded(_linked(_as_source(name, text), _Files(), rules, use, let))


def foreign_program(text: str, name: str, rules: Sequence[str] = ()) -> Program:
    """Text that came as data, and so may use bundled files but none of the user's."""

    def loader(importer: str, target: str) -> SourceFile:
        if importer != name:
            return _Files().used(importer, target)
        for file in (f"{target}.rule", f"{target}.gw"):
            if file in file_names():
                return bundled_source(file)
        raise bad_input(f"{name} may use only bundled files, and {target} is not one")

    return link(_as_source(name, text), loader, rules=rules)


def _as_source(name: str, text: str) -> SourceFile:
    _check_size(name, len(text))
    return SourceFile(name, io.StringIO(text.removeprefix("\ufeff"), newline=None).read())


def restore(sources: Sources) -> World:
    """The world that these sources gave. It reads no file, not even a bundled one."""
    return grounded(program_of(sources))


def program_of(sources: Sources) -> Program:
    def stored(name: str | None) -> SourceFile:
        if name is None or name not in sources.files:
            raise bad_input(f"the stored rules of {sources.entry} are incomplete")
        _check_size(name, len(sources.files[name]))
        return SourceFile(name, sources.files[name])

    def loader(importer: str, target: str) -> SourceFile:
        return stored(sources.imports.get(importer, {}).get(target))

    program = link(stored(sources.entry), loader, sources.uses, sources.lets, sources.rules)
    return replace(program, stored=True)


def _linked(
    entry: SourceFile,
    files: "_Files",
    rules: Iterable[str],
    use: Iterable[str | os.PathLike[str]],
    let: Mapping[str, int | str] | None,
) -> Program:
    uses = [os.fspath(target) for target in ([use] if isinstance(use, str) else use)]
    lets = {name: str(value) for name, value in (let or {}).items()}
    added = [rules] if isinstance(rules, str) else list(rules)
    return link(entry, files.used, uses, lets, added)


class _PicturedWorld(World):
    """Draws itself in a notebook, which the compiler's layer cannot do."""

    def _repr_svg_(self) -> str:
        from gw.worlds.drawing import svg

        return svg(self)


def grounded(program: Program) -> World:
    return _PicturedWorld(**vars(ground(program, bundled_rules, _KEPT)))


def _check_size(name: str, size: int) -> None:
    if size > _LARGEST_SOURCE:
        raise bad_input(f"{name}:1: the file is past the limit of {_LARGEST_SOURCE // 2**20} MB")


class _Files:
    """Reads each file once, under the first name by which it was reached."""

    def __init__(self) -> None:
        self._read: dict[Path, SourceFile] = {}

    def used(self, importer: str, target: str) -> SourceFile:
        if not importer:
            return self.find(target, (".rule", ".gw"), "file")
        if not target.startswith('"'):
            return self._bundled(
                target, (".rule", ".gw"), "bundled file", os.path.dirname(importer)
            )
        inside = importer.removeprefix(BUNDLED)
        folder = (Path(importer) if inside == importer else FOLDER / inside).parent
        return self._local(folder / target[1:-1], "use ")

    def find(self, name: str, suffixes: tuple[str, ...], noun: str) -> SourceFile:
        """What the command line means by `name`: a file if there is one, else a bundled one.

        Only `NAME`, `genres/NAME` or `worlds/NAME.gw` can be bundled. Any other is a file.
        """
        if not os.path.isfile(name):
            if (
                name.startswith("worlds/")
                and (file := name.removeprefix("worlds/")) in file_names()
            ):
                return bundled_source(file)
            if name.removeprefix(GENRES) == PurePath(name).stem:
                return self._bundled(name, suffixes, noun, "")
        return self._local(Path(name))

    def _bundled(self, name: str, suffixes: tuple[str, ...], noun: str, folder: str) -> SourceFile:
        for suffix in suffixes:
            if name + suffix in file_names():
                return bundled_source(name + suffix)
        stems = [short_name(file) for file in file_names() if file.endswith(suffixes)]
        hint = did_you_mean(name, stems) or "`gw worlds` and `gw rules` list what is bundled"
        if GENRES + name in stems:
            hint = f"did you mean `{GENRES}{name}`?"
        elif (genre := GENRES + name.removeprefix(GENRES)) + ".rule" in file_names():
            hint = f"`{genre}` has only rules: give your own file a grid, and `use {genre}`"
        for suffix in suffixes:
            if os.path.isfile(os.path.join(folder, name + suffix)):
                hint = f'for your own file, write "{name}{suffix}"'
        raise bad_input(f"there is no {noun} `{name}`", hint=hint)

    def _local(self, path: Path, prefix: str = "") -> SourceFile:
        if not os.path.isfile(path):
            siblings = (
                [file.name for file in path.parent.glob("*")] if os.path.isdir(path.parent) else []
            )
            hint = did_you_mean(path.name, siblings)
            if not hint and (bundled := closest(path.name, file_names(), 0.8)):
                hint = f"for the bundled one, write `{prefix}{short_name(bundled)}`"
            raise bad_input(f"there is no file {path}", hint=hint)
        real = path.resolve()
        if (
            real.is_relative_to(FOLDER)
            and (file := real.relative_to(FOLDER).as_posix()) in file_names()
        ):
            return bundled_source(file)
        if real not in self._read:
            _check_size(str(path), real.stat().st_size)
            self._read[real] = SourceFile(str(path), read_text(path))
        return self._read[real]
