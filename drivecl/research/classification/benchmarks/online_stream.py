"""Kurniawan 2021, under the rules of CLAD-C: one pass over a stream, scored after each of its segments."""

import math
from dataclasses import replace
from statistics import fmean

import numpy as np
import torch
from torch.nn import functional

from drivecl.research.classification import selectors
from drivecl.research.classification.datasets.sign_stream import drifting_segments
from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Criterion, Method, learn
from drivecl.research.classification.losses import focal
from drivecl.research.classification.methods.class_balanced import ClassBalanced
from drivecl.research.classification.methods.metric_learning import MetricLearning
from drivecl.research.classification.methods.reservoir import Reservoir
from drivecl.research.classification.methods.uncertainty_replay import UncertaintyReplay
from drivecl.research.classification.networks import Backbone, Classifier
from drivecl.research.classification.settings import StreamProtocol
from drivecl.research.classification.trial import Finding, Stopwatch, Trial
from drivecl.research.classification.updates import sgd, stepped

_MEMORIES = {"reservoir": Reservoir, "balanced": ClassBalanced}
_SWEEPERS = {"submodular": selectors.features_by_class, "random_sweep": selectors.random}


def run(trial: Trial, protocol: StreamProtocol) -> Finding:
    data, stopwatch, curve = trial.data, Stopwatch(), {}
    if protocol.stream == "clad":
        segments = [data.train[data.groups == segment] for segment in data.groups.unique()]
    else:
        segments = drifting_segments(
            data.train, data.groups, protocol.images, np.random.default_rng(trial.seed)
        )
    updates = sum(math.ceil(len(segment) / protocol.batch_size) for segment in segments)
    network = Backbone(protocol.backbone, data.classes, protocol.image_px, protocol.pretrained)
    methods, criterion = _methods(trial.method, protocol, data.train[:0], updates)
    update = sgd(network, stepped(trial.knobs.learning_rate, updates))
    scored = _at_most(data.scored, protocol.scored_per_class)
    for number, segment in enumerate(segments, 1):
        with stopwatch.running():
            # Batch norm cannot learn from one image alone.
            batches = (batch for batch in segment.in_order(protocol.batch_size) if len(batch) > 1)
            learn(network, batches, update, methods, criterion)
        curve[str(number)] = last = mean_class_accuracy(network, scored)
    amca = fmean(curve.values())
    return Finding({"accuracy": amca, "last_accuracy": last, "cpu_s": stopwatch.seconds}, curve, amca)


def mean_class_accuracy(network: Classifier, scored: Examples) -> float:
    hits = network.hits(scored)
    return fmean(float(hits[scored.labels == label].mean()) for label in scored.labels.unique())


def _at_most(scored: Examples, per_class: int | None) -> Examples:
    """The same images for every seed."""
    mixed = torch.from_numpy(np.random.default_rng(0).permutation(len(scored)))
    labels = scored.labels[mixed]
    return scored[torch.cat([mixed[labels == label][:per_class] for label in labels.unique()])]


def _methods(
    name: str, protocol: StreamProtocol, nothing: Examples, updates: int
) -> tuple[list[Method], Criterion]:
    if name == "finetune":
        return [], functional.cross_entropy
    if name in _MEMORIES:
        return [_MEMORIES[name](protocol, nothing)], functional.cross_entropy
    # The other rows are the paper's method, with at most one part changed.
    if name == "least_uncertain":
        protocol = replace(protocol, admission=name)
    memory = UncertaintyReplay(
        protocol, nothing, None if name == "no_soft_labels" else updates, _SWEEPERS.get(name)
    )
    methods: list[Method] = [memory] if name == "no_contrastive" else [memory, MetricLearning()]
    return methods, functional.cross_entropy if name == "no_focal" else focal
