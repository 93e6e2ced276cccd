"""Contrastive (Chopra et al. 2005) and supervised contrastive (Khosla et al. 2020) losses on the features."""

from torch import Tensor

from drivecl.research.classification.loop import Method, Step

# Kurniawan gives no weights. These are those of the code that he entered.
_CONTRASTIVE_WEIGHT, _SUPERVISED_WEIGHT = 0.3, 0.1


class MetricLearning(Method):
    def __init__(self) -> None:
        from pytorch_metric_learning.losses import ContrastiveLoss, SupConLoss

        self._contrastive = ContrastiveLoss(pos_margin=0, neg_margin=1)
        self._supervised = SupConLoss(temperature=0.1)

    def penalty(self, step: Step) -> Tensor:
        contrastive: Tensor = self._contrastive(step.features, step.labels)
        supervised: Tensor = self._supervised(step.features, step.labels)
        return _CONTRASTIVE_WEIGHT * contrastive + _SUPERVISED_WEIGHT * supervised
