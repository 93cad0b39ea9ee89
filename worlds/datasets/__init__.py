"""Datasets on disk: building, opening, auditing and exchanging them."""

from gw.worlds.datasets.audits.auditing import Audit, audit
from gw.worlds.datasets.audits.baselines import Baselines
from gw.worlds.datasets.builds.building import build_dataset, dig_dataset
from gw.worlds.datasets.dataset import Dataset, open_dataset
from gw.worlds.datasets.formats.exporting import export_dataset
from gw.worlds.datasets.formats.grading import Grade, grade
from gw.worlds.datasets.formats.importing import import_csv
from gw.worlds.datasets.store.parts import Part

__all__ = [
    "Audit",
    "Baselines",
    "Dataset",
    "Grade",
    "Part",
    "audit",
    "build_dataset",
    "dig_dataset",
    "export_dataset",
    "grade",
    "import_csv",
    "open_dataset",
]
