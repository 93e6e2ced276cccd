"""MetaDrive's roads as Gymnasium environments: `Normal-v0`, and `Closure-v0` with cones in the car's lane.

It runs in MetaDrive's own Python, and imports nothing of drivecl. MetaDrive draws the roads, moves the car,
judges it, and supplies the expert: its IDM driver. Only the speed is held here, since the model just steers.
"""

import os
from collections.abc import Sequence
from typing import Any

os.environ.setdefault("EGL_PLATFORM", "surfaceless")
os.environ.setdefault(
    "LP_NUM_THREADS", "0"
)  # at this picture size, the software renderer's threads only wait

import gymnasium
import numpy as np
from metadrive import MetaDriveEnv
from metadrive.engine.core.our_pbr import OurPipeline
from metadrive.manager.object_manager import TrafficObjectManager
from metadrive.policy.idm_policy import IDMPolicy
from panda3d.core import TexturePool, loadPrcFileData

WIDTH_PX, HEIGHT_PX = 200, 66
MOST_STEPS = 600  # the longest road takes under 400
SPEED_KM_H = 26.0  # the IDM driver changes lanes only when it is held below 27
MAPS = 2**31
LANES = ("left", "middle", "right")


class Driver(IDMPolicy):  # type: ignore[misc]
    LANE_CHANGE_FREQ = 2  # steps between two changes; with its usual 50 it may wait until it is in the cones


class Roads(gymnasium.Env[Any, Any]):
    """Three lanes: a straight, a bend of any radius and direction, and another straight."""

    metadata = {"render_fps": 10, "render_modes": []}  # noqa: RUF012
    observation_space = gymnasium.spaces.Box(0, 255, (HEIGHT_PX, WIDTH_PX, 3), np.uint8)
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, closed: Sequence[str] = ()) -> None:
        """On each road one of the `closed` lanes ends in cones, and the car starts in that one."""
        self.closed, self.world = closed, _world()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        world, road = self.world, int(self.np_random.integers(MAPS))
        lane = LANES.index(self.np_random.choice(self.closed or LANES))
        _forget_maps(world, road)
        world.config["target_vehicle_configs"]["default_agent"]["spawn_lane_index"] = (">", ">>", lane)
        world.reset(force_seed=road)
        for texture in TexturePool.findAllTextures():
            texture.setAnisotropicDegree(1)  # each new map asks for more, which triples a frame's time
        self.last_straight = world.current_map.blocks[1].get_socket(0).positive_road
        if self.closed:
            closed = self.last_straight.get_lanes(world.current_map.road_network)[lane]
            cones = world.engine.object_manager
            cones.prohibit_scene(closed, closed.length - cones.ACCIDENT_AREA_LEN, closed.width, lane == 0)
        self.expert, self.steps = Driver(world.vehicle, road), 0
        picture, _, _, _, info = self.step([0.0])
        return picture, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        car = self.world.vehicle
        throttle = float(np.clip(0.2 * (SPEED_KM_H - car.speed_km_h), -1, 1))
        observation, _, failed, _ = self.world.step([float(action[0]), throttle])
        picture = observation["image"][:, :, ::-1, 0].astype(np.uint8)  # from BGR
        arrived = car.navigation.current_road.start_node == self.last_straight.end_node
        self.steps += 1
        lost = self.steps > MOST_STEPS
        return picture, 0.0, failed or lost, arrived, {"expert_steering": self.expert.act()[0]}

    def close(self) -> None:
        self.world.close()


def _world() -> Any:
    """Set up for a machine with no display or GPU. Multisampling crashes Mesa, and shadows take a second."""
    loadPrcFileData("", "load-display p3headlessgl\nframebuffer-multisample 0\nmultisamples 0")
    begin = OurPipeline.__init__
    OurPipeline.__init__ = lambda pipeline, **settings: begin(pipeline, **settings | {"msaa_samples": 0})
    world = MetaDriveEnv(
        {
            "map": "CS",
            "traffic_density": 0,
            "random_spawn_lane_index": False,
            "image_observation": True,
            "rgb_clip": False,
            "disable_model_compression": True,
            "multi_thread_render": False,
            "show_interface": False,
            "show_fps": False,
            "global_light": False,
            "vehicle_config": {
                "rgb_camera": (WIDTH_PX, HEIGHT_PX),
                "stack_size": 1,
                "show_navi_mark": False,
                "spawn_velocity": (SPEED_KM_H / 3.6, 0),
            },
        }
    )
    world.lazy_init()
    world.engine.register_manager("object_manager", TrafficObjectManager())
    world.engine.world_light.direction_np.node().setShadowCaster(False)
    world.reset()
    for window in world.engine.graphicsEngine.getWindows():
        window.setActive(window.getXSize() == WIDTH_PX)  # the others are views that nobody looks at
    for part in world.vehicle.origin.getChildren():
        if not part.find("**/+Camera"):
            part.hide()  # the camera sits ahead of the car's body
    return world


def _forget_maps(world: Any, next_road: int) -> None:
    """MetaDrive keeps every map that it has built, and knows only a range of seeds that is set in advance."""
    maps = world.engine.map_manager
    maps.before_reset()
    world.engine.clear_objects([built.id for built in maps.maps.values() if built], force_destroy=True)
    maps.maps, world.start_seed = {next_road: None}, next_road


gymnasium.register("Normal-v0", "metadrive_roads:Roads")
gymnasium.register("Closure-v0", "metadrive_roads:Roads", kwargs={"closed": ["left", "right"]})
