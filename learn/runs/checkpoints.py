"""Weights, optimizer state and the loop's position, together in one safetensors file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from gw.compiler.support.files import write_atomically
from gw.compiler.support.validation import damaged
from gw.dsl.diagnostics import bad_input

_OPTIMIZER = "optimizer/"


class Bookmark(BaseModel):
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
    position: Bookmark
    weights: Mapping[str, Tensor]
    optimizer: Mapping[str, Tensor] = field(default_factory=dict)

    def write(self, path: Path) -> None:
        named = {**self.weights, **{_OPTIMIZER + k: v for k, v in self.optimizer.items()}}
        tensors = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in named.items()}
        position = self.position.model_dump_json()
        metadata = {"position": position, "sha256": _checksum(position, tensors)}
        write_atomically(path, save(tensors, metadata))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        try:
            with safe_open(path, "pt") as file:
                metadata, names = file.metadata() or {}, file.keys()
                tensors = {name: file.get_tensor(name).clone() for name in names}
            position = Bookmark.model_validate_json(metadata.get("position", ""))
        except (SafetensorError, OSError) as error:
            raise bad_input(f"{path} is damaged, or is no checkpoint: {error}") from None
        except ValidationError as error:
            raise damaged(error, path) from None
        # A run of version 1 has no checksum.
        if "sha256" in metadata and metadata["sha256"] != _checksum(metadata["position"], tensors):
            hint = "copy the run again, or train it again with --force"
            raise bad_input(f"{path} is damaged: it does not match its checksum", hint=hint)
        weights = {k: v for k, v in tensors.items() if not k.startswith(_OPTIMIZER)}
        optimizer = {k.removeprefix(_OPTIMIZER): v for k, v in tensors.items() if k not in weights}
        return cls(position, weights, optimizer)


def _checksum(position: str, tensors: Mapping[str, Tensor]) -> str:
    digest = sha256(position.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, str(tensor.dtype), list(tensor.shape)]).encode())
        digest.update(tensor.reshape(-1).view(torch.uint8).numpy().data if tensor.numel() else b"")
    return digest.hexdigest()


def load_weights(model: nn.Module, weights: Mapping[str, Tensor], folder: Path) -> None:
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()
        raise bad_input(f"the weights in {folder} do not fit its config", hint=cause) from None
