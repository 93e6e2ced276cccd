"""EWC and GEM on the seven sessions of `study permuted_mnist`, on one core: drivecl against Avalanche."""

import argparse
import json
import sys
from itertools import islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from timing import best_s, measured

SESSIONS, EXAMPLES, BATCH, EPOCHS, KEPT = 7, 1000, 10, 3, 100
LEARNING_RATE, EWC_STRENGTH, GEM_MARGIN = 0.05, 10, 0.5


def by_drivecl(method_name: str, images: Any, labels: Any) -> dict[str, float]:
    from drivecl.research.classification import selectors
    from drivecl.research.classification.examples import Examples
    from drivecl.research.classification.loop import learn
    from drivecl.research.classification.methods.ewc import Ewc
    from drivecl.research.classification.methods.gem import Gem
    from drivecl.research.classification.networks import Mlp
    from drivecl.research.classification.updates import sgd
    from drivecl.runtime.allocator import keep_freed_memory

    keep_freed_memory()  # as in every drivecl command
    network, rng = Mlp(10), np.random.default_rng(0)
    method = Ewc(EWC_STRENGTH) if method_name == "EWC" else Gem(selectors.random, KEPT, GEM_MARGIN)
    *sessions, scored = map(Examples, images, labels, strict=True)

    def train() -> None:
        for session in sessions:
            batches = islice(session.shuffled(BATCH, rng), EPOCHS * EXAMPLES // BATCH)
            learn(network, batches, sgd(network, repeat(LEARNING_RATE)), [method])
            method.remember(network, session)

    return {"seconds": best_s(train, 1), "accuracy": network.accuracy(scored)}


def by_avalanche(method_name: str, images: Any, labels: Any) -> dict[str, float]:
    from avalanche.benchmarks import benchmark_from_datasets
    from avalanche.benchmarks.utils import _make_taskaware_tensor_classification_dataset as dataset_of
    from avalanche.models import SimpleMLP
    from avalanche.training import EWC, GEM
    from avalanche.training.plugins import EvaluationPlugin

    network, images = SimpleMLP(hidden_size=100, hidden_layers=2, drop_rate=0), images / 255
    optimiser = torch.optim.SGD(network.parameters(), LEARNING_RATE)
    # No metrics and no logging, which would slow it further.
    options = {"train_mb_size": BATCH, "train_epochs": EPOCHS, "evaluator": EvaluationPlugin(loggers=[])}
    kind, own = (
        (EWC, {"ewc_lambda": EWC_STRENGTH})
        if method_name == "EWC"
        else (GEM, {"patterns_per_exp": KEPT, "memory_strength": GEM_MARGIN})
    )
    strategy = kind(
        model=network, optimizer=optimiser, criterion=torch.nn.CrossEntropyLoss(), **own, **options
    )
    sessions = [dataset_of(*pair, task_labels=0) for pair in zip(images[:-1], labels[:-1], strict=True)]
    stream = benchmark_from_datasets(train=sessions).train_stream
    seconds = best_s(lambda: strategy.train(stream), 1)
    return {
        "seconds": seconds,
        "accuracy": (network(images[-1]).argmax(1) == labels[-1]).double().mean().item(),
    }


def save_sessions(root: Path, path: Path) -> None:
    """With as many unshuffled test digits after them."""
    from drivecl.research.classification.benchmarks.permuted_mnist import permuted
    from drivecl.research.classification.datasets.mnist import read_mnist

    data, rng = read_mnist(root, validation=False), np.random.default_rng(0)
    first, *later = islice(data.train.in_order(EXAMPLES), SESSIONS)
    sessions = [first, *(permuted(one, rng.permutation(28 * 28)) for one in later), data.scored[:EXAMPLES]]
    np.savez(path, np.stack([one.images for one in sessions]), np.stack([one.labels for one in sessions]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("data_root", type=Path)
    parser.add_argument("--side", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        torch.manual_seed(0)
        tensors = map(torch.from_numpy, np.load(arguments.data_root).values())
        print(
            json.dumps(
                (by_drivecl if arguments.side[0] == "ours" else by_avalanche)(arguments.side[1], *tensors)
            )
        )
        sys.exit()
    with TemporaryDirectory() as folder:
        save_sessions(arguments.data_root, path := Path(folder) / "sessions.npz")
        for method in ("EWC", "GEM"):
            ours, theirs = (
                measured(python, __file__, python, path, "--side", side, method, one_core=True).said
                for python, side in ((sys.executable, "ours"), (arguments.peer_python, "theirs"))
            )
            print(f"{method}: drivecl {ours}, Avalanche {theirs}: {theirs['seconds'] / ours['seconds']:.1f}x")
