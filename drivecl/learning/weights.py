"""Networks on disk, as safetensors with a format version."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from drivecl.errors import InputError
from drivecl.store.session import require_format


def save_weights(network: nn.Module, path: Path, format_version: int) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    path.write_bytes(save(tensors, metadata={"format_version": str(format_version)}))


def load_weights(network: nn.Module, path: Path, format_version: int) -> None:
    try:
        with safe_open(path, "pt") as file:
            require_format(path, int(file.metadata()["format_version"]), format_version)
        network.load_state_dict(load_file(path))
    except (FileNotFoundError, KeyError, RuntimeError, SafetensorError, TypeError) as error:
        raise InputError(f"Cannot read the weights in {path}: the file is missing or damaged.") from error
