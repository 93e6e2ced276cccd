"""How many images a new model's memory may hold."""

from collections import Counter
from typing import NamedTuple

from drivecl.errors import InputError
from drivecl.learning.frames import FrameSet
from drivecl.learning.memory import least_budget
from drivecl.learning.settings import DEFAULT_MEMORY_SHARE, MIN_DEFAULT_BUDGET
from drivecl.store.model import ModelInfo, Training


class Budget(NamedTuple):
    images: int
    given: bool = False  # by the user, and so never grown


def budget_for(first: Training, share: float) -> int:
    return max(1, int(share * sum(note.frames for note in first.sessions if not note.generated)))


def first_budget(first: Training, given: int | None) -> Budget:
    if given:
        return Budget(given, given=True)
    return Budget(max(MIN_DEFAULT_BUDGET, budget_for(first, DEFAULT_MEMORY_SHARE)))


def inherited_budget(parent: ModelInfo, given: int | None) -> Budget:
    if given:
        return Budget(given, given=True)
    if parent.memory_budget_given is None:
        # Format 1 did not note it, but its default was always this share.
        default = budget_for(parent.lineage[0], DEFAULT_MEMORY_SHARE)
        return Budget(parent.memory_budget, given=parent.memory_budget != default)
    return Budget(parent.memory_budget, parent.memory_budget_given)


def with_room(budget: Budget, frames: FrameSet, first: Training, floor: int) -> Budget:
    """The budget, grown if it must be so that each correction among the frames keeps `floor` of them."""
    sizes = Counter(frames.origins.tolist())
    first_size = sum(sizes.pop(origin, 0) for origin in first.origins)
    least = least_budget(first_size, list(sizes.values()), floor)
    if budget.images < least and budget.given:
        raise InputError(
            f"memory.budget={budget.images} is too small for {len(sizes)} correction(s). Each needs {floor} "
            f"images, or the next retraining forgets it. Give memory.budget={least} or more."
        )
    return budget._replace(images=max(budget.images, least))
