"""The recurrent model on a GPU: is the fast step right, how fast is it, and what does it reach?

    python benchmarks/gpu.py OUT check step fast paper --data DIR

`check` compares each kind of step with the plain one in float32, and `step` times them. `fast` and
`paper` train those presets on `axis`, resuming what OUT holds. Each result is a line of
OUT/results.jsonl. Without a GPU, try `--set width=16 --set batch=8 --set steps=16`.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gw.cli.display import show_progress
from gw.cli.options import assignments
from gw.learn import train
from gw.learn.devices import hardware_name, pick_device, reseed
from gw.learn.evaluation.batches import source_of
from gw.learn.evaluation.tasks import build_task
from gw.learn.models.config import Settings
from gw.learn.models.interface import Task
from gw.learn.models.registry import configure
from gw.learn.training.optimizers import Optimizer
from gw.worlds.datasets import Dataset, build_dataset, open_dataset

DEVICE = pick_device("auto")
KINDS = ("plain", "compiled", "fused") if DEVICE.type == "cuda" else ("plain", "compiled", "lean")
PAPER = {"model": "recurrent", "preset": "paper", "setup": "description"}

Results = Iterator[dict[str, object]]


def paper_task(dataset: Dataset, settings: Settings) -> tuple[Task, Optimizer]:
    config = configure({**PAPER, **settings})
    task = build_task(config, source_of(dataset), DEVICE)
    return task, Optimizer(config, task)


def losses_and_gradients(task: Task) -> tuple[Tensor, Tensor]:
    """Of two segments in each of two batches, so that carried states and new inputs both count."""
    losses, gradients = [], []
    for batch in range(2):
        reseed(DEVICE, batch)
        for _, loss in zip(range(2), task.losses(np.random.default_rng(batch), 0.0), strict=False):
            found = torch.autograd.grad(loss, list(task.model.parameters()))
            losses.append(loss.detach().clone())
            gradients += [gradient.flatten().clone() for gradient in found]
    return torch.stack(losses), torch.cat(gradients)


def check(dataset: Dataset, settings: Settings, kinds: tuple[str, ...] = KINDS) -> Results:
    # Each kind draws its noise in its own way, so they are compared without it.
    quiet = {**settings, "noise": 0, "kernels": "plain", "precision": "float32"}
    truth = losses_and_gradients(paper_task(dataset, quiet)[0])
    for kind in kinds:
        task, _ = paper_task(dataset, {**quiet, "kernels": kind, "precision": "bfloat16"})
        pairs = zip(losses_and_gradients(task), truth, strict=True)
        loss, gradient = (float((ours - true).norm() / true.norm()) for ours, true in pairs)
        yield {"kernels": kind, "loss_error": loss, "gradient_error": gradient}


def milliseconds_a_step(task: Task, optimizer: Optimizer, repeats: int = 5) -> float:
    """The median over whole batches, with sampling and the optimizer included."""
    rng, times = np.random.default_rng(0), []
    for _ in range(1 + repeats):
        began, steps = _clock(), 0
        for loss in task.losses(rng, 0.0):
            optimizer.step(loss, 1.0)
            steps += 1
        times.append((_clock() - began) * 1000 / steps)
    return statistics.median(times[1:])


def _clock() -> float:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def step(dataset: Dataset, settings: Settings, kinds: tuple[str, ...] = KINDS) -> Results:
    times = {}
    for kind in kinds:
        chosen = {**settings, "kernels": kind, "precision": "bfloat16"}
        times[kind] = milliseconds_a_step(*paper_task(dataset, chosen))
        yield {"kernels": kind, "ms": times[kind], "speedup": times[kinds[0]] / times[kind]}


def trainer(preset: str, folder: Path) -> Callable[[Dataset, Settings], Results]:
    def stage(dataset: Dataset, settings: Settings) -> Results:
        began, chosen = time.monotonic(), {**PAPER, "preset": preset, **settings}
        with show_progress(preset) as progress:
            run = train(
                chosen, data=dataset, output=folder / preset, resume=True, progress=progress
            )
        print(run)
        yield {"steps": run.steps, "seconds": run.seconds, "wall": time.monotonic() - began}

    return stage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("stages", nargs="+", choices=["check", "step", "fast", "paper"])
    parser.add_argument("--data", type=Path, help="the axis dataset, built in OUT if left out")
    parser.add_argument("--set", action="append", metavar="KEY=VALUE")
    arguments = parser.parse_args()
    out, data = arguments.out, arguments.data
    out.mkdir(parents=True, exist_ok=True)
    dataset = open_dataset(data) if data else build_dataset("paper", out / "axis", split="axis")
    stages: dict[str, Callable[[Dataset, Settings], Results]] = {"check": check, "step": step}
    stages |= {preset: trainer(preset, out) for preset in ("fast", "paper")}
    for name in arguments.stages:
        for result in stages[name](dataset, assignments("--set", arguments.set)):
            line = json.dumps({"stage": name, "hardware": hardware_name(DEVICE), **result})
            print(line, flush=True)
            with (out / "results.jsonl").open("a") as results:
                print(line, file=results)


if __name__ == "__main__":
    main()
