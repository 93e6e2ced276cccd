"""Between a simulator's camera and the rig that sessions and models record."""

from drivecl.errors import InputError
from drivecl.sim.camera import Camera
from drivecl.store.model import Model
from drivecl.store.records import Rig
from drivecl.world.vehicle import FULL_LOCK_DEG


def simulated_rig(camera: Camera) -> Rig:
    """Both simulators have the same camera and car."""
    return Rig("drivecl", camera.width_px, camera.height_px, 0, 0, "fractions of full lock", FULL_LOCK_DEG)


def camera_of(model: Model) -> Camera:
    rig = model.info.rig
    camera = Camera(rig.width_px, rig.height_px)
    if rig != simulated_rig(camera):
        raise InputError(
            f"{model.name} learned from the {rig.camera} camera, so it cannot drive the simulator's roads. "
            "Score it on recordings with --on SESSION."
        )
    return camera
