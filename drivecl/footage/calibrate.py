"""A session's calibration, from its frames and steering alone, or the reason why it has none."""

import math
from dataclasses import dataclass, replace

import numpy as np
from pydantic import TypeAdapter

from drivecl.arrays import Floats, Indices
from drivecl.footage.adjustment import Adjusted, adjust
from drivecl.footage.first_guess import first_guess, rough_motion
from drivecl.footage.fixed_parts import FixedParts
from drivecl.footage.ground_speed import best_distances, ground_misfits
from drivecl.footage.motion import Motion
from drivecl.footage.response import DELAYS_S, Response, fit_response, lock_of
from drivecl.footage.timeline import Timeline
from drivecl.footage.tracking import Tracks, track, track_again
from drivecl.metrics.smoothness import MIN_HZ
from drivecl.runtime.fingerprint import code_fingerprint, digest
from drivecl.store.cache import Cache
from drivecl.store.calibration import Calibration
from drivecl.store.session import Session

LEAST_S = 10.0
LEAST_FIT = 0.75

_BURSTS, _BURST_FRAMES = 50, 8  # all that is read of a recording of any length
_LEAST_BURSTS = 6
_LEAST_SIDE_PX = 48
_LEAST_CORNERS, _LEAST_GROUND_CORNERS = 10, 1.0  # in a pair of frames, on average
_LEAST_GROUND_SHARE = 0.55  # of the corners below the horizon; an upside-down skyline reaches 0.47
_LEAST_CERTAINTY = 4.5
_LEAST_AHEAD = 0.02  # between two frames
_ABSURD_SPEED = 2.5  # times that of the faster bursts
_PARTS = 4
_MOST_HORIZON_DRIFT = 0.07  # of the picture's height
_EARLIEST_DELAY_S = -0.15
_ROUGH_NOISES_PX = (2, 2, 1.5, 1, 1, 0.7, 0.7, 0.5)
_FINE_NOISES_PX = (1.5, 1, 1, 0.7, 0.7, 0.5, 0.5, 0.5, 0.5)


@dataclass(frozen=True)
class Calibrated:
    """It has one of the two."""

    calibration: Calibration | None = None
    problem: str | None = None  # a sentence


class _UnfitError(Exception):
    pass


_JSON = TypeAdapter(Calibrated)


def calibrated(session: Session, cache: Cache) -> Calibrated:
    key = cache_key("calibration", session)
    if stored := cache.get(key):
        return _JSON.validate_json(stored["json"].item())
    try:
        found = Calibrated(_calibration(Timeline(session)))
    except _UnfitError as error:
        found = Calibrated(problem=str(error))
    cache.put(key, {"json": _JSON.dump_json(found)})
    return found


def cache_key(*ingredients: str | Session) -> str:
    """A session that is still being recorded has more frames each time."""
    parts = [(one.info.uid, one.frame_count) if isinstance(one, Session) else one for one in ingredients]
    return digest(code_fingerprint(), *parts)


def _calibration(timeline: Timeline) -> Calibration:
    bursts = _bursts(timeline)
    camera, motion, *_ = _camera_and_motion(timeline, bursts)
    # A log's clock jitters, and so does one pair's distance. A burst's speed is steadier.
    times_s = timeline.clock_s[bursts]
    pauses_s = np.maximum(np.diff(times_s), timeline.frame_s / 4)
    speeds = np.median(motion.ahead[..., 0], axis=1) / pauses_s.mean(axis=1)
    # A blurred floor, or a car that is picked up, can line up at an absurd speed.
    sound = speeds <= _ABSURD_SPEED * abs(np.quantile(speeds, 0.75))
    times_s, pauses_s, speeds = times_s[sound], pauses_s[sound], speeds[sound]
    distances = (speeds[:, None] * pauses_s).ravel()
    turns_rad = motion.turn_rad[sound].ravel().astype(np.float64)
    starts_s = times_s[:, :-1] + (pauses_s - timeline.frame_s) / 2
    response = fit_response(timeline.clock_s, timeline.steering, starts_s.ravel(), distances, turns_rad)
    _require_response(response)
    rig = timeline.session.info.rig
    return Calibration(
        camera.resized(rig.width_px, rig.height_px),
        response.turn_per_unit,
        response.straight,
        max(0.0, response.delay_s),
        _usual(speeds),
        math.sqrt(np.mean(turns_rad**2)) / float(pauses_s.mean()),
        lock_of(timeline.steering),
        response.fit,
        timeline.duration_s,
    )


