"""Reading a user's TOML file into a pydantic model, with errors that point at their line."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from gw.compiler.support.files import read_text
from gw.compiler.support.validation import KeyProblem, invalid
from gw.dsl.diagnostics import InputError, SourceFile, Span, bad_input

_Model = TypeVar("_Model", bound=BaseModel)
_Item = TypeVar("_Item")

# A list, or one value that stands for a list of it.
Several: TypeAlias = Annotated[
    tuple[_Item, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])
]


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


def read_toml(path: Path) -> tuple[dict[str, Any], SourceFile]:
    source = SourceFile(str(path), read_text(path))
    try:
        return tomllib.loads(source.text), source
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        span = source.line_span(int(line[1])) if line else None
        raise bad_input(f"{path} is not TOML: {error}", span) from None


def validated(model: type[_Model], fields: dict[str, Any], source: SourceFile) -> _Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise placed(invalid(error, source.name, model=model), source) from None


def placed(error: InputError, source: SourceFile) -> InputError:
    """The error, with each problem that names a key pointing at that key's line."""
    return InputError(
        *(
            replace(problem, span=key_span(source, problem.key))
            if isinstance(problem, KeyProblem) and not problem.span
            else problem
            for problem in error.diagnostics
        )
    )


def key_span(source: SourceFile, keys: Sequence[str | int]) -> Span | None:
    """Where the innermost of these nested keys is written, as far as they can be followed."""
    code = re.sub(r"#.*", lambda comment: " " * len(comment[0]), source.text)
    span = None
    for key in (key for key in keys if isinstance(key, str)):
        written = re.compile(rf"(?<![\w-]){re.escape(key)}(?=[\"']?\s*[=.\]])")
        if found := written.search(code, span.end if span else 0):
            span = Span(source, *found.span())
    return span
