"""A 4x4 family, and a recurrent model small enough to train within a test."""

FAMILY = """
grid 4x4
symbols 1..4
distinct rows
distinct cols
rule Tiles { describe box, _, _, _
  distinct boxes(2, 2) }
rule Link(a, k) { describe link, row, a, k
  link row(a) -> row(a + 2) by k }
rule Holds(r, s) { describe holds, _, r, s
  restrict cell(r, r) to [s, s + 1] }
pool 1..2 {
  Tiles
  for a in 1..2, k in 1..3 { Link(a, k) }
  for r in 1..4, s in [1, 3] { Holds(r, s) }
}
"""
TINY = {
    "model": "recurrent",
    "setup": "description",
    "width": 8,
    "batch": 8,
    "depth": 2,
    "steps": 6,
    "validations": 2,
    "validation_puzzles": 8,
    "precision": "float32",
}


def flags(**changes):
    """`TINY` as --set flags. A change to None drops the setting."""
    settings = {key: value for key, value in (TINY | changes).items() if value is not None}
    return [text for key, value in settings.items() for text in ("--set", f"{key}={value}")]


def stop_at(share):
    def progress(done, total, note):
        if note.startswith("step") and done >= share:
            raise KeyboardInterrupt

    return progress
