"""Make the environment that `sim=` names."""

from collections.abc import Callable
from contextlib import ExitStack

from drivecl.errors import InputError
from drivecl.runtime import plugins
from drivecl.sim.camera import Camera
from drivecl.sim.courses import BuiltinCourses, UnityCourses
from drivecl.sim.environment import Environment
from drivecl.sim.gym.environment import Gymnasium
from drivecl.sim.settings import SimSettings
from drivecl.store.model import Model

_USUAL_CAMERA = Camera()
_BUILT_IN = {"builtin": BuiltinCourses, "gymnasium": Gymnasium, "unity": UnityCourses}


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
    with ExitStack() as on_error:
        on_error.callback(environment.close)
        require_fit(model, environment)
        on_error.pop_all()
    return environment


def require_fit(model: Model, environment: Environment) -> None:
    environment.adopt(model.info.session_rig)
    if environment.rig != model.info.session_rig:
        raise InputError(
            f"{model.name} learned from the {model.info.session_rig}, so it cannot drive the simulator's "
            f"roads. They have the {environment.rig}. Score it on recordings with --on SESSION."
        )
