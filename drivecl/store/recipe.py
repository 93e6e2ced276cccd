"""How a lineage is trained. Its first model stores the recipe, and every retraining follows it."""

from dataclasses import dataclass, replace

from drivecl.store.records import Rig


@dataclass(frozen=True)
class Recipe:
    moves_the_car: bool = False  # frames are redrawn from a little aside; otherwise they only slide
    spots_boxes: bool = False  # the first training also learns to find boxes that are pasted onto the road
    steadies_labels: bool = False  # by averaging them over time
    dropout: float = 0.0  # the share of the features that each frame loses
    first_muon_factor: float | None = None  # in place of Muon's usual rate factor, in the first training
    replays_parents_steering: bool = False  # in place of the stored labels
    adam_rate_factor: float | None = None  # where given, AdamW alone trains, at this share of the rate


# The simulators' labels are exact, and would only blur.
KNOWN_CAMERA = Recipe(moves_the_car=True, spots_boxes=True)
# A short recording of a person is noisy, and soon memorised.
UNKNOWN_CAMERA = Recipe(steadies_labels=True, dropout=0.5, first_muon_factor=6, replays_parents_steering=True)


def recipe_for(rig: Rig) -> Recipe:
    return KNOWN_CAMERA if rig.known_geometry else UNKNOWN_CAMERA


def recipe_for_imported(rig: Rig) -> Recipe:
    """Its weights were found by another optimiser and without this dropout, so they are moved gently."""
    return replace(recipe_for(rig), dropout=0.0, adam_rate_factor=0.3)
