"""True renders of a session's poses in other weathers: they score generated weather, and are its ceiling."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from drivecl.arrays import Mask, Pixels
from drivecl.learning.cyclegan import CycleGan
from drivecl.metrics.fidelity import Fidelity
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.sim.camera import Camera
from drivecl.store.images import encode
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session import Session
from drivecl.store.workspace import Workspace
from drivecl.world.course import DrivePlan, build_course
from drivecl.world.scene import Light, Prop
from drivecl.world.shapes import TRAFFIC_CONE
from drivecl.world.vehicle import Pose

_EVERY_NTH_FRAME = 4


def measure_fidelity(simulator: BuiltinSimulator, session: Session, weather: str, gan: CycleGan) -> Fidelity:
    """Translate a simulated session's centre frames, and render the same poses in the real weather."""
    originals, truths, cones = [], [], []
    for number, drive in enumerate(session.drives):
        assert drive.plan, "only a simulated drive can be rendered again"
        positions = np.flatnonzero(session.index["centre"] & (session.index["drive"] == number))[
            ::_EVERY_NTH_FRAME
        ]
        poses = [frame.pose for frame, _ in session.read(positions) if frame.pose]
        originals.append(session.images(positions))
        truths.append(_render(simulator, replace(drive.plan, weather=weather), poses))
        cones.append(_cone_pixels(simulator, drive.plan, poses))
    original = np.concatenate(originals)
    return Fidelity(weather, original, gan.translate(original), np.concatenate(truths), np.concatenate(cones))


def render_copies(workspace: Workspace, name: str, new_name: str, weathers: Sequence[str]) -> None:
    """What `augment` would write if its generator were perfect. Only a study's ablation trains on it."""
    session = workspace.session(name)
    rig = session.info.rig
    simulator = BuiltinSimulator(Camera(rig.width_px, rig.height_px), threads=1)
    with workspace.new_session(
        new_name, SessionInfo(Kind.COPIES, rig, session.info.hz, {"of": name})
    ) as writer:
        for weather, (number, drive) in itertools.product(weathers, enumerate(session.drives)):
            assert drive.plan, "only a simulated drive can be rendered again"
            positions = np.flatnonzero(session.usable & (session.index["drive"] == number)).tolist()
            frames = [frame for frame, _ in session.read(positions)]
            poses = [frame.pose for frame in frames if frame.pose]
            images = _render(simulator, replace(drive.plan, weather=weather), poses)
            copy = writer.add_drive(replace(drive, weather=weather, generated=True))
            for position, frame, image in zip(positions, frames, images, strict=True):
                writer.add_frame(frame._replace(drive=copy, source=position), encode(image))


def _render(simulator: BuiltinSimulator, plan: DrivePlan, poses: Iterable[Pose]) -> Pixels:
    simulator.load(0, build_course(plan).scene)
    return simulator.look([(0, pose) for pose in poses])


def _cone_pixels(simulator: BuiltinSimulator, plan: DrivePlan, poses: Iterable[Pose]) -> Mask:
    """Pixels that cones cover by more than half: draw white cones alone, in a black world."""
    scene, black, white = build_course(plan).scene, (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
    shape = replace(TRAFFIC_CONE, parts=tuple(replace(part, colour=white) for part in TRAFFIC_CONE.parts))
    props = tuple(Prop(shape, prop.pose) for prop in scene.props if prop.shape is TRAFFIC_CONE)
    light = Light(black, black, ambient=(2.0, 2.0, 2.0), sun=black, sun_elevation_rad=1.0, fog_per_m=0.0)
    simulator.load(0, replace(scene, ground=black, strips=(), props=props, light=light))
    covered: Mask = simulator.look([(0, pose) for pose in poses])[..., 0] > 127
    return covered
