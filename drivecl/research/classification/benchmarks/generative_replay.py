"""Brahma and Othon, section 4.3: digits 0 and 1, then 2 and 3, with a generator or a subset of its size."""

from itertools import islice, repeat

import numpy as np
from safetensors.torch import save

from drivecl.research.classification import selectors
from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Method, learn
from drivecl.research.classification.methods.generative import GenerativeReplay, Generator
from drivecl.research.classification.methods.replay import Replay
from drivecl.research.classification.networks import Mlp
from drivecl.research.classification.settings import DigitsProtocol
from drivecl.research.classification.trial import Finding, Trial
from drivecl.research.classification.updates import sgd

_SELECTORS = {
    "random": selectors.random,
    "submodular": selectors.kmedoids_by_class,
    "joint": selectors.everything,
}
_CURVE_POINTS = 5


def run(trial: Trial, protocol: DigitsProtocol) -> Finding:
    (old, new), (old_scored, new_scored) = (
        [digits[digits.labels // 2 == pair] for pair in range(2)]
        for digits in (trial.data.train, trial.data.scored)
    )
    rng, network, generator = np.random.default_rng(trial.seed), Mlp(4), Generator(protocol.generator_width)
    generator_bytes, replayed = len(save(generator.state_dict())), round(trial.knobs.strength)
    method = Method()
    if trial.method == "generative":
        updates, own_rng = protocol.generator_updates, np.random.default_rng([trial.seed, 1])
        trial.shelf(
            generator, lambda: generator.imitate(old, updates, own_rng), protocol.generator_width, updates
        )
        method = GenerativeReplay(generator, replayed)
    elif trial.method in _SELECTORS:
        method = Replay(_SELECTORS[trial.method], images_within(generator_bytes, old), replayed, trial.seed)

    update = sgd(network, repeat(trial.knobs.learning_rate))
    learn(network, islice(old.shuffled(protocol.batch_size, rng), protocol.updates), update, [])
    method.remember(network, old)
    batches, curve = new.shuffled(protocol.batch_size, rng), {"0": network.accuracy(old_scored)}
    ends = np.linspace(0, protocol.updates, _CURVE_POINTS + 1).round().astype(int)
    for end, count in zip(ends[1:], np.diff(ends), strict=True):
        learn(network, islice(batches, count), update, [method])
        curve[str(end)] = accuracy = network.accuracy(old_scored)

    scores = {"accuracy": accuracy, "new_accuracy": network.accuracy(new_scored)}
    if isinstance(method, Replay):
        scores |= {"memory_frames": len(method.kept[0]), "stored_bytes": _stored_bytes(method.kept[0])}
    else:
        scores |= {"memory_frames": 0, "stored_bytes": generator_bytes if trial.method == "generative" else 0}
    return Finding(scores, curve, accuracy + scores["new_accuracy"])


def images_within(size_bytes: int, digits: Examples) -> int:
    count = size_bytes // digits.images[0].nbytes
    while _stored_bytes(digits[:count]) > size_bytes:
        count -= 1
    return count


def _stored_bytes(digits: Examples) -> int:
    """Count the bytes of the generator in its own file format, uncompressed."""
    return len(save({"images": digits.images, "labels": digits.labels.byte()}))
