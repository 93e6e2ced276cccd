"""What the readers share: fetching a data set that is absent, and opening its pictures."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from drivecl.errors import InputError, require_extra
from drivecl.runtime.progress import notice


def fetch_if_absent(root: Path, inside: str, download: Callable[[Path], object]) -> Path:
    """`root / inside`. `download` fills an empty root, and nothing of it is kept unless it ends well."""
    if not (wanted := root / inside).exists():
        notice(f"There is no {wanted}, so it is being downloaded.")
        require_extra("benchmarks", "torchvision")
        wanted.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=root) as scratch, redirect_stdout(sys.stderr):
            try:
                download(Path(scratch))
            except (OSError, RuntimeError) as error:
                reason = " ".join(str(error).split())
                raise InputError(
                    f"There is no {wanted}, and it could not be downloaded: {reason}\n"
                    f"Give data.root= the folder that holds {inside}."
                ) from error
            (Path(scratch) / inside).rename(wanted)
    return wanted


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (EOFError, OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def picture(path: Path) -> Image.Image:
    with reading(path), Image.open(path) as opened:
        return opened.convert("RGB")


def stacked(pictures: list[Image.Image]) -> Tensor:
    return torch.from_numpy(np.stack([np.asarray(one) for one in pictures])).permute(0, 3, 1, 2).contiguous()
