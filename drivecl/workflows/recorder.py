"""Write what a simulated car sees into a session, with side views that teach it to recover."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager

import numpy as np

from drivecl.sim.camera import Camera
from drivecl.sim.drive import Drive
from drivecl.sim.simulator import Simulator, open_simulator
from drivecl.store.images import encode
from drivecl.store.records import DriveInfo, Frame, Kind, SessionInfo, Split, split_at
from drivecl.store.session_writer import SessionWriter
from drivecl.store.workspace import Workspace
from drivecl.workflows.settings import Recording
from drivecl.world.vehicle import STEP_S, STEPS_PER_S, Pose

MODEL_WAS_STEERING = "the model was steering"

_SIDE_SHIFT_M = (0.2, 0.9)
_SIDE_TURN_RAD = 0.04
_LATE_S = (0.2, 0.9)
_MIN_LATE_SHIFT_M = 0.3


class Recorder:
    def __init__(
        self, writer: SessionWriter, simulator: Simulator, side_views_every: int, rng: np.random.Generator
    ) -> None:
        self.writer, self.simulator, self.rng = writer, simulator, rng
        self._side_views_every, self._session_steps = side_views_every, 0

    def begin(self, drive: Drive) -> None:
        plan = drive.course.plan
        self._drive, self._drive_steps = drive, 0
        self._on_road: list[tuple[float, float]] = []  # each step's offset [m] and turn from the road [rad]
        self._number = self.writer.add_drive(
            DriveInfo(self.writer.info.uid, plan.weather, self.simulator.name, plan)
        )

    def add(
        self,
        driver: str,
        applied: float,
        label: Callable[[Pose], float] | None,
        *,
        labelled_later: bool = False,
    ) -> dict[int, Pose]:
        """Store the present views, each with `label` of its car's pose. Returns those poses, by position."""
        drive, writer = self._drive, self.writer
        views = {"centre": drive.view()}
        road_rad = drive.course.road.pose_at(drive.station_m).heading_rad
        self._on_road.append((drive.offset_m, drive.pose.heading_rad - road_rad))
        if (
            (label or labelled_later)
            and self._side_views_every
            and self._drive_steps % self._side_views_every == 0
        ):
            for name, side in (("left", -1), ("right", 1)):
                views[name] = drive.view(
                    side * self.rng.uniform(*_SIDE_SHIFT_M), self.rng.normal(0, _SIDE_TURN_RAD)
                )
            if writer.info.kind == Kind.CORRECTION:
                views |= self._late_view()
        centre, poses = writer.frame_count, {}
        for (name, (_, pose)), image in zip(
            views.items(), self.simulator.look(list(views.values())), strict=True
        ):
            car_pose = drive.pose_behind(pose)
            frame = Frame(
                drive=self._number,
                time_s=self._drive_steps * STEP_S,
                label=label(car_pose) if label else None,
                split=Split.TRAIN
                if writer.info.kind == Kind.CORRECTION
                else split_at(self._session_steps * STEP_S),
                view=name,
                source=None if name == "centre" else centre,
                applied=applied,
                driver=driver,
                speed_mps=drive.course.plan.scenario.speed_mps,
                x_m=pose.x_m,
                y_m=pose.y_m,
                heading_rad=pose.heading_rad,
            )
            poses[writer.add_frame(frame, encode(image))] = car_pose
        self._drive_steps += 1
        self._session_steps += 1
        return poses

    def _late_view(self) -> dict[str, tuple[int, Pose]]:
        """From a car that makes the same move, but later. A model that hesitates learns to catch up."""
        steps = round(self.rng.uniform(*_LATE_S) * STEPS_PER_S)
        right_m, turn_rad = np.subtract(self._on_road[-steps:][0], self._on_road[-1]).tolist()
        return {"late": self._drive.view(right_m, turn_rad)} if abs(right_m) > _MIN_LATE_SHIFT_M else {}


def session_for(
    workspace: Workspace, name: str, info: SessionInfo, *, keep_partial: bool
) -> AbstractContextManager[SessionWriter]:
    """Refuse a name that is taken, before a window or Unity is started.

    Scripted driving repeats itself, so the command that left a session unfinished can finish it.
    """
    if workspace.is_abandoned(name):
        return workspace.new_recording(name, info)
    if workspace.is_session(name) and info.config["driver"] == "expert":
        earlier = workspace.session(name).info
        if not earlier.finished and earlier.config == info.config:
            return workspace.repeated_session(name, info)
    workspace.require_free(name)
    return workspace.new_recording(name, info) if keep_partial else workspace.new_session(name, info)


@contextmanager
def recording(session: AbstractContextManager[SessionWriter], config: Recording) -> Iterator[Recorder]:
    with session as writer:
        rig = writer.info.rig
        with closing(open_simulator(config.sim, Camera(rig.width_px, rig.height_px))) as simulator:
            yield Recorder(writer, simulator, config.side_views_every, np.random.default_rng(config.seed))
