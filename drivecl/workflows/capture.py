"""`capture`: the model drives until the expert, as safety driver, has to take over."""

from dataclasses import asdict
from typing import NamedTuple

from drivecl.errors import InputError
from drivecl.learning.pilotnet import PilotNet
from drivecl.progress import notice
from drivecl.report.wording import other_simulator_note
from drivecl.sim.drive import Drive
from drivecl.sim.simulator import Simulator
from drivecl.store.records import Kind, SessionInfo
from drivecl.store.session import Session
from drivecl.store.workspace import Workspace
from drivecl.workflows.recorder import MODEL_WAS_STEERING, Recorder, recording, session_for
from drivecl.workflows.rigs import camera_of, simulated_rig
from drivecl.workflows.settings import CaptureConfig
from drivecl.world.course import DrivePlan
from drivecl.world.vehicle import FULL_LOCK_DEG, STEPS_PER_S

_DEPARTURE_STEPS = 3  # one odd frame is no reason to grab the wheel
_RUN_UP_M = 10.0  # before the first warning sign
_OPEN_ROAD_TAKEOVER_S = 5.0  # where there is no zone to drive to the end of


class _Stint(NamedTuple):
    """A drive worth keeping: the model's steering up to the takeover, after which the expert drives."""

    plan: DrivePlan
    model_steering: list[float]


def capture(
    workspace: Workspace, model_name: str, name: str, config: CaptureConfig, *, keep_partial: bool = True
) -> Session:
    model = workspace.model(model_name)
    rig, network = simulated_rig(camera_of(model)), PilotNet.load(model)
    if note := other_simulator_note(model.name, model.info.simulators, config.sim.name):
        notice(note, style="yellow")
    info = SessionInfo(Kind.CORRECTION, rig, STEPS_PER_S, {**asdict(config), "model": model.info.uid})
    session = session_for(workspace, name, info, keep_partial=keep_partial)
    if config.driver == "human":
        from drivecl.workflows.by_hand import capture_by_hand

        return capture_by_hand(workspace, name, session, config, network.predict)
    with recording(session, config) as recorder:
        for stint in _find_stints(recorder.simulator, network, config):
            _record_stint(_start(recorder.simulator, stint.plan), stint.model_steering, recorder)
    return workspace.session(name)


def _find_stints(simulator: Simulator, network: PilotNet, config: CaptureConfig) -> list[_Stint]:
    plans = config.takeover_plans()
    takeovers: list[_Stint] = []
    for plan in plans:
        steering = _until_takeover(simulator, _start(simulator, plan), network, config.departure_deg)
        if steering is not None:
            notice(f"  the expert took over on {plan.road_id} after {len(steering) / STEPS_PER_S:.1f} s")
            takeovers.append(_Stint(plan, steering))
        if len(takeovers) == config.takeovers:
            break
    if not takeovers:
        raise InputError(
            f"The model drove {len(plans)} {config.scenario.name} roads without a takeover: "
            "nothing to correct. Try another scenario, weather or lane, or a lower departure_deg."
        )
    if len(takeovers) < config.takeovers:
        notice(f"  only {len(takeovers)} of {len(plans)} roads needed a takeover")
    return takeovers + [_Stint(plan, []) for plan in config.pass_plans([stint.plan for stint in takeovers])]


def _start(simulator: Simulator, plan: DrivePlan) -> Drive:
    drive = Drive(simulator, 0, plan)
    if zone := drive.course.zone:
        drive.jump_to(zone.warning_m - _RUN_UP_M)
    return drive


def _until_takeover(
    simulator: Simulator, drive: Drive, network: PilotNet, departure_deg: float
) -> list[float] | None:
    end_m = drive.course.zone.end_m if drive.course.zone else drive.course.end_m
    applied: list[float] = []
    departed_steps = 0
    while drive.station_m < end_m:
        steering = float(network.predict(simulator.look([drive.view()]))[0])
        departed = abs(steering - drive.expert_steering()) * FULL_LOCK_DEG > departure_deg
        departed_steps = departed_steps + 1 if departed else 0
        # An event is the safety driver's cue too, and the step that caused it is not replayed.
        if departed_steps == _DEPARTURE_STEPS or drive.step(steering):
            return applied
        applied.append(steering)
    return None


def _record_stint(drive: Drive, model_steering: list[float], recorder: Recorder) -> None:
    recorder.begin(drive)
    for steering in model_steering:
        recorder.add("model", steering, label=None)
        recorder.writer.skipped[MODEL_WAS_STEERING] += 1
        drive.step(steering)
    zone, speed_mps = drive.course.zone, drive.course.plan.scenario.speed_mps
    end_m = zone.end_m if zone else drive.station_m + _OPEN_ROAD_TAKEOVER_S * speed_mps
    while drive.station_m < end_m:
        steering = drive.expert_steering()
        recorder.add("expert", steering, drive.expert_steering)
        drive.step(steering)
