"""Write what a car sees into a session, with side views that teach it to recover."""

from collections.abc import Callable

import numpy as np

from drivecl.sim.environment import Drive, Environment
from drivecl.store.images import encode
from drivecl.store.records import DriveInfo, Frame, Kind, Split, split_at
from drivecl.store.session_writer import SessionWriter
from drivecl.world.vehicle import Pose

MODEL_WAS_STEERING = "the model was steering"


class Recorder:
    def __init__(
        self, writer: SessionWriter, environment: Environment, side_views_every: int, seed: int
    ) -> None:
        self.writer, self.environment, self.rng = writer, environment, np.random.default_rng(seed)
        self._side_views_every, self._session_steps = side_views_every, writer.frame_count
        self.earlier_episodes = [
            drive.episode for drive in writer.earlier_drives
        ]  # of a session that goes on

    def begin(self, drive: Drive) -> None:
        episode, self._drive, self._drive_steps = drive.episode, drive, 0
        weather, own_id = episode.tags.get("weather"), None if episode.plan else episode.id
        self._number = self.writer.add_drive(
            DriveInfo(self.writer.info.uid, weather, self.environment.name, episode.plan, episode=own_id)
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
        drive, writer, step_s = self._drive, self.writer, 1 / self.environment.hz
        is_correction, views = writer.info.kind == Kind.CORRECTION, {"centre": drive.view()}
        if (
            (label or labelled_later)
            and self._side_views_every
            and self._drive_steps % self._side_views_every == 0
        ):
            views |= drive.side_views(self.rng, is_correction)
        centre, poses, images = writer.frame_count, {}, self.environment.look(list(views.values()))
        for (name, (_, pose)), image in zip(views.items(), images, strict=True):
            car_pose = drive.pose_behind(pose)
            frame = Frame(
                drive=self._number,
                time_s=self._drive_steps * step_s,
                label=label(car_pose) if label else None,
                split=Split.TRAIN if is_correction else split_at(self._session_steps * step_s),
                view=name,
                source=None if name == "centre" else centre,
                applied=applied,
                driver=driver,
                speed_mps=drive.episode.speed_mps,
                x_m=pose.x_m,
                y_m=pose.y_m,
                heading_rad=pose.heading_rad,
            )
            poses[writer.add_frame(frame, encode(image))] = car_pose
        self._drive_steps += 1
        self._session_steps += 1
        return poses
