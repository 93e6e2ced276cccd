"""How a lineage is trained. Its first model stores the recipe, and every retraining follows it."""

from dataclasses import dataclass, replace

from drivecl.store.records import Rig


@dataclass(frozen=True)
class Recipe:
    moves_the_car: bool = False  # frames are redrawn from a little aside; otherwise they only slide
    spots_boxes: bool = False  # the first training also learns to find boxes that are pasted onto the road
    steadies_labels: bool = False  # by averaging them over time, unless they are a scripted expert's
    dropout: float = 0.0  # the share of the features that each frame loses in the first training
    first_muon_factor: float | None = None  # in place of Muon's usual rate factor, in the first training
    first_weight_decay: float = 0.0  # of the layers that Muon trains, in the first training
    draws_by_error: bool = False  # in the first training; with noisy labels it would draw the noise
    huber_beta: float = 0.5  # in steering scales; a smaller one presses harder on small errors
    replays_parents_steering: bool = False  # in place of the stored labels
    swaps_skylines: bool = False  # above a calibration's horizon, for a network that sees the whole frame
    distillation_weight: float = 20.0
    uses_muon: bool = True
    keeps_first_layers: bool = True  # a retraining leaves them as they are


# The simulators' labels are exact, and would only blur. Without decay, Muon's weights keep the noise of
# every update, and the steering flickers wherever the picture is new.
KNOWN_CAMERA = Recipe(
    moves_the_car=True, spots_boxes=True, first_weight_decay=0.1, draws_by_error=True, huber_beta=0.1
)
# A short recording of a person is noisy, and soon memorised.
UNKNOWN_CAMERA = Recipe(steadies_labels=True, dropout=0.5, first_muon_factor=6, replays_parents_steering=True)
# Its first training has no side task, so the features must be free to learn a new kind of obstacle. Held
# tight, a network finds some likeness of it on ordinary roads, and swerves there.
SCRIPTED = replace(UNKNOWN_CAMERA, distillation_weight=2.0, keeps_first_layers=False)


def recipe_for(rig: Rig, exact_labels: bool = False) -> Recipe:
    return KNOWN_CAMERA if rig.known_geometry else SCRIPTED if exact_labels else UNKNOWN_CAMERA


def recipe_for_imported(rig: Rig) -> Recipe:
    """It has never seen a moved view, so its own steering on one is not worth replaying."""
    unknown = not rig.known_geometry
    return Recipe(
        moves_the_car=not unknown,
        steadies_labels=unknown,
        swaps_skylines=unknown,
        distillation_weight=2.0,
        uses_muon=False,
    )
