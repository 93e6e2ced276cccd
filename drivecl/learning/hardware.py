"""Where the networks run, and at what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if torch.cuda.is_available():
        return torch.autocast(
            "cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported(including_emulation=False)
        )
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


@contextmanager
def threads_for(frames: int) -> Iterator[None]:
    """One frame gains nothing from threads, and their spinning would starve a window or a Unity player."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if frames == 1 else threads)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch's random numbers inside, and leave the caller's alone."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
