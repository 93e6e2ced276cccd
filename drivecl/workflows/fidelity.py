"""Score generated weather against true renders of the same poses. Nothing trains on these renders."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from drivecl.arrays import Mask, Pixels
from drivecl.learning.cyclegan import CycleGan
from drivecl.metrics.fidelity import Fidelity
from drivecl.sim.builtin import BuiltinSimulator
from drivecl.store.session import Session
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
