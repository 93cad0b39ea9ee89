"""Datasets on disk: building, opening, auditing and exchanging them."""

from gw.worlds.datasets.building import build_dataset, dig_dataset
from gw.worlds.datasets.dataset import Dataset, Part, open_dataset

__all__ = ["Dataset", "Part", "build_dataset", "dig_dataset", "open_dataset"]
