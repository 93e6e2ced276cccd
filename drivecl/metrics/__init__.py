"""How driving is scored: smoothness, undesirable events, and the verdict between two models."""

from drivecl.metrics.smoothness import p_sm

__all__ = ["p_sm"]
