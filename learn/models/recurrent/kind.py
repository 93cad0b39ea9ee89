"""`--model recurrent`, and its presets."""

from gw.learn.models.config import Settings
from gw.learn.models.interface import define_model
from gw.learn.models.recurrent.config import RecurrentConfig
from gw.learn.models.recurrent.solver import RecurrentSolver

_PAPER: Settings = {
    "steps": 80_000,
    "batch": 512,
    "lr": 1e-4,
    "beta2": 0.95,
    "weight_decay": 0.01,
    "warmup": 200,
    "validations": 20,
    "validate_on": "L0",
    "validation_puzzles": 10_000,
    "eval_batch": 2048,
}
_SCREENING: Settings = {**_PAPER, "steps": 48_000, "validations": 12, "schedule": "cosine"}
# Muon, the usual softmax and a light halting loss learn in far fewer steps than the paper's recipe.
_QUICK: Settings = {
    "optimizer": "muon",
    "lr": 3e-3,
    "beta2": 0.95,
    "warmup": 50,
    "schedule": "linear",
    "decay_share": 0.4,
    "loss": "softmax",
    "halt_weight": 0.02,
    "noise": 0.0,
    "start_noise": 0.0,
    "passes": 1,
}
_LAPTOP: Settings = {
    **_QUICK,
    "minutes": 2.4,
    "batch": 64,
    "muon_lr": 1.5e-2,
    "weight_decay": 0.01,
    "width": 32,
    "fast_updates": 1,
    "segments": 2,
    "depth": 8,
    "eval_batch": 128,
}
_FAST: Settings = {
    **_QUICK,
    "minutes": 2.7,
    "batch": 512,
    "muon_lr": 1e-2,
    "weight_decay": 0.05,
    "width": 128,
    "fast_updates": 2,
    "segments": 4,
    "halt_threshold": 0.99,
    "validation_puzzles": 4000,
    "eval_batch": 2048,
}

MODEL = define_model(
    RecurrentSolver,
    RecurrentConfig,
    presets={"default": _LAPTOP, "paper": _PAPER, "screening": _SCREENING, "fast": _FAST},
)
