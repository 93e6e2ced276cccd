"""Learning without forgetting (Li and Hoiem 2016): on new images, keep the old classes' odds as they were."""

from copy import deepcopy

from torch import Tensor

from drivecl.research.classification.examples import Examples
from drivecl.research.classification.loop import Method, Step
from drivecl.research.classification.losses import distillation
from drivecl.research.classification.networks import Classifier

_TEMPERATURE = 2.0


class Lwf(Method):
    def __init__(self, strength: float) -> None:
        self._strength = strength

    def penalty(self, step: Step) -> Tensor:
        _, before = self._teacher.infer(step.images)
        return self._strength * distillation(step.logits[:, self._old], before[:, self._old], _TEMPERATURE)

    def remember(self, network: Classifier, session: Examples) -> None:
        self._teacher, self._old = deepcopy(network), session.labels.unique()
