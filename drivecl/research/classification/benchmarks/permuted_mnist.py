"""Brahma and Othon, sections 4.1 and 4.2: each session after the first shuffles the pixels in its own way."""

from itertools import islice, repeat
from statistics import fmean

import numpy as np

from drivecl.arrays import Indices
from drivecl.research.classification import selectors
from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Method, learn
from drivecl.research.classification.methods.ewc import Ewc
from drivecl.research.classification.methods.gem import Gem
from drivecl.research.classification.methods.replay import Replay
from drivecl.research.classification.networks import Mlp
from drivecl.research.classification.settings import PermutedProtocol
from drivecl.research.classification.trial import Finding, Stopwatch, Trial
from drivecl.research.classification.updates import sgd

_SELECTORS = {
    "random": selectors.random,
    "balanced": selectors.balanced,
    "entropy": selectors.entropy,
    "herding": selectors.herding,
    "kmedoids": selectors.kmedoids,
    "submodular": selectors.kmedoids_by_class,
    "joint": selectors.everything,
}


def run(trial: Trial, protocol: PermutedProtocol) -> Finding:
    data, rng, stopwatch = trial.data, np.random.default_rng(trial.seed), Stopwatch()
    network, methods, curve = Mlp(data.classes), _methods(trial, protocol), {}
    orders = [np.arange(28 * 28), *(rng.permutation(28 * 28) for _ in range(protocol.sessions - 1))]
    update = sgd(network, repeat(trial.knobs.learning_rate))
    for number, order in enumerate(orders, 1):
        session = permuted(data.train[rng.permutation(len(data.train))[: protocol.examples]], order)
        with stopwatch.running():
            learn(
                network, islice(session.shuffled(protocol.batch_size, rng), protocol.updates), update, methods
            )
            for method in methods if number < len(orders) else ():
                method.remember(network, session)
        curve[str(number)] = network.accuracy(data.scored)
    last = [network.accuracy(permuted(data.scored, order)) for order in orders]
    return Finding(
        {"accuracy": last[0], "all_accuracy": fmean(last), "cpu_s": stopwatch.seconds}, curve, fmean(last)
    )


def permuted(digits: Examples, order: Indices) -> Examples:
    return Examples(digits.images.flatten(1)[:, order].view_as(digits.images), digits.labels)


def _methods(trial: Trial, protocol: PermutedProtocol) -> list[Method]:
    strength, budget = trial.knobs.strength, protocol.budget
    match trial.method:
        case "finetune":
            return []
        case "ewc":
            return [Ewc(strength)]
        case "ewc_submodular":
            return [
                Ewc(strength),
                Replay(selectors.kmedoids_by_class, budget, protocol.batch_size, trial.seed),
            ]
        case "gem":
            return [Gem(selectors.random, budget, strength)]
        case "gem_submodular":
            return [Gem(selectors.kmedoids_by_class, budget, strength)]
    return [Replay(_SELECTORS[trial.method], budget, round(strength), trial.seed)]
