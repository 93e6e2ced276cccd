"""Make the environment that `sim=` names."""

from collections.abc import Callable

from drivecl.errors import InputError
from drivecl.runtime import plugins
from drivecl.sim.camera import Camera
from drivecl.sim.courses import BuiltinCourses, UnityCourses
from drivecl.sim.environment import Environment
from drivecl.sim.settings import SimSettings
from drivecl.store.model import Model

_USUAL_CAMERA = Camera()
_BUILT_IN = {"builtin": BuiltinCourses, "unity": UnityCourses}


def new_environment(settings: SimSettings, camera: Camera = _USUAL_CAMERA) -> Environment:
    kind: Callable[[SimSettings, Camera], Environment] | None = _BUILT_IN.get(settings.name)
    environment: Environment = (kind or plugins.find(plugins.environments, "environment", settings.name))(
        settings, camera
    )
    return environment


def environment_for(model: Model, settings: SimSettings) -> Environment:
    """Make the environment with the model's camera. A model that learned from another camera is refused."""
    rig = model.info.rig
    environment = new_environment(settings, Camera(rig.width_px, rig.height_px))
    if environment.rig != rig:
        raise InputError(
            f"{model.name} learned from the {rig.camera} camera, so it cannot drive the simulator's roads. "
            "Score it on recordings with --on SESSION."
        )
    return environment
