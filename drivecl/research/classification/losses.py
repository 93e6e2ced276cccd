"""Losses beyond cross-entropy."""

from torch import Tensor
from torch.nn import functional

_FOCUS = 2.0


def focal(logits: Tensor, labels: Tensor) -> Tensor:
    """Lin et al. 2017: cross-entropy that fades on the examples which are already right."""
    surprises = functional.cross_entropy(logits, labels, reduction="none")
    return ((1 - (-surprises).exp()) ** _FOCUS * surprises).mean()


def distillation(logits: Tensor, teacher_logits: Tensor, temperature: float) -> Tensor:
    """Hinton et al. 2015. The squared temperature keeps the gradient's size."""
    ours, theirs = ((one.to(logits.device) / temperature).log_softmax(1) for one in (logits, teacher_logits))
    return temperature**2 * functional.kl_div(ours, theirs, reduction="batchmean", log_target=True)
