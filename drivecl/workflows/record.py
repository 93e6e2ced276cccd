"""`record`: the expert drives, nudged off its path so that the session shows recoveries too."""

import math
from dataclasses import asdict

from drivecl.progress import track
from drivecl.sim.camera import Camera
from drivecl.sim.drive import Drive
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session import Session
from drivecl.store.workspace import Workspace
from drivecl.workflows.recorder import recording, session_for
from drivecl.workflows.rigs import simulated_rig
from drivecl.workflows.settings import RecordConfig
from drivecl.world.vehicle import FULL_LOCK_DEG, STEP_S, STEPS_PER_S

_NOISE_MEMORY_S = 0.5
_NOISE_KEPT_PER_STEP = math.exp(-STEP_S / _NOISE_MEMORY_S)


def record(workspace: Workspace, name: str, config: RecordConfig, *, keep_partial: bool = True) -> Session:
    camera = Camera(config.camera.width_px, config.camera.height_px)
    info = SessionInfo(Kind.RECORDING, simulated_rig(camera), STEPS_PER_S, asdict(config))
    session = session_for(workspace, name, info, keep_partial=keep_partial)
    if config.driver == "human":
        from drivecl.workflows.by_hand import record_by_hand

        return record_by_hand(workspace, name, session, config)
    kick = config.noise_deg / FULL_LOCK_DEG * math.sqrt(1 - _NOISE_KEPT_PER_STEP**2)
    with recording(session, config) as recorder:
        for plan in track(config.plans(), f"recording {name}", config.drives):
            drive, noise = Drive(recorder.simulator, 0, plan), 0.0
            recorder.begin(drive)
            while not drive.finished:
                noise = _NOISE_KEPT_PER_STEP * noise + recorder.rng.normal(0, kick)
                applied = drive.expert_steering() + noise
                recorder.add("expert", applied, drive.expert_steering)
                drive.step(applied)
    return workspace.session(name)
