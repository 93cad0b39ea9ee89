"""Models, training, evaluation and reports. The only package that imports torch."""

from importlib import import_module
from typing import TYPE_CHECKING

from gw.learn.evaluation.evaluating import evaluate, score
from gw.learn.evaluation.prediction import Prediction, predict
from gw.learn.models.config import PuzzleConfig
from gw.learn.models.interface import Batch, Solver, Source, define_model
from gw.learn.runs.folder import Run, open_run
from gw.learn.runs.scores import Evaluation
from gw.learn.training.starting import train
from gw.learn.training.stream import Stream

if TYPE_CHECKING:
    from gw.learn.reports.reporting import Report, report
    from gw.learn.sweeps.ladder import ladder
    from gw.learn.sweeps.sweeping import Sweep, sweep

__all__ = [
    "Batch",
    "Evaluation",
    "Prediction",
    "PuzzleConfig",
    "Report",
    "Run",
    "Solver",
    "Source",
    "Stream",
    "Sweep",
    "define_model",
    "evaluate",
    "ladder",
    "open_run",
    "predict",
    "report",
    "score",
    "sweep",
    "train",
]

# Training needs none of these, and reports load matplotlib.
_LATE = {
    "Report": "reports.reporting",
    "report": "reports.reporting",
    "Sweep": "sweeps.sweeping",
    "sweep": "sweeps.sweeping",
    "ladder": "sweeps.ladder",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_LATE[name]}"), name)
