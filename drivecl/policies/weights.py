"""Networks as bytes: safetensors with a format version and a checksum."""

from pathlib import Path

from safetensors.torch import load, save
from torch import nn

from drivecl.errors import InputError
from drivecl.store.checks import IF_DAMAGED, require_tensors, sealed_tensors


def weights_bytes(network: nn.Module) -> bytes:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    return sealed_tensors(save(tensors))


def load_weights(network: nn.Module, path: Path) -> None:
    require_tensors(path)
    tensors = load(path.read_bytes())
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"Some of the weights {path} are not a number. {IF_DAMAGED}")
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"The weights {path} are another network's. {IF_DAMAGED}") from error
