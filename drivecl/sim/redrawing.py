"""Draw a course from any pose, outside a drive: for reports, the window and the true renders of copies."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from drivecl.arrays import Pixels
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.sim.mesh import build_mesh
from drivecl.sim.render import render
from drivecl.world.scene import Colour, Prop, Scene
from drivecl.world.shapes import car
from drivecl.world.vehicle import Pose

_BEHIND_M, _HEIGHT_M = 12.0, 3.6
_SKY_SHARE = 0.24


class FrontView:
    """What the camera sees, whichever simulator drove. `threads` is as for the built-in simulator."""

    def __init__(self, camera: Camera, threads: int | None = None) -> None:
        self.camera, self._simulator = camera, BuiltinSimulator(camera, threads)
        self._scene: Scene | None = None

    def look(self, scene: Scene, poses: Iterable[Pose]) -> Pixels:
        if scene is not self._scene:
            self._scene = scene
            self._simulator.load(0, scene)
        return self._simulator.look([(0, pose) for pose in poses])

    def close(self) -> None:
        self._simulator.close()


class ChaseView:
    """The car from above the centre line behind it. It is for people: no model ever sees this view."""

    def __init__(self, scene: Scene, camera: Camera, paint: Colour) -> None:
        self._camera, self._road = camera, scene.road
        self._mesh = build_mesh(replace(scene, props=(*scene.props, Prop(car(paint), Pose(0.0, 0.0, 0.0)))))

    def look(self, pose: Pose, station_m: float) -> Pixels:
        camera = self._camera
        self._mesh.props[["x_m", "y_m", "heading_rad"]][-1] = pose
        frame = np.empty((camera.height_px, camera.width_px, 3), np.uint8)
        horizon_px = round(_SKY_SHARE * camera.height_px)
        viewpoint = self._road.pose_at(station_m - _BEHIND_M)
        render(frame, self._mesh, viewpoint, camera.focal_px, float(horizon_px), _HEIGHT_M)
        return frame
