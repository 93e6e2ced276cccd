"""The report's pictures, as data URLs so that the page stands alone."""

import base64
import io

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from drivecl.arrays import Pixels
from drivecl.metrics.scores import Outcome
from drivecl.world.course import build_course
from drivecl.world.road import LANE_OFFSETS_M, LANE_WIDTH_M
from drivecl.world.shapes import TRAFFIC_CONE

_MODEL_COLOURS = ("#c8372d", "#1565c0")


def frame_url(frame: Pixels) -> str:
    buffer = io.BytesIO()
    Image.fromarray(frame).save(buffer, "PNG")
    return _data_url("image/png", buffer)


def traces_url(old: Outcome, new: Outcome, names: tuple[str, str]) -> str:
    """Both models' steering and place on the road, along one drive."""
    course = build_course(old.plan)
    figure = Figure(figsize=(9.6, 3.6), layout="constrained")
    steering, road = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    steering.plot(
        new.stations_m,
        new.expert_deg,
        color="#999",
        linestyle="--",
        linewidth=1,
        label=f"expert, from {names[1]}'s pose",
    )
    for outcome, name, colour in zip((old, new), names, _MODEL_COLOURS, strict=True):
        steps = [step for step, _ in outcome.disengagements]
        for axes, trace in ((steering, outcome.steering_deg), (road, outcome.offsets_m)):
            # A gap in the line is the car being put back on the path.
            stations_m, values = (
                np.insert(series, np.add(steps, 1).astype(int), np.nan)
                for series in (outcome.stations_m, trace)
            )
            axes.plot(stations_m, values, color=colour, linewidth=1.3, label=name)
        road.plot(
            outcome.stations_m[steps],
            outcome.offsets_m[steps],
            "x",
            color=colour,
            markersize=9,
            markeredgewidth=2,
        )
    for offset_m, style in ((-LANE_WIDTH_M, "-"), (0, "--"), (LANE_WIDTH_M, "-")):
        road.axhline(offset_m, color="#bbb", linestyle=style, linewidth=1, zorder=0)
    if course.zone:
        cones = (prop.pose for prop in course.scene.props if prop.shape is TRAFFIC_CONE)
        station_m = course.zone.taper_start_m
        for pose in cones:
            station_m, offset_m = course.road.locate(pose, station_m)
            road.plot(station_m, offset_m, "^", color="#f26b0f", markersize=4)
    steering.set_ylabel("steering, degrees right")
    steering.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    road.set(xlabel="metres along the road", ylim=(4.2, -4.2), xlim=(course.start_m, course.end_m))
    road.set_yticks(list(LANE_OFFSETS_M.values()), [f"{lane} lane" for lane in LANE_OFFSETS_M])
    for axes in (steering, road):
        axes.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return _data_url("image/svg+xml", buffer)


def _data_url(media_type: str, buffer: io.BytesIO) -> str:
    return f"data:{media_type};base64,{base64.b64encode(buffer.getvalue()).decode()}"
