"""Where the networks run, and at what precision."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from drivecl.runtime import plugins
from drivecl.runtime.fingerprint import code_fingerprint, digest


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def result_key(*ingredients: object) -> str:
    """A name for a computed result. Other code, another torch or another kind of device gives another."""
    return digest(code_fingerprint(), plugins.sources, torch.__version__, device().type, *ingredients)


def mixed_precision() -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    if torch.cuda.is_available():
        return torch.autocast(
            "cuda", torch.bfloat16, enabled=torch.cuda.is_bf16_supported(including_emulation=False)
        )
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def full_float32() -> AbstractContextManager[object]:
    """By default, a GPU's convolutions round float32 to 10 bits."""
    return (
        torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        if torch.cuda.is_available()
        else nullcontext()
    )


def gpu_precision() -> AbstractContextManager[object]:
    """Mixed on a GPU, and float32 on any CPU."""
    return mixed_precision() if torch.cuda.is_available() else nullcontext()


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    if count == before:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def threads_for(frames: int) -> AbstractContextManager[None]:
    """One frame gains nothing from threads, and their spinning would starve a window or a Unity player."""
    return _threads(1 if frames == 1 else torch.get_num_threads())


@contextmanager
def ahead[Batch](batches: Iterator[Batch]) -> Iterator[Iterator[Batch]]:
    """The same batches. Where torch has several cores, one of them prepares each batch a turn early."""
    if (cores := torch.get_num_threads()) == 1:
        yield batches
        return

    def prepared() -> Iterator[Batch]:
        coming = loader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = loader.submit(next, batches, None)
            yield batch

    with (
        _threads(cores - 1),
        ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as loader,
    ):
        yield prepared()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch's random numbers inside, and leave the caller's alone."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
