"""A dataset as its users hold it: the stored puzzles, and what can be said about them."""

from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from gw.compiler.support.jobs import Progress, no_progress
from gw.worlds.datasets.audits.baselines import Baselines, kept_baselines
from gw.worlds.datasets.store.stored import StoredDataset
from gw.worlds.datasets.store.summary import summary_fields, summary_text


class Dataset(StoredDataset):
    """Memory-mapped puzzles in parts, with the worlds that they come from. See `open_dataset`."""

    def baselines(self, *, progress: Progress = no_progress) -> dict[str, Baselines]:
        """Each level's scores without learning, computed on first use and kept in the folder."""
        return kept_baselines(self, progress)

    def summary(self) -> dict[str, Any]:
        """What printing the dataset shows, as JSON fields."""
        return summary_fields(self)

    def __str__(self) -> str:
        return summary_text(self.summary())


def open_dataset(path: str | Path) -> Dataset:
    """Open a dataset's folder. A missing, truncated or altered file is named in the error."""
    return Dataset(Path(path))


DatasetLike: TypeAlias = Dataset | str | PathLike[str]


def as_dataset(data: DatasetLike) -> Dataset:
    return data if isinstance(data, Dataset) else Dataset(Path(data))
