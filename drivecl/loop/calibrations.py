"""The calibrations that a training needs, and the crop that follows from them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from drivecl.footage.calibrate import Calibrated, calibrated
from drivecl.runtime.progress import notice, progress_bar
from drivecl.store.calibration import Calibration
from drivecl.store.recipe import Recipe
from drivecl.store.records import Rig
from drivecl.store.session import Session
from drivecl.store.workspace import Store

_AMPLE_S = 30.0  # a shorter recording, such as a correction, does better with a longer one's calibration
_SKY_SHARE = 0.1  # of the rows from the horizon down, kept above it
_LEAST_ROWS_PX = 16


def calibrated_with_progress(workspace: Store, session: Session) -> Calibrated:
    with progress_bar(f"calibrating {session.name}", None):
        return calibrated(session, workspace.cache)


def calibrations_for(
    workspace: Store,
    recipe: Recipe,
    sessions: Sequence[Session],
    inherited: Mapping[str, Calibration],
    replayed: Sequence[Session] = (),
) -> dict[str, Calibration]:
    """By origin, which a memory's frames and weather copies keep.

    The sessions share a camera, so one that cannot be calibrated borrows from the longest that can.
    """
    if recipe.moves_the_car:  # its camera is known
        return {}
    found, problems = dict(inherited), {}
    for session in sorted(sessions, key=lambda one: one.drives[0].generated):
        origins = {drive.origin for drive in session.drives}
        if origins <= found.keys():
            continue
        own = calibrated_with_progress(workspace, session)
        if own.calibration:
            found = dict.fromkeys(origins, own.calibration) | found
        else:
            problems[session.name] = own.problem
    for name, problem in problems.items():
        if found:
            notice(f"  {name} borrows another session's calibration. {problem}")
        else:
            notice(f"{name} gets no recovery views, so the model may drift. {problem}", style="yellow")
    if not found:
        return {}
    best = max(found.values(), key=lambda one: one.duration_s)
    borrowed = {drive.origin: best for session in (*sessions, *replayed) for drive in session.drives}
    return borrowed | {origin: one if one.duration_s >= _AMPLE_S else best for origin, one in found.items()}


def cropped_rig(sessions: Sequence[Session], calibrations: Mapping[str, Calibration]) -> Rig:
    """Where the imports named no crop, keep the rows from just above the horizon down to the car's body."""
    rig, cameras = sessions[0].info.rig, [one.camera for one in calibrations.values()]
    crops = [crop for session in sessions if (crop := session.info.config.get("crop"))]
    if not (cameras and crops):
        return rig
    horizon_row = min(camera.horizon_row for camera in cameras)
    foot_row = min(camera.body_row or rig.height_px for camera in cameras)
    found = {
        "top_px": horizon_row - _SKY_SHARE * (foot_row - horizon_row),
        "bottom_px": rig.height_px - foot_row,
    }
    top_px, bottom_px = (
        max(0, round(found[side]))
        if all(crop[side] is None for crop in crops)
        else getattr(rig, f"crop_{side}")
        for side in found
    )
    fits = rig.height_px - top_px - bottom_px >= _LEAST_ROWS_PX
    return replace(rig, crop_top_px=top_px, crop_bottom_px=bottom_px) if fits else rig
