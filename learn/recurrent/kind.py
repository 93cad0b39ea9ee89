"""`--model recurrent`, and its presets."""

from gw.learn.config import Settings
from gw.learn.interface import ModelKind
from gw.learn.recurrent.config import RecurrentConfig
from gw.learn.recurrent.solver import RecurrentSolver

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
_MUON: Settings = {
    "optimizer": "muon",
    "lr": 3e-3,
    "muon_lr": 1.5e-2,
    "beta2": 0.95,
    "weight_decay": 0.01,
    "warmup": 50,
    "schedule": "linear",
    "decay_share": 0.4,
}
_LAPTOP: Settings = {
    **_MUON,
    "minutes": 2.5,
    "batch": 64,
    "width": 32,
    "passes": 1,
    "fast_updates": 1,
    "segments": 2,
    "depth": 4,
    "noise": 0.0,
    "start_noise": 0.0,
    "eval_batch": 128,
}
_FAST: Settings = {**_MUON, "minutes": 2.8, "batch": 512, "passes": 1, "fast_updates": 2}

KIND = ModelKind(
    RecurrentConfig,
    presets={
        "default": lambda settings, family: _LAPTOP,
        "paper": lambda settings, family: _PAPER,
        "screening": lambda settings, family: _SCREENING,
        "fast": lambda settings, family: _FAST,
    },
    solver=RecurrentSolver,
)
