"""Reading a user's TOML file into a pydantic model, with errors that point at their line."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from gw.compiler.support.files import read_text
from gw.dsl.diagnostics import SourceFile, Span, bad_input, did_you_mean

_Model = TypeVar("_Model", bound=BaseModel)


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
        first = error.errors()[0]
    keys = [part for part in first["loc"] if isinstance(part, str)]
    span = key_span(source, keys)
    if first["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        tables = (schema, *schema.get("$defs", {}).values())
        known = {key for table in tables for key in table.get("properties", ())}
        if keys[-1] in known:
            hint = "it belongs in another table, or above the first one"
        else:
            hint = did_you_mean(keys[-1], known) or f"the keys are {', '.join(sorted(known))}"
        raise bad_input(f"{source.name}: unknown key `{keys[-1]}`", span, hint=hint)
    message = first["msg"].removeprefix("Value error, ")
    raise bad_input(": ".join(filter(None, (source.name, ".".join(keys), message))), span)


def key_span(source: SourceFile, keys: Sequence[str]) -> Span | None:
    """Where the innermost of these nested keys is written, as far as they can be followed."""
    code = re.sub(r"#.*", lambda comment: " " * len(comment[0]), source.text)
    span = None
    for key in keys:
        written = re.compile(rf"(?<![\w-]){re.escape(key)}(?=[\"']?\s*[=.\]])")
        if found := written.search(code, span.end if span else 0):
            span = Span(source, *found.span())
    return span
