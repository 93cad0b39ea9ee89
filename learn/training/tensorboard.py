"""A run's metrics as TensorBoard logs, for those who have that extra."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

from gw.dsl.diagnostics import bad_input
from gw.learn.runs.folder import Run

Listener: TypeAlias = Callable[[Mapping[str, Any]], None]

_FOLDER, _ENDING = "tensorboard", ".gw"


def require_tensorboard() -> None:
    if find_spec("tensorboard") is None:
        hint = "pip install 'gwlang[tensorboard]'"
        raise bad_input("--tensorboard needs a package that is not installed", hint=hint)


def remove_logs(run: Path) -> None:
    for events in (run / _FOLDER).glob(f"events.out.tfevents.*{_ENDING}"):
        events.unlink()


@contextmanager
def logging(run: Run) -> Iterator[Listener]:
    """The logs are written anew from the run's metrics, so a resumed run has each step once."""
    from torch.utils.tensorboard import SummaryWriter

    remove_logs(run.path)
    opener: Any = SummaryWriter
    with opener(str(run.path / _FOLDER), flush_secs=5, filename_suffix=_ENDING) as writer:

        def write(row: Mapping[str, Any]) -> None:
            figures = {f"train/{name}": row[name] for name in ("loss", "lr") if name in row}
            figures |= {f"validation/{k}": v for k, v in row.get("validation", {}).items()}
            for tag, figure in figures.items():
                writer.add_scalar(tag, figure, row["step"])

        for row in run.metrics:
            write(row)
        yield write
