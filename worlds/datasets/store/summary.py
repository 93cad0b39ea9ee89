"""What a dataset holds, as JSON fields and as text."""

import sys
from collections import Counter
from collections.abc import Sequence
from shutil import get_terminal_size
from textwrap import wrap
from typing import TYPE_CHECKING, Any

import numpy as np

from gw.worlds.datasets.store.arrays import runs
from gw.worlds.datasets.store.manifest import Manifest, WorldRecord
from gw.worlds.datasets.store.novelty import Experience, pairs
from gw.worlds.datasets.store.splits import Groups

if TYPE_CHECKING:
    from gw.worlds.datasets.store.dataset import Dataset


def summary_fields(dataset: "Dataset", manifest: Manifest) -> dict[str, Any]:
    recipe, worlds = manifest.recipe, dataset.worlds
    trained = Experience(world.rules for world in worlds if world.role == "train")
    pool = dataset.family.pool
    groups = Groups(recipe.split, pool) if recipe.split and pool else None
    parts: dict[str, dict[str, Any]] = {}
    for name, part in dataset.parts.items():
        members = [worlds[index] for index in dict.fromkeys(w for w, _ in runs(part.worlds))]
        parts[name] = {"worlds": len(members), "puzzles": len(part)}
        if members[0].role != "train":
            parts[name] |= _novelty(members, trained, groups)
    ranges = np.array([world.blanks for world in worlds if world.blanks])
    return {
        "path": str(dataset.path),
        "family": dataset.family.name,
        "split": dataset.split,
        "draw": recipe.draw,
        "seed": None if recipe.kind == "imported" else recipe.seed,
        "strict": recipe.strict,
        "minimal": recipe.minimal,
        "blanks": [int(ranges.min()), int(ranges.max())] if len(ranges) else None,
        "worlds": len(worlds),
        "puzzles": sum(map(len, dataset.parts.values())),
        "parts": parts,
        "held_out": {
            name: trained.supports((name,), pool)
            for name in sorted({name for world in worlds for name in world.held_out})
            if pool
        },
        "left_out": dataset.left_out,
        "sampling": dict(Counter(world.sampling for world in worlds)),
        "content_hash": dataset.content_hash,
    }


def _novelty(
    worlds: list[WorldRecord], trained: Experience, groups: Groups | None
) -> dict[str, Any]:
    held = {pair for world in worlds for pair in pairs(world.rules)}
    fields: dict[str, Any] = {"pair_coverage": trained.coverage(held)}
    if groups and (crossing := set(filter(groups.mixes, held))):
        fields["cross_pair_coverage"] = trained.coverage(crossing)
    if worlds[0].role == "L3":
        fields["supported"] = sum(world.supported is True for world in worlds)
        fields["unsupported"] = len(worlds) - fields["supported"]
    return fields


def summary_text(fields: dict[str, Any]) -> str:
    title = f"{fields['path']}: {fields['puzzles']:,} puzzles of {fields['family']}"
    if fields["split"]:
        title += f", split {fields['split']}, draw {fields['draw']}" + ", strict" * fields["strict"]
    if fields["blanks"] or fields["minimal"]:
        title += ", minimal" if fields["minimal"] else ", {}..{} blanks".format(*fields["blanks"])
    lines = [title, f"{'part':<11}{'worlds':>7}{'puzzles':>12}"]
    for name, part in fields["parts"].items():
        row, remarks = f"{name:<11}{part['worlds']:>7,}{part['puzzles']:>12,}", _remarks(part)
        whole = f"{row}  {remarks}".rstrip()
        lines += [whole] if len(whole) <= _room() else [row, *_wrapped(f"  {remarks}")]
    for supported, label in ((True, "supported"), (False, "unsupported")):
        if names := [name for name, value in fields["held_out"].items() if value == supported]:
            lines += _wrapped(f"held out, {label}: {', '.join(names)}")
    lines += [f"{level} is left out: {reason}" for level, reason in fields["left_out"].items()]
    sampling = [f"{label} in {count:,}" for label, count in sorted(fields["sampling"].items())]
    shown = ", ".join(sampling) + " worlds" if fields["worlds"] > 1 else [*fields["sampling"]][0]
    if fields["seed"] is not None:
        lines.append(f"seed {fields['seed']}; sampling of grids: {shown}")
    return "\n".join([*lines, f"content hash: {fields['content_hash']}"])


def table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Named rows in columns or, where a terminal is too narrow for them, as a list each."""
    widths = [max(map(len, column)) for column in zip(titles, *rows, strict=True)]
    lines = [
        "  ".join((name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])))
        for name, *cells in (titles, *rows)
    ]
    if len(lines[0]) <= _room():
        return lines
    lines = []
    for name, *cells in rows:
        lines += [f"{titles[0]} {name}", *map("  {}: {}".format, titles[1:], cells)]
    return lines


def _room() -> int:
    return get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def _wrapped(text: str) -> list[str]:
    return wrap(text, min(_room(), 100), subsequent_indent="  ", break_long_words=False)


def _remarks(part: dict[str, Any]) -> str:
    remarks = []
    if part.get("pair_coverage") is not None:
        remarks.append(f"{part['pair_coverage']:.0%} of its rule pairs met in training")
    if "cross_pair_coverage" in part:
        remarks.append(f"{part['cross_pair_coverage']:.0%} of those across the groups")
    if "supported" in part:
        remarks.append(f"{part['supported']} worlds supported, {part['unsupported']} unsupported")
    return "; ".join(remarks)
