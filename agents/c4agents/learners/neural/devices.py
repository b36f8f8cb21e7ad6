"""Where PyTorch runs. Its threads and generators are global, so they are set for a block and then put back."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from c4env.errors import InputError

CPU, CUDA = torch.device("cpu"), torch.device("cuda")


def find_device(name: str) -> torch.device | None:
    """`auto` is a CUDA GPU if there is one, and otherwise the CPU."""
    if name in ("auto", "cuda") and torch.cuda.is_available():
        return CUDA
    if name == "mps" and torch.backends.mps.is_available():
        return torch.device("mps")
    return CPU if name in ("auto", "cpu") else None


def require_device(name: str, advice: str) -> torch.device:
    device = find_device(name)
    if device is None:
        raise InputError(f"PyTorch finds no {name} device on this machine. {advice}")
    return device


@contextmanager
def naming_memory() -> Iterator[None]:
    """Say what to do when the device is full. Every kind of device reports that in these words."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        raise MemoryError(
            "The device has run out of memory. Lower learner.batch or, if that is small already, learner.width."
        ) from error


@contextmanager
def on_threads(count: int) -> Iterator[None]:
    """The number of threads affects PyTorch's rounding."""
    before = torch.get_num_threads()
    if before == count:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed the generators of the CPU and of `device`. `torch.manual_seed` would reseed every other GPU too."""
    with torch.random.fork_rng([] if device == CPU else [device], device_type="cuda" if device == CPU else device.type):
        torch.default_generator.manual_seed(seed)
        if device != CPU:
            (torch.cuda if device.type == "cuda" else torch.mps).manual_seed(seed)
        yield
