"""Small JSON files whose content can be worked out again, so that a damaged one counts as none."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from gw.compiler.support.files import write_atomically
from gw.worlds.datasets.store.manifest import content_hash

_Note = TypeVar("_Note")


def write_note(path: Path, kind: type[_Note], note: _Note, subject: str = "") -> None:
    fields = {"subject": subject, "note": TypeAdapter(kind).dump_python(note, mode="json")}
    write_atomically(path, json.dumps({**fields, "content_hash": content_hash(fields)}))


def read_note(path: Path, kind: type[_Note], subject: str = "") -> _Note | None:
    """What was written about this subject, if it is there and whole."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        fields = json.loads(path.read_bytes())
        if fields["subject"] == subject and fields["content_hash"] == content_hash(fields):
            return TypeAdapter(kind).validate_python(fields["note"])
    return None
