"""Models, training, evaluation and reports. The only package that imports torch."""

from gw.learn.evaluation import evaluate, score
from gw.learn.interface import Batch
from gw.learn.prediction import Prediction, predict
from gw.learn.runs import Run, open_run
from gw.learn.scores import Evaluation
from gw.learn.training import train

__all__ = [
    "Batch",
    "Evaluation",
    "Prediction",
    "Run",
    "evaluate",
    "open_run",
    "predict",
    "score",
    "train",
]
