"""Make, store and open a policy of any kind."""

from pathlib import Path

from drivecl.policies.network import Network
from drivecl.policies.own_network import OwnNetwork
from drivecl.policies.pilotnet import PilotNet
from drivecl.policies.policy import BUILT_IN_NETWORK, Policy
from drivecl.policies.weights import load_weights, weights_bytes
from drivecl.runtime import plugins
from drivecl.store.model import WEIGHTS_FILE, Model
from drivecl.store.records import Rig


def new_network(kind: str, rig: Rig, steering_scale: float = 1.0) -> Network:
    if kind == BUILT_IN_NETWORK:
        return PilotNet(rig, steering_scale)
    return OwnNetwork(plugins.find(plugins.networks, "network", kind)(), rig, steering_scale)


def save_network(network: Network, folder: Path) -> None:
    (folder / WEIGHTS_FILE).write_bytes(weights_bytes(network))


def load_network(model: Model) -> Network:
    """For work that needs more than steering: training, the memory and export."""
    network = new_network(model.info.network, model.info.rig)
    load_weights(network, model.weights())
    return network.eval()


def load_policy(model: Model) -> Policy:
    return load_network(model)
