"""The LALR parser. Its tables take longer to build than most commands to run, so they are kept."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from hashlib import blake2b
from importlib.resources import files
from shutil import disk_usage
from sys import version
from tempfile import TemporaryDirectory
from typing import Any

import lark
from lark.lark import PostLex
from platformdirs import user_cache_path

from gw.dsl.builder import Builder

_ROOM_NEEDED = 2**20
GRAMMAR = files("gw.dsl").joinpath("grammar.lark").read_text(encoding="utf-8")


class _KeepStrays(PostLex):
    """Lets a stray character reach the parser, which knows what it expected instead."""

    always_accept = ("STRAY",)

    def process(self, stream: Iterator[lark.Token]) -> Iterator[lark.Token]:
        return stream


@cache
def lalr() -> Any:
    build = partial(
        lark.Lark,
        GRAMMAR,
        parser="lalr",
        lexer="basic",
        postlex=_KeepStrays(),
        transformer=Builder(),
    )
    # Lark unpickles its cache, so it must be the user's own, and never in a shared folder.
    digest = blake2b((GRAMMAR + lark.__version__ + version).encode(), digest_size=8).hexdigest()
    kept = user_cache_path("gw") / f"grammar-{digest}"
    with suppress(OSError):
        if kept.is_file():
            return build(cache=str(kept))
        kept.parent.mkdir(parents=True, exist_ok=True)
        if disk_usage(kept.parent).free < _ROOM_NEEDED:  # Lark logs a traceback if it cannot write.
            return build()
        with TemporaryDirectory(dir=kept.parent) as scratch:
            fresh = os.path.join(scratch, kept.name)
            parser = build(cache=fresh)
            os.replace(fresh, kept)
            return parser
    return build()
