"""Networks as bytes: safetensors with a format version and a checksum."""

from collections.abc import Mapping
from pathlib import Path

from safetensors.torch import load, save
from torch import Tensor, nn

from drivecl.errors import InputError
from drivecl.store.checks import IF_DAMAGED, require_tensors, sealed_tensors


def tensors_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    return sealed_tensors(save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}))


def weights_bytes(network: nn.Module) -> bytes:
    return tensors_bytes(network.state_dict())


def read_tensors(path: Path) -> dict[str, Tensor]:
    require_tensors(path)
    return load(path.read_bytes())


def load_weights(network: nn.Module, path: Path) -> None:
    tensors = read_tensors(path)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"Some of the weights {path} are not a number. {IF_DAMAGED}")
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"The weights {path} are another network's. {IF_DAMAGED}") from error
