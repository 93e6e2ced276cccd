"""Frames a second at 200 x 66: the built-in simulator against gym-duckietown, which needs a display."""

import argparse
import json
import os
import sys

from timing import best_s, measured

FRAMES = 100


def ours(cores: int) -> float:
    """All along a road with roadworks, in each weather."""
    import numpy as np

    from drivecl.runtime.allocator import keep_freed_memory
    from drivecl.sim.builtin import BuiltinSimulator
    from drivecl.sim.camera import Camera
    from drivecl.world.course import LANES, build_course, plan_drives
    from drivecl.world.expert import car_on_path
    from drivecl.world.scenarios import Scenario
    from drivecl.world.weather import WEATHERS

    keep_freed_memory()
    simulator, views = BuiltinSimulator(Camera(), cores), []
    for number, plan in enumerate(plan_drives(Scenario("construction"), 28, list(WEATHERS), LANES, "dev", 0)):
        simulator.load(number, (course := build_course(plan)).scene)
        views += [
            (number, car_on_path(course, at_m).pose)
            for at_m in np.linspace(course.start_m, course.end_m, FRAMES)
        ]
    batches = [views[frame::FRAMES] for frame in range(FRAMES)]
    return len(views) / best_s(lambda: [simulator.look(batch).shape for batch in batches], 5)


def theirs() -> float:
    from gym_duckietown.simulator import Simulator

    simulator = Simulator("loop_empty", camera_width=200, camera_height=66, domain_rand=False, seed=0)
    return FRAMES / best_s(lambda: [simulator.render_obs() for _ in range(FRAMES)], 5)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("--side", choices=("ours", "theirs"), help=argparse.SUPPRESS)
    arguments, cores = parser.parse_args(), len(os.sched_getaffinity(0))
    if arguments.side:
        print(json.dumps({"hz": ours(cores) if arguments.side == "ours" else theirs()}))
    else:
        peer, one, every = (
            measured(python, __file__, python, "--side", side, one_core=one_core).said["hz"]
            for python, side, one_core in (
                (arguments.peer_python, "theirs", True),
                (sys.executable, "ours", True),
                (sys.executable, "ours", False),
            )
        )
        print(f"One core: gym-duckietown {peer:,.0f}, drivecl {one:,.0f} ({one / peer:.1f}x)")
        print(f"{cores} cores: drivecl {every:,.0f}")
