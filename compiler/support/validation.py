"""What pydantic refuses, as gw's own messages. Each keeps the path of the key at fault."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel, ValidationError

from gw.compiler.support.files import read_text, refuse_newer
from gw.dsl.diagnostics import Diagnostic, InputError, did_you_mean

KeyPath: TypeAlias = tuple[str | int, ...]

_LONGEST_VALUE = 40
_MOST_PROBLEMS = 5
_M = TypeVar("_M", bound=BaseModel)


class _Versioned(BaseModel):
    version: int


@dataclass(frozen=True, slots=True)
class KeyProblem(Diagnostic):
    """A problem with the value at `key`. Whoever knows the file can find its line from that."""

    key: KeyPath = ()


def bad_key(key: KeyPath, title: str, hint: str = "") -> InputError:
    return InputError(KeyProblem(title, hint=hint, key=key))


def invalid(
    error: ValidationError,
    subject: str = "",
    *,
    model: type[BaseModel] | None = None,
    within: KeyPath = (),
    noun: str = "key",
    hint: str = "",
) -> InputError:
    """The error to raise. Its titles read `subject: path.to.key=value: what is wrong`.

    With the `model` that refused, an unknown key gets a suggestion. `within` is the path of the
    value that was validated, and `noun` is what the user calls a key.
    """
    problems: dict[KeyPath, KeyProblem] = {}
    for found in error.errors():
        path = tuple(part for part in found["loc"] if part != "[key]")
        key = (*within, *path)
        if found["type"] == "extra_forbidden":
            advice = _suggestion(model, path, noun) if model else hint
            problem = KeyProblem(f"unknown {noun} `{key[-1]}`", hint=advice, key=key)
        else:
            reason = found["msg"].removeprefix("Value error, ")
            if found["type"] == "model_type":  # Its message names a class of ours.
                reason = "Input should be an object with keys"
            shown = "" if found["type"] == "missing" else _shown(found["input"], key)
            place = ".".join(map(str, key)) + shown
            problem = KeyProblem(f"{place}: {reason}" if place else reason, hint=hint, key=key)
        if subject:
            problem = replace(problem, title=f"{subject}: {problem.title}")
        problems.setdefault(key, problem)
        if len(problems) == _MOST_PROBLEMS:
            break
    return InputError(*problems.values())


def damaged(error: ValidationError, path: object, hint: str = "") -> InputError:
    """For a file that gw wrote, where one problem says enough."""
    return InputError(invalid(error, f"{path} is damaged", hint=hint).diagnostics[0])


def read_versioned(path: Path, model: type[_M], version: int, hint: str = "") -> _M:
    """A JSON file that gw wrote. A newer one is refused as that, whatever its other fields."""
    text = read_text(path)
    try:
        refuse_newer(path, _Versioned.model_validate_json(text).version, version)
        return model.model_validate_json(text)
    except ValidationError as error:
        raise damaged(error, path, hint) from None


def _shown(value: object, key: KeyPath) -> str:
    plain = isinstance(value, str | int | float) and 0 < len(str(value)) <= _LONGEST_VALUE
    return f"={value}" if key and plain and value != key[-1] else ""


def _suggestion(model: type[BaseModel], path: KeyPath, noun: str) -> str:
    schema = model.model_json_schema()
    tables, word = schema.get("$defs", {}), str(path[-1])
    known = _keys_at(schema, path[:-1], tables)
    if any(word in table.get("properties", ()) for table in (schema, *tables.values())):
        return "it belongs in another table, or above the first one"
    return did_you_mean(word, known) or f"the {noun}s are {', '.join(known)}"


def _keys_at(schema: Any, path: Sequence[str | int], tables: dict[str, Any]) -> list[str]:
    """The keys that a JSON schema allows in the table at `path`."""
    if not isinstance(schema, dict):
        return []
    if "$ref" in schema:
        return _keys_at(tables[schema["$ref"].rpartition("/")[2]], path, tables)
    if "anyOf" in schema:
        return [key for choice in schema["anyOf"] for key in _keys_at(choice, path, tables)]
    named = schema.get("properties", {})
    if not path:
        return list(named)
    inner = named.get(path[0]) or schema.get("items") or schema.get("additionalProperties")
    return _keys_at(inner, path[1:], tables)