def _bursts(timeline: Timeline) -> Indices:
    _require(
        min(timeline.size_px) >= _LEAST_SIDE_PX, f"Its pictures have a side of under {_LEAST_SIDE_PX} pixels."
    )
    too_short = f"It has under {LEAST_S:g} s of driving in unbroken stretches."
    _require(timeline.frame_s < math.inf, too_short)
    _require(
        timeline.hz >= MIN_HZ,
        f"It has {timeline.hz:g} frames a second, and following the motion takes {MIN_HZ}.",
    )
    _require(timeline.duration_s >= LEAST_S, too_short)
    bursts = timeline.bursts(timeline.stretches, _BURST_FRAMES, _BURST_FRAMES - 1)
    _require(len(bursts) >= _LEAST_BURSTS, "Too few of its pictures differ from the one before.")
    chosen: Indices = bursts[np.linspace(0, len(bursts) - 1, min(_BURSTS, len(bursts))).astype(int)]
    return chosen


def _camera_and_motion(timeline: Timeline, bursts: Indices) -> Adjusted:
    greys = timeline.greys(bursts)
    fixed = FixedParts(greys[:, [0, -1]].reshape(-1, *greys.shape[2:]))
    allowed = fixed.moving
    tracks = track(greys, allowed)
    _require(
        tracks.found.sum(axis=-1).mean() >= _LEAST_CORNERS,
        "Too little can be followed from one picture to the next. They may be dark, blurred or out of order.",
    )
    moving = ~tracks.still[:, None, None]
    _require(moving.mean() > 0.5, "The car stands still in most of it.")
    camera = first_guess(tracks, *timeline.size_px)
    camera, motion, *_ = adjust(tracks, camera, rough_motion(tracks, camera), _ROUGH_NOISES_PX)
    camera = replace(camera, body_row=fixed.body_row(camera), circle_px=fixed.circle_px())
    allowed[math.floor(camera.body_row or len(allowed)) :] = False
    distances = best_distances(ground_misfits(greys, allowed, camera, motion)).astype(np.float32)
    motion = motion._replace(ahead=np.broadcast_to(distances[:, None, None], motion.ahead.shape))
    tracks = track_again(greys, allowed, camera, motion)
    adjusted = adjust(tracks, camera, motion, _FINE_NOISES_PX, with_ground=True)
    _require(
        _horizon_drift_px(tracks, adjusted) <= _MOST_HORIZON_DRIFT * camera.height_px,
        "Its horizon changes along the way, as when a camera is moved. Import the parts one at a time.",
    )
    _require(
        _shows_ground(adjusted),
        "Its pictures show no flat ground passing by. The car may hardly move, the floor may be bare or "
        "shiny, or the camera may be upside down.",
    )
    return adjusted._replace(motion=adjusted.motion._replace(ahead=adjusted.motion.ahead * moving))


def _horizon_drift_px(tracks: Tracks, whole: Adjusted) -> float:
    """How far apart the horizons are, when each part of the recording is fitted by itself."""
    rows, count = [whole.camera.horizon_row], len(tracks.found)
    for part in np.array_split(np.arange(count), min(_PARTS, count // _LEAST_BURSTS)):
        own = Tracks(*(one[..., part, :, :] for one in tracks))  # type: ignore[arg-type]
        motion = Motion(*(one[part] for one in whole.motion))
        adjusted = adjust(own, whole.camera, motion, _FINE_NOISES_PX, with_ground=True)
        rows += [adjusted.camera.horizon_row] * _shows_ground(adjusted)
    return max(rows) - min(rows)


def _shows_ground(adjusted: Adjusted) -> bool:
    on_ground, below_horizon = (
        one.sum(axis=-1).mean() for one in (adjusted.on_ground, adjusted.below_horizon)
    )
    moves = np.median(adjusted.motion.ahead) >= _LEAST_AHEAD
    return bool(moves and on_ground >= max(_LEAST_GROUND_CORNERS, _LEAST_GROUND_SHARE * below_horizon))


def _require_response(response: Response) -> None:
    _require(
        response.fit >= LEAST_FIT,
        f"Its steering hardly explains the turns in its pictures: the fit is {response.fit:.2f}, and "
        f"{LEAST_FIT} is needed. It may have too few turns, or a log that does not belong to the pictures.",
    )
    _require(
        response.certainty >= _LEAST_CERTAINTY,
        "It has too few separate turns to be sure that its steering causes them. Record for longer.",
    )
    when = "before" if response.delay_s < 0 else "or more after"
    _require(
        _EARLIEST_DELAY_S <= response.delay_s < DELAYS_S[-1] - 1e-3,
        f"Its pictures turn {abs(response.delay_s):.2f} s {when} its steering, so the two are out of step.",
    )


def _usual(speeds: Floats) -> float:
    """The median over the way driven, so that a wait does not count."""
    return float(np.quantile(speeds, 0.5, weights=speeds.clip(1e-9), method="inverted_cdf"))


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise _UnfitError(problem)
