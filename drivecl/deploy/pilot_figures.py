"""What `pilot` reports of one drive."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PilotFigures:
    frames: int
    unreadable_frames: int
    hz: float | None
    latency_ms: dict[str, float] | None  # from a frame's arrival to its answer
    mean_speed_mph: float | None
    p_sm: float | None
    overrides: int
    override_s: float


def pilot_sentence(drive: PilotFigures) -> str:
    parts = [f"{drive.frames:,} frames" + (f" at {drive.hz:.1f} Hz" if drive.hz else "")]
    if drive.latency_ms:
        parts.append("latency {median:.1f} ms (95%: {p95:.1f}, most: {max:.1f})".format(**drive.latency_ms))
        parts.append(f"{drive.mean_speed_mph:.1f} mph")
    parts.append("no p_sm" if drive.p_sm is None else f"p_sm {drive.p_sm:.3f}")
    parts.append(f"{drive.overrides} manual override(s), {drive.override_s:.1f} s in all")
    if drive.unreadable_frames:
        parts.append(f"{drive.unreadable_frames:,} unreadable frame(s)")
    return f"{'; '.join(parts)}."
