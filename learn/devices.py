"""Choosing a device, naming it, and seeding what runs on it."""

import ctypes
import platform
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import torch

from gw.compiler.support.jobs import JobError, derive_seed
from gw.dsl.diagnostics import bad_input

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def require_device_name(name: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise bad_input(f"unknown device `{name}`", hint="use auto, cpu, cuda or cuda:N")


def pick_device(name: str) -> torch.device:
    """`auto` is a GPU that this torch can run on, the current one if it may, and else the CPU."""
    require_device_name(name)
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise bad_input(f"the device {name} was asked for, but torch sees no GPU")
    index, gpus = (
        int(name.partition(":")[2] or torch.cuda.current_device()),
        torch.cuda.device_count(),
    )
    if name == "auto":
        usable = next(filter(_has_code_for, (index, *range(gpus))), None)
        return torch.device("cpu") if usable is None else torch.device("cuda", usable)
    if index >= gpus:
        raise bad_input(f"there is no {name}: torch sees {gpus} GPUs")
    if not _has_code_for(index):
        major, minor = torch.cuda.get_device_capability(index)
        raise bad_input(
            f"this build of torch cannot run on {name}, which is sm_{major}{minor}",
            hint=f"it has {', '.join(torch.cuda.get_arch_list())}; "
            "install another build, or use --device cpu",
        )
    return torch.device("cuda", index)


def _has_code_for(gpu: int) -> bool:
    """`sm_80` runs on 8.0 and any later 8.x, `compute_80` on all later, `sm_90a` on 9.0 alone."""
    builds = re.findall(r"(sm|compute)_(\d+)(\d)([af]?)", " ".join(torch.cuda.get_arch_list()))
    capability = torch.cuda.get_device_capability(gpu)
    for form, major, minor, only in builds:
        built = int(major), int(minor)
        portable = form == "compute" and not only
        within_major = only != "a" and capability[0] == built[0]
        if capability == built or (capability > built and (portable or within_major)):
            return True
    return not builds  # A build for AMD names its targets otherwise.


def hardware_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name, threads = platform.processor() or platform.machine(), torch.get_num_threads()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            name = found[1]
    return f"{name}, {threads} thread{'s' * (threads > 1)}"


def reseed(device: torch.device, *parts: int | str) -> None:
    """Make the next draws of torch, NumPy and `random` depend on `parts` alone."""
    seed = derive_seed(*parts)
    random.seed(seed)
    np.random.seed(seed % 2**32)
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)


def _keep_freed_memory() -> None:
    """Stop glibc from returning each freed tensor to the kernel, and faulting it back in."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 512 << 20)


@contextmanager
def working_on(device: torch.device, threads: int | None = None) -> Iterator[None]:
    """Make `device` current, on `threads` at most. The caller's threads and random state return."""
    gpus, allowed = [device] if device.type == "cuda" else [], torch.get_num_threads()
    torch.set_num_threads(min(threads or allowed, allowed))
    _keep_freed_memory()
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(gpus), torch.cuda.device(device.index if gpus else -1):
            yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "can't allocate memory" in str(error):
            raise JobError("out of memory; set a smaller batch, eval_batch or model") from None
        raise
    finally:
        torch.set_num_threads(allowed)
        random.setstate(python_state)
        np.random.set_state(numpy_state)
