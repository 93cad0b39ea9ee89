"""What a dataset holds, as JSON fields and as text."""

from collections import Counter
from textwrap import wrap
from typing import Any

import numpy as np

from gw.compiler.support.text_tables import text_table
from gw.worlds.datasets.store.arrays import runs
from gw.worlds.datasets.store.manifest import NOT_DRAWN, WorldRecord
from gw.worlds.datasets.store.novelty import Experience, pairs
from gw.worlds.datasets.store.splits import Groups
from gw.worlds.datasets.store.stored import StoredDataset

_WIDTH = 100
_UNDRAWN_SHOWN = 20


def summary_fields(dataset: StoredDataset) -> dict[str, Any]:
    recipe, worlds = dataset._manifest.recipe, dataset._manifest.worlds
    trained = Experience(world.rules for world in worlds if world.role == "train")
    pool = dataset.family.pool
    groups = Groups(recipe.split, pool) if recipe.split and pool else None
    parts: dict[str, dict[str, Any]] = {}
    for name, part in dataset.parts.items():
        indexes = [0] if dataset.is_generated else dict.fromkeys(w for w, _ in runs(part.worlds))
        members = [worlds[index] for index in indexes]
        parts[name] = {"worlds": len(members), "puzzles": len(part)}
        if members[0].role != "train" and not dataset.is_larger:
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
        "generated": dataset.is_generated,
        "all_clues": recipe.all_clues,
        "difficulty": recipe.difficulty,
        "twins": recipe.twins,
        "guesses": recipe.guesses and list(recipe.guesses),
        "completions": recipe.completions and list(recipe.completions),
        "matched": dataset._manifest.matched,
        "blanks": [int(ranges.min()), int(ranges.max())] if len(ranges) else None,
        "worlds": len(worlds),
        "puzzles": sum(map(len, dataset.parts.values())),
        "parts": parts,
        "held_out": {
            name: trained.supports((name,), pool)
            for name in sorted({name for world in worlds for name in world.held_out})
            if pool and not dataset.is_larger
        },
        "unused": dataset._manifest.unused,
        "grid": f"{dataset.board.height}x{dataset.board.width}",
        "larger": summary_fields(dataset.larger) if dataset.larger else None,
        "left_out": dataset.left_out,
        "dropped": dataset._manifest.dropped,
        "replaced": dataset._manifest.replaced,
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
        title += f", split {fields['split']}, draw {fields['draw']}"
        title += ", strict" if fields["strict"] else ", not strict"
    title += ", twins" * fields["twins"]
    title += ", each with its own clues" * fields["generated"] + ", all kept" * fields["all_clues"]
    if fields["difficulty"]:
        title += f", {fields['difficulty']}"
    if fields["blanks"] or fields["minimal"]:
        title += ", minimal" if fields["minimal"] else ", {}..{} blanks".format(*fields["blanks"])
    rows = [
        (name, f"{part['worlds']:,}", f"{part['puzzles']:,}", _remarks(part))
        for name, part in fields["parts"].items()
    ]
    lines = [title, text_table(("part", "worlds", "puzzles", ""), rows, right=(1, 2), fold=True)]
    for supported, label in ((True, "supported"), (False, "unsupported")):
        if names := [name for name, value in fields["held_out"].items() if value == supported]:
            text = f"held out, {label}: {', '.join(names)}"
            lines += wrap(text, _WIDTH, subsequent_indent="  ", break_long_words=False)
    for reason in dict.fromkeys(fields["unused"].values()):
        names = [name for name, why in fields["unused"].items() if why == reason]
        if reason == NOT_DRAWN and (more := len(names) - _UNDRAWN_SHOWN) > 1:
            names[_UNDRAWN_SHOWN:] = [f"and {more:,} more, which --json lists"]
        text = f"rules left out, which {reason}: {', '.join(names)}"
        lines += wrap(text, _WIDTH, subsequent_indent="  ", break_long_words=False)
    lines += [f"{level} is left out: {reason}" for level, reason in fields["left_out"].items()]
    lines += [f"{rows:,} puzzles fewer: {reason}" for reason, rows in fields["dropped"].items()]
    for name, mean in fields["matched"].items():
        lines.append("{}..{} ".format(*fields[name]) + f"{name}, matched at a mean of {mean:.2f}")
    if replaced := [f"{count:,} in {role}" for role, count in fields["replaced"].items()]:
        lines.append(f"worlds replaced for want of such puzzles: {', '.join(replaced)}")
    sampling = [f"{label} in {count:,}" for label, count in sorted(fields["sampling"].items())]
    shown = ", ".join(sampling) + " worlds" if fields["worlds"] > 1 else [*fields["sampling"]][0]
    if fields["seed"] is not None:
        sampled = "" if fields["generated"] else f"; sampling of grids: {shown}"
        lines.append(f"seed {fields['seed']}{sampled}")
    lines.append(f"content hash: {fields['content_hash']}")
    if larger := fields["larger"]:
        lines += ["", f"The tests on the {larger['grid']} grid:", summary_text(larger)]
    return "\n".join(lines)


def _remarks(part: dict[str, Any]) -> str:
    remarks = []
    if part.get("pair_coverage") is not None:
        remarks.append(f"{part['pair_coverage']:.0%} of its rule pairs met in training")
    if "cross_pair_coverage" in part:
        remarks.append(f"{part['cross_pair_coverage']:.0%} of those across the groups")
    if "supported" in part:
        remarks.append(f"{part['supported']} worlds supported, {part['unsupported']} unsupported")
    return "; ".join(remarks)
