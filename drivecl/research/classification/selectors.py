"""Which of a session's examples to keep. Each takes the network that has just learned them, and a budget."""

from collections.abc import Callable

import torch
from torch.nn import functional

from drivecl.arrays import Indices
from drivecl.research.classification.examples import Examples
from drivecl.research.classification.networks import Classifier
from drivecl.selection import select, share_out, tf_idf

Selector = Callable[[Classifier, Examples, int], Indices]


def everything(network: Classifier, session: Examples, budget: int) -> Indices:
    return torch.arange(len(session)).numpy()


def random(network: Classifier, session: Examples, budget: int) -> Indices:
    return torch.randperm(len(session))[:budget].numpy()


def balanced(network: Classifier, session: Examples, budget: int) -> Indices:
    order = torch.randperm(len(session))
    quotas = share_out(budget, session.labels.bincount())
    return torch.cat(
        [order[session.labels[order] == label][:quota] for label, quota in enumerate(quotas)]
    ).numpy()


def entropy(network: Classifier, session: Examples, budget: int) -> Indices:
    return select(network.infer(session.images)[1].softmax(1), budget, objective="entropy")


def herding(network: Classifier, session: Examples, budget: int) -> Indices:
    """Pick by herding in each class, on features of unit length, as iCaRL does."""
    features = functional.normalize(network.infer(session.images)[0])
    return select(features, budget, objective="herding", partitions=session.labels)


def kmedoids(network: Classifier, session: Examples, budget: int) -> Indices:
    return select(session.images.flatten(1).float(), budget, objective="facility")


def kmedoids_by_class(network: Classifier, session: Examples, budget: int) -> Indices:
    return select(session.images.flatten(1).float(), budget, objective="facility", partitions=session.labels)


def features_by_class(network: Classifier, session: Examples, budget: int) -> Indices:
    """Eq. 12 on the features' TF-IDF, with an equal share for each class."""
    return select(tf_idf(network.infer(session.images)[0]), budget, partitions=session.labels)
