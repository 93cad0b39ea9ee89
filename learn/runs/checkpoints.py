"""Weights, optimizer state and the loop's position, together in one safetensors file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from gw.compiler.support.files import write_atomically
from gw.dsl.diagnostics import bad_input

_OPTIMIZER = "optimizer/"


class Position(BaseModel):
    """Where a run stands between two batches. Every random draw follows from `batches`."""

    steps: int = 0
    batches: int = 0
    seconds: float = 0.0
    validations: int = 0
    score: float | None = None  # At the latest validation.
    first_loss: float | None = None
    metrics_bytes: int = 0


@dataclass(frozen=True, slots=True)
class Checkpoint:
    position: Position
    weights: Mapping[str, Tensor]
    optimizer: Mapping[str, Tensor] = field(default_factory=dict)

    def write(self, path: Path) -> None:
        named = {**self.weights, **{_OPTIMIZER + k: v for k, v in self.optimizer.items()}}
        tensors = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in named.items()}
        write_atomically(path, save(tensors, {"position": self.position.model_dump_json()}))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            with safe_open(path, "pt") as file:
                position = Position.model_validate_json((file.metadata() or {})["position"])
                names = file.keys()
                tensors = {name: file.get_tensor(name).clone() for name in names}
        except (SafetensorError, ValidationError, KeyError, OSError) as error:
            raise bad_input(f"{path} is damaged, or is no checkpoint: {error}") from None
        weights = {k: v for k, v in tensors.items() if not k.startswith(_OPTIMIZER)}
        optimizer = {k.removeprefix(_OPTIMIZER): v for k, v in tensors.items() if k not in weights}
        return cls(position, weights, optimizer)


def load_weights(model: nn.Module, weights: Mapping[str, Tensor], folder: Path) -> None:
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()
        raise bad_input(f"the weights in {folder} do not fit its config", hint=cause) from None
