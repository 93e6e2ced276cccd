"""Make, store and open a policy of any kind."""

from pathlib import Path

from drivecl.errors import InputError
from drivecl.policies.heads import HeadedNetwork
from drivecl.policies.imported.formats import stored_core
from drivecl.policies.imported.network import network_of
from drivecl.policies.imported.policy import ImportedPolicy
from drivecl.policies.network import Network
from drivecl.policies.own_network import OwnNetwork
from drivecl.policies.pilotnet import PilotNet
from drivecl.policies.policy import BUILT_IN_NETWORK, THROTTLE, Policy
from drivecl.policies.weights import load_weights, read_tensors, tensors_bytes
from drivecl.runtime import plugins
from drivecl.store.model import WEIGHTS_FILE, Model
from drivecl.store.records import Rig


def new_network(
    kind: str, rig: Rig, steering_scale: float = 1.0, with_throttle: bool = False
) -> HeadedNetwork:
    if kind == BUILT_IN_NETWORK:
        return PilotNet(rig, steering_scale, with_throttle)
    return OwnNetwork(plugins.find(plugins.networks, "network", kind)(), rig, steering_scale, with_throttle)


def save_weights(policy: Network | ImportedPolicy, folder: Path) -> None:
    (folder / WEIGHTS_FILE).write_bytes(tensors_bytes(policy.stored()))


def load_policy(model: Model) -> Policy:
    return load_imported(model) if model.info.imported else load_network(model)


def load_imported(model: Model) -> ImportedPolicy:
    imported = model.info.imported
    assert imported
    return ImportedPolicy(stored_core(imported, read_tensors(model.weights())), imported, model.info.rig)


def load_network(model: Model) -> Network:
    """For work that needs more than steering: training, the memory and export."""
    info = model.info
    if not info.imported:
        network = new_network(info.network, info.rig, with_throttle=THROTTLE in info.controls)
        load_weights(network, model.weights())
        return network.eval()
    if not (imported := network_of(load_imported(model))):
        sessions = " ".join(note.name for note in info.sessions)
        raise InputError(
            f"{model.name} is a frozen {info.imported.suffix} file, which cannot be retrained or converted. "
            f"Let it teach a new PilotNet, and go on with that: drivecl train pupil {sessions} "
            f"teacher={model.name}\nOr import the Keras or torch model that it was made from."
        )
    return imported
