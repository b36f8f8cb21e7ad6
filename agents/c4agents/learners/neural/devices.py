"""Where PyTorch runs. Its threads and generators are global, so they are set for a block and then put back."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from llvmlite.binding import get_host_cpu_features

from c4env.errors import InputError

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
# The words of a GPU, and those of a CPU on Unix and on Windows.
_FULL = ("out of memory", "can't allocate memory", "not enough memory")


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


def device_name(device: torch.device) -> str:
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else device.type


def check_bfloat16(device: torch.device) -> None:
    """Refuse it where PyTorch lacks it, and warn where the hardware does."""
    if device.type == "mps" and torch.__version__ < "2.6":
        raise InputError(
            f"bfloat16 on mps needs PyTorch 2.6 or later, and this is {torch.__version__}. Upgrade it, or set "
            "learner.precision=float32."
        )
    if not _has_native_bfloat16(device):
        logging.getLogger("c4env").warning(
            "The device %s has no instructions for bfloat16, so training may be 20 times as slow. "
            "Set learner.precision=float32.",
            device_name(device),
        )


def _has_native_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device != CPU or any(get_host_cpu_features().get(name) for name in ("avx512bf16", "amx-bf16", "bf16"))


@contextmanager
def naming_memory() -> Iterator[None]:
    """Say what to do when the device is full."""
    try:
        yield
    except RuntimeError as error:
        if not any(words in str(error) for words in _FULL):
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
