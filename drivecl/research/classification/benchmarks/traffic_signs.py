"""Brahma and Othon, section 4.4: 40 classes of traffic sign, then three more."""

from itertools import islice

import numpy as np

from drivecl.learning.schedule import cosine
from drivecl.research.classification import selectors
from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Method, learn
from drivecl.research.classification.methods.ewc import Ewc
from drivecl.research.classification.methods.lfl import Lfl
from drivecl.research.classification.methods.lwf import Lwf
from drivecl.research.classification.methods.replay import Replay
from drivecl.research.classification.networks import ConvNet
from drivecl.research.classification.settings import SignsProtocol
from drivecl.research.classification.trial import Finding, Trial
from drivecl.research.classification.updates import adam
from drivecl.research.classification.variation import VaryAll

_OLD_CLASSES, _NEW_CLASSES = 40, 3
_FIRST_BATCH, _FIRST_RATE = 64, 1.5e-3
_ENOUGH_ON_NEW = 0.95  # a few tracks decide the new classes' validation score, so tuning looks no further
_PENALTIES = {"ewc": Ewc, "lwf": Lwf, "lfl": Lfl}
_SELECTORS = {
    "random": selectors.random,
    "balanced": selectors.balanced,
    "submodular": selectors.features_by_class,
    "joint": selectors.everything,
}


def run(trial: Trial, protocol: SignsProtocol) -> Finding:
    (old, new), (old_scored, new_scored) = (
        [signs[signs.labels // _OLD_CLASSES == session] for session in range(2)]
        for signs in (trial.data.train, trial.data.scored)
    )
    network = ConvNet(_OLD_CLASSES)
    trial.shelf(network, lambda: _learn_first(network, old, protocol, trial.seed), protocol.first_updates)
    if trial.method != "previous":
        network.add_classes(_NEW_CLASSES)
        method = _method(trial, protocol)
        method.remember(network, old)
        batches = islice(
            new.shuffled(protocol.batch_size, np.random.default_rng(trial.seed)), protocol.updates
        )
        learn(
            network,
            batches,
            adam(network, cosine(trial.knobs.learning_rate, protocol.updates)),
            [method, VaryAll()],
        )
    accuracy, new_accuracy = network.accuracy(old_scored), network.accuracy(new_scored)
    return Finding(
        {"accuracy": accuracy, "new_accuracy": new_accuracy}, {}, accuracy + min(new_accuracy, _ENOUGH_ON_NEW)
    )


def _learn_first(network: ConvNet, old: Examples, protocol: SignsProtocol, seed: int) -> None:
    batches = islice(old.shuffled(_FIRST_BATCH, np.random.default_rng(seed)), protocol.first_updates)
    learn(
        network, batches, adam(network, cosine(_FIRST_RATE, protocol.first_updates), muon=True), [VaryAll()]
    )


def _method(trial: Trial, protocol: SignsProtocol) -> Method:
    if trial.method in _SELECTORS:
        return Replay(_SELECTORS[trial.method], protocol.budget, round(trial.knobs.strength), trial.seed)
    return _PENALTIES[trial.method](trial.knobs.strength) if trial.method in _PENALTIES else Method()
