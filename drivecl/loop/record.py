"""`record`: a driver shows how the roads are driven."""

from contextlib import closing
from dataclasses import asdict

from drivecl.loop.recording import recording
from drivecl.loop.settings import RecordConfig
from drivecl.sim.camera import Camera
from drivecl.sim.kinds import new_environment
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session import Session
from drivecl.store.workspace import Store


def record(workspace: Store, name: str, config: RecordConfig, *, keep_partial: bool = True) -> Session:
    camera = Camera(config.camera.width_px, config.camera.height_px)
    with closing(new_environment(config.sim, camera)) as environment:
        info = SessionInfo(Kind.RECORDING, environment.rig, environment.hz, asdict(config))
        with recording(workspace, name, info, environment, config, keep_partial) as (driver, recorder):
            driver.record(recorder, environment.episodes(config.request(config.drives)), config.noise_deg)
    return workspace.session(name)
