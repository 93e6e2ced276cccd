"""True renders of a session's poses in other weathers: they score generated weather, and are its ceiling."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from drivecl.arrays import Mask
from drivecl.learning.weather.cyclegan import CycleGan
from drivecl.metrics.fidelity import Fidelity
from drivecl.sim.camera import Camera
from drivecl.sim.redrawing import FrontView
from drivecl.store.images import encode
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session import Session
from drivecl.store.workspace import Store
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.scene import Light, Prop
from drivecl.world.shapes import TRAFFIC_CONE
from drivecl.world.vehicle import Pose

_EVERY_NTH_FRAME = 4


def measure_fidelity(session: Session, weather: str, gan: CycleGan) -> Fidelity:
    """Translate a simulated session's centre frames, and render the same poses in the real weather."""
    view, originals, truths, cones = FrontView(Camera(*session.info.rig.working_size_px)), [], [], []
    for number, drive in enumerate(session.drives):
        assert drive.plan, "only a simulated drive can be rendered again"
        positions = np.flatnonzero(session.index["centre"] & (session.index["drive"] == number))[
            ::_EVERY_NTH_FRAME
        ]
        poses = [frame.pose for frame, _ in session.read(positions) if frame.pose]
        originals.append(session.images(positions))
        truths.append(view.look(build_course(replace(drive.plan, weather=weather)).scene, poses))
        cones.append(_cone_pixels(view, drive.plan, poses))
    original = np.concatenate(originals)
    return Fidelity(weather, original, gan.translate(original), np.concatenate(truths), np.concatenate(cones))


def render_copies(workspace: Store, name: str, new_name: str, weathers: Sequence[str]) -> None:
    """What `augment` would write if its generator were perfect. Only a study's ablation trains on it."""
    session = workspace.session(name)
    rig = session.info.rig
    view = FrontView(Camera(rig.width_px, rig.height_px), threads=1)
    with workspace.new_session(
        new_name, SessionInfo(Kind.COPIES, rig, session.info.hz, {"of": name})
    ) as writer:
        for weather, (number, drive) in itertools.product(weathers, enumerate(session.drives)):
            assert drive.plan, "only a simulated drive can be rendered again"
            positions = np.flatnonzero(session.usable & (session.index["drive"] == number)).tolist()
            frames = [frame for frame, _ in session.read(positions)]
            poses = [frame.pose for frame in frames if frame.pose]
            images = view.look(build_course(replace(drive.plan, weather=weather)).scene, poses)
            copy = writer.add_drive(replace(drive, weather=weather, generated=True))
            for position, frame, image in zip(positions, frames, images, strict=True):
                writer.add_frame(frame._replace(drive=copy, source=position), encode(image))


def _cone_pixels(view: FrontView, plan: DrivePlan, poses: Iterable[Pose]) -> Mask:
    """Pixels that cones cover by more than half: draw white cones alone, in a black world."""
    scene, black, white = build_course(plan).scene, (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
    shape = replace(TRAFFIC_CONE, parts=tuple(replace(part, colour=white) for part in TRAFFIC_CONE.parts))
    props = tuple(Prop(shape, prop.pose) for prop in scene.props if prop.shape is TRAFFIC_CONE)
    light = Light(black, black, ambient=(2.0, 2.0, 2.0), sun=black, sun_elevation_rad=1.0, fog_per_m=0.0)
    scene = replace(scene, ground=black, strips=(), props=props, light=light)
    covered: Mask = view.look(scene, poses)[..., 0] > 127
    return covered
