"""Splits: TOML files that say which rules of a pool training may not see, or not combine."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import product
from math import ceil
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from gw.compiler.support.tomls import Several, TomlTable, key_span, read_toml, validated
from gw.compiler.world import Pool, Rule
from gw.dsl.diagnostics import SourceFile, Span, bad_input, did_you_mean

_BUNDLED = Path(__file__).parent / "bundled"
_SLOTS = ("type", "axis", "position", "parameter")
_SPELLING = re.compile(r"(?<=[(,])\s*\w+\s*=|\s")
_CHOICES_SHOWN = 12


def _as_selector(value: object) -> object:
    if not isinstance(value, str | dict | Selector):
        raise ValueError(f"a selector is a name in quotes or a table, not {value!r}")
    return {"name": value} if isinstance(value, str) else value


class Selector(TomlTable):
    """The instances that match every key given, each in one of its choices."""

    name: Several[str] = ()
    type: Several[str] = ()
    axis: Several[str] = ()
    position: Several[str] = ()
    parameter: Several[str] = ()

    @model_validator(mode="after")
    def _needs_a_key(self) -> Self:
        if not any(choices for _, choices in self):
            raise ValueError(f"a selector needs one of name, {', '.join(_SLOTS)}")
        return self

    def matches(self, rule: Rule) -> bool:
        return _chosen(self.name, rule.name, rule.kind) and any(
            all(_chosen(getattr(self, slot), t) for slot, t in zip(_SLOTS, tokens, strict=True))
            for tokens in rule.descriptions or [("",) * len(_SLOTS)]
        )

    def __str__(self) -> str:
        return ", ".join(f"{key} = {' or '.join(choices)}" for key, choices in self if choices)


def _chosen(choices: tuple[str, ...], *texts: str) -> bool:
    """Spaces and the names of arguments do not count, and `*` stands for any text."""
    patterns = [_SPELLING.sub("", choice).replace("[", "[[]") for choice in choices]
    return not choices or any(fnmatchcase(_SPELLING.sub("", t), p) for p in patterns for t in texts)


_Selectors = Several[Annotated[Selector, BeforeValidator(_as_selector)]]


def _as_pair(value: object) -> object:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError(
            f'a pair is two selectors, as in [["AntiKing", "AntiKnight"]], not {value!r}'
        )
    return value


_Pair = Annotated[tuple[_Selectors, _Selectors], BeforeValidator(_as_pair)]


class Split(TomlTable):
    """A world is *exposed* if it holds a `rationed` rule, or mixes `keep_apart` rules with others,
    or holds a pair that is `never_together`. `test_let` gives the values that enlarge the grid.

    Of every `out_of` training worlds, `exposed` are. Splits that differ in `exposed` alone, up to
    `most_exposed`, are the levels of one dial and share their test worlds.
    """

    name: str
    hold_out: _Selectors = ()
    hold_out_share: float = Field(default=0.0, ge=0, lt=1)
    keep_apart: _Selectors = ()
    rationed: _Selectors = ()
    never_together: tuple[_Pair, ...] = ()
    test_let: dict[str, str] = {}
    exposed: NonNegativeInt = 0
    most_exposed: NonNegativeInt = 0
    out_of: PositiveInt = 500

    @model_validator(mode="after")
    def _is_one_dial(self) -> Self:
        if not self.exposed <= self.most_exposed < self.out_of:
            numbers = f"{self.exposed}, {self.most_exposed} and {self.out_of}"
            raise ValueError(f"a dial needs exposed <= most_exposed < out_of, not {numbers}")
        ways = [key for key in ("keep_apart", "rationed", "never_together") if getattr(self, key)]
        if len(ways) > 1:
            raise ValueError(f"a split takes {ways[0]} or {ways[1]}, not both")
        if self.most_exposed and not ways:
            raise ValueError("a dial needs keep_apart or rationed, or never_together")
        return self

    def exposed_among(self, worlds: int) -> tuple[int, int]:
        """How many of this many training worlds are exposed: at this level, and at the top one."""
        here, most = (ceil(n * worlds / self.out_of) for n in (self.exposed, self.most_exposed))
        return min(here, worlds - 1), min(most, worlds - 1)


NO_SPLIT = Split(name="none")


class _SplitFile(Split):
    """The keys that a file may have, so that a wrong one is compared with all of them."""

    extends: str | None = None


class Groups:
    """The instances that a split names in one pool."""

    def __init__(self, split: Split, pool: Pool) -> None:
        self.held_out = _select(split.hold_out, pool)
        self.apart = _select(split.keep_apart, pool)
        self.rationed = _select(split.rationed, pool) - self.held_out
        self._listed = [(_select(a, pool), _select(b, pool)) for a, b in split.never_together]
        self.separates = bool(self.apart or self._listed)

    def listed_pairs(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """The pairs of these rules that are `never_together`, each in order and once."""
        held = frozenset(names)
        found = (pair for a, b in self._listed for pair in product(a & held, b & held))
        return sorted({(min(pair), max(pair)) for pair in found if pair[0] != pair[1]})

    def mixes(self, names: tuple[str, ...] | frozenset[str]) -> bool:
        """Whether two of these rules are such as the split separates."""
        if self._listed:
            return bool(self.listed_pairs(names))
        return not self.apart.isdisjoint(names) and not self.apart.issuperset(names)

    def exposes(self, names: tuple[str, ...]) -> bool:
        return self.mixes(names) or not self.rationed.isdisjoint(names)


def _select(selectors: tuple[Selector, ...], pool: Pool) -> frozenset[str]:
    return frozenset(r.name for r in pool.instances if any(s.matches(r) for s in selectors))


def _refuse_unmatched(split: Split, pool: Pool, source: SourceFile) -> None:
    """Each choice must find something, or a misspelt one would leave its rules in training."""
    paired = (selector for pair in split.never_together for side in pair for selector in side)
    for selector in (*split.hold_out, *split.keep_apart, *split.rationed, *paired):
        each = [(key, choice) for key, choices in selector for choice in choices]
        # First alone, to blame the right key, and then together with the other keys.
        for others in ({}, dict(selector)):
            for key, choice in each:
                narrowed = Selector(**{**others, key: (choice,)})
                if not any(map(narrowed.matches, pool.instances)):
                    title = f"the split `{split.name}` selects {narrowed}, and no pool rule matches"
                    hint = "`gw compile FAMILY` lists the pool"
                    hint = hint if others else _known(key, choice, pool) or hint
                    raise bad_input(title, _span_of(choice, source), hint=hint)
    for first, second in split.never_together:
        sides = _select(first, pool), _select(second, pool)
        if not all(sides) or len(sides[0] | sides[1]) < 2:
            title = f"a pair of the split `{split.name}` selects no two different rules"
            raise bad_input(title, key_span(source, ["never_together"]))


def _known(key: str, choice: str, pool: Pool) -> str:
    if key == "name":
        return did_you_mean(choice, {n for rule in pool.instances for n in (rule.name, rule.kind)})
    slot = _SLOTS.index(key)
    known = sorted({tokens[slot] for rule in pool.instances for tokens in rule.descriptions})
    if not known:
        return "no pool rule has a `describe`, so select by name"
    shown = ", ".join(f'"{token}"' for token in known[:_CHOICES_SHOWN])
    more = ", ..." * (len(known) > _CHOICES_SHOWN)
    return did_you_mean(choice, known) or f"in this pool, {key} is one of {shown}{more}"


def _span_of(choice: str, source: SourceFile) -> Span | None:
    found = re.search(rf"(?m)^[^#\n]*?(?<!\w)({re.escape(choice)})(?!\w)", source.text)
    return Span(source, *found.span(1)) if found else None


def bundled_splits() -> list[str]:
    return sorted(path.stem for path in _BUNDLED.glob("*.toml"))


def load_split(split: str | Path, pool: Pool | None = None) -> Split:
    """A bundled split by its name, or a TOML file. Its selectors must match rules of `pool`."""
    path = _BUNDLED / f"{split}.toml" if split in bundled_splits() else Path(split)
    if not path.is_file():
        hint = did_you_mean(str(split), bundled_splits())
        hint = hint or f"the bundled splits are {', '.join(bundled_splits())}"
        raise bad_input(f"`{split}` is neither a bundled split nor a file", hint=hint)
    fields, source = read_toml(path)
    if not fields.keys() - {"name"}:
        hint = (
            'say what training may not see, as in `hold_out = ["AntiKnight"]`, or `hold_out = []`'
        )
        raise bad_input(f"{path} is an empty split", hint=hint)
    inherited = {}
    if (parent := fields.get("extends")) is not None:
        if parent not in bundled_splits():
            span, hint = key_span(source, ["extends"]), did_you_mean(str(parent), bundled_splits())
            raise bad_input(f"`{parent}` is not a bundled split", span, hint=hint)
        inherited = dict(load_split(parent))
    fields = {**inherited, "name": path.stem, **fields}
    if not fields.get("most_exposed"):
        fields["most_exposed"] = fields.get("exposed", 0)
    checked = validated(_SplitFile, fields, source)
    loaded = Split(**{key: value for key, value in checked if key != "extends"})
    if pool:
        _refuse_unmatched(loaded, pool, source)
    return loaded
