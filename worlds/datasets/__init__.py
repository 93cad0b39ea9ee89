"""Datasets on disk: building, opening, auditing and exchanging them."""

from gw.worlds.datasets.auditing import Audit, audit
from gw.worlds.datasets.baselines import Baselines
from gw.worlds.datasets.building import build_dataset, dig_dataset
from gw.worlds.datasets.dataset import Dataset, Part, open_dataset
from gw.worlds.datasets.exporting import export_dataset
from gw.worlds.datasets.importing import import_csv
from gw.worlds.datasets.prompts import Grade, grade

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
