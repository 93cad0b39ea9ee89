"""A model in a file of the user's: loading the code that they name, and showing its mistakes."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from hashlib import sha256
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import Self

from pydantic import ConfigDict, create_model

from gw.compiler.support.jobs import JobError
from gw.compiler.support.validation import bad_key
from gw.dsl.diagnostics import InputError, SourceFile, Span, bad_input
from gw.learn.models.config import Config, PuzzleConfig, Settings
from gw.learn.models.interface import ModelKind

_DIGITS = 16
_GW = Path(__file__).resolve().parents[2]
_LOADED: dict[type[Config], tuple[ModelKind, Path]] = {}


class StoredConfig(PuzzleConfig):
    """The settings of a run whose code was not named. The model's own are taken on trust."""

    model_config = ConfigDict(extra="allow")

    code: str

    def at_test_time(self, settings: Settings) -> Self:
        return self.checked({**self.model_dump(), **settings})


def is_own(model: str) -> bool:
    """A bare word is one of gw's models, so that a slip of the hand imports nothing."""
    return "." in model or "/" in model


def is_file(model: str) -> bool:
    return model.endswith(".py")


def title(model: str) -> str:
    """What a run calls the model. It holds no folder, so the file may move."""
    return Path(model).name


def not_named(model: str) -> InputError:
    return bad_input(
        f"this run's model is {model}, and gw runs no code that you have not named",
        hint=f"add --model {model}" + ", with its path" * is_file(model),
    )


def load_own(model: str) -> ModelKind:
    """Run the file or module. Its config gains the setting `code`, a hash of its text."""
    path, package = (Path(model), "") if is_file(model) else _module_file(model)
    if not path.is_file():
        raise bad_key(("model",), f"there is no file {model}")
    try:
        text = decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError) as error:
        raise bad_input(f"{path} is not Python text: {error}") from None
    return _run(path.resolve(), package, text)


def loaded_kind(config: Config) -> ModelKind | None:
    return _LOADED[type(config)][0] if type(config) in _LOADED else None


def file_of(config: type[Config]) -> Path | None:
    return _LOADED[config][1] if config in _LOADED else None


def _module_file(name: str) -> tuple[Path, str]:
    hint = "a model is graph, recurrent, initializer, FILE.py or PACKAGE.MODULE"
    unknown = bad_key(("model",), f"there is no module `{name}`", hint)
    if not all(map(str.isidentifier, parts := name.split("."))):
        raise unknown
    if Path(parts[0]).is_dir() and not find_spec(parts[0]):
        _search_last(Path.cwd())
    top = find_spec(parts[0])
    if top is None or not top.submodule_search_locations:
        raise unknown
    with blaming(Path(next(iter(top.submodule_search_locations)), "__init__.py").resolve()):
        try:
            spec = find_spec(name)
        except ModuleNotFoundError as error:
            raise unknown if f"{name}.".startswith(f"{error.name}.") else error from None
    if spec is None or not is_file(spec.origin or ""):
        raise unknown
    return Path(str(spec.origin)), spec.parent or ""


def _search_last(folder: Path) -> None:
    """Last, so that no file there stands in for a library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


@cache
def _run(path: Path, package: str, text: str) -> ModelKind:
    """The very text that was hashed is run, and never an older import or a cached `.pyc`."""
    code = sha256(text.encode()).hexdigest()[:_DIGITS]
    module = sys.modules[f"gw_model_{code}"] = ModuleType(f"gw_model_{code}")
    module.__file__, module.__package__ = str(path), package
    if not package:
        _search_last(path.parent)
    with blaming(path):
        exec(compile(text, path, "exec", dont_inherit=True), vars(module))
    kind = getattr(module, "MODEL", None)
    if not isinstance(kind, ModelKind) or kind.solver is None:
        hint = "end it with `MODEL = gw.learn.define_model(YourSolver, YourConfig)`"
        raise bad_input(f"{shown(path)} defines no model", hint=hint)
    config = create_model(kind.config.__name__, __base__=kind.config, code=(str, code))
    _LOADED[config] = replace(kind, config=config), path
    return _LOADED[config][0]


@contextmanager
def blaming(path: Path | None) -> Iterator[None]:
    """Turn what goes wrong in this file, or in one beside it, into an error at its line."""
    try:
        yield
    except (InputError, JobError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        if path is None:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        places = [(frame.filename, frame.lineno) for frame in frames]
        cause = str(error)
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
            cause = error.msg
        cause = f"{type(error).__name__}: {cause}".removesuffix(": ")
        spans = [_line(Path(f), n) for f, n in places if n and _is_users(Path(f), path)]
        if spans:
            callers = ", ".join(map(str, spans[-2::-1][:5]))
            raise bad_input(cause, spans[-1], hint=callers and f"called from {callers}") from error
        if any(frame.name == "backward" for frame in frames):
            raise bad_input(f"a loss of {shown(path)} has no gradient: {cause}") from error
        raise


def mistake_in(method: object, cause: str) -> InputError:
    """An error about what a method gave back, at the line where it is defined."""
    code = getattr(method, "__code__", None)
    if code is None or not Path(code.co_filename).is_file():
        return bad_input(cause)
    return bad_input(cause, _line(Path(code.co_filename), code.co_firstlineno))


def _is_users(file: Path, model: Path) -> bool:
    if file == model or not file.is_file():
        return file == model
    file = file.resolve()
    others = (_GW / "learn", _GW / "compiler", _GW / "worlds", Path(sys.base_prefix, "lib"))
    if not file.is_relative_to(model.parent) or any(map(file.is_relative_to, others)):
        return False
    return "site-packages" not in file.relative_to(model.parent).parts


def _line(path: Path, number: int) -> Span:
    text = path.read_text("utf-8-sig", errors="replace")
    whole = SourceFile(shown(path), text).line_span(number)
    return whole._replace(start=whole.end - len(whole.text.lstrip()))


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
