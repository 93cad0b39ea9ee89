"""The LALR parser. Its tables take longer to build than most commands to run, so they are kept."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

import lark
from lark.lark import PostLex
from platformdirs import user_cache_path

from gw.dsl.builder import Builder

GRAMMAR = files("gw.dsl").joinpath("grammar.lark").read_text(encoding="utf-8")


class _KeepStrays(PostLex):
    """Lets a stray character reach the parser, which knows what it expected instead."""

    always_accept = ("STRAY",)

    def process(self, stream: Iterator[lark.Token]) -> Iterator[lark.Token]:
        return stream


@cache
def lalr() -> Any:
    # Lark unpickles its cache, so it lives in the user's own folder, and never in a shared one.
    # Lark itself rebuilds a stale or damaged file, and does without one that it cannot write.
    folder = user_cache_path("gw")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return lark.Lark(
        GRAMMAR,
        parser="lalr",
        lexer="basic",
        postlex=_KeepStrays(),
        transformer=Builder(),
        cache=str(folder / "grammar") if os.access(folder, os.W_OK) else False,
    )
