"""Draw one camera frame: the ground's paint, shadows and light, the props back to front, rain and glare."""

import math
from typing import Any

import numpy as np
from numba import njit

from drivecl.arrays import Floats, Indices, Pixels
from drivecl.runtime.compiled import borrowing
from drivecl.sim.atmosphere import add_glare, light_ground_and_sky, round_to_bytes
from drivecl.sim.mesh import Mesh
from drivecl.sim.rain import draw_rain
from drivecl.sim.raster import MAX_CORNERS, NEAR_M, Canvas, fill_polygon, new_canvas
from drivecl.world.vehicle import Pose

_ROAD_AHEAD_M = 288.0
_ROAD_BEHIND_M = 12.0
_SHADOW_RANGE_M = 110.0
_FADE_SHARE = 0.2  # of a range, over which things fade in instead of popping up
_ROUND_SUN_SHARE = 0.45  # the mean cosine that a cone or a tree's crown shows to the sun


@njit(cache=True, nogil=True)
def render(frame: Pixels, mesh: Mesh, pose: Pose, focal_px: float, horizon_px: float, mount_m: float) -> None:
    height_px, width_px, _ = frame.shape
    canvas = new_canvas(height_px, width_px, focal_px, horizon_px, mount_m)
    corners = np.empty((MAX_CORNERS, 3))
    image = np.empty((3, height_px, width_px), np.float32)
    for channel in range(3):
        image[channel] = mesh.ground[channel]
    sunlit = np.ones((1, height_px, width_px), np.float32)

    line = mesh.centre_line
    here_m = float(np.argmin((line[:, 0] - pose.x_m) ** 2 + (line[:, 1] - pose.y_m) ** 2))
    _paint_strips(image, canvas, corners, mesh, pose, here_m)
    if max(mesh.light.sun) > 0:
        _cast_shadows(sunlit, canvas, corners, mesh, pose)
    light_ground_and_sky(image, sunlit, canvas, mesh.light, pose)
    _draw_props(image, canvas, corners, mesh, pose, _far_to_near(canvas, mesh.props, pose))
    draw_rain(image, canvas, corners, mesh.light, pose)
    if mesh.light.glare > 0:
        add_glare(image, canvas, mesh.light, pose)
    round_to_bytes(frame, image)


@njit(inline="always")
def _turned(x: float, y: float, cos: float, sin: float) -> tuple[float, float]:
    return x * cos - y * sin, x * sin + y * cos


@njit(inline="always")
def _fade(distance_m: float, range_m: float) -> float:
    return min(1.0, (1 - distance_m / range_m) / _FADE_SHARE)


@njit(inline="always")
def _in_view(canvas: Canvas, ahead_m: float, right_m: float, radius_m: float) -> bool:
    half_view = canvas.width_px / 2 / canvas.focal_px
    margin_m = radius_m * math.sqrt(1 + half_view**2)
    return bool(ahead_m + radius_m > NEAR_M and abs(right_m) < half_view * ahead_m + margin_m)


@borrowing
def _paint_strips(
    image: Floats, canvas: Canvas, corners: Floats, mesh: Mesh, pose: Pose, here_m: float
) -> None:
    line = mesh.centre_line
    cos, sin = math.cos(pose.heading_rad), -math.sin(pose.heading_rad)
    for strip in mesh.strips:
        station_m = max(strip["start_m"], here_m - _ROAD_BEHIND_M, 0.0)
        end_m = min(strip["end_m"], here_m + _ROAD_AHEAD_M, len(line) - 1.001)
        if station_m >= end_m:
            continue
        # The left side fills `corners` from the front and the right side from the back.
        count = 0
        while True:
            index = int(station_m)
            share = station_m - index
            for slot, offset_m in ((count, strip["left_m"]), (MAX_CORNERS - 1 - count, strip["right_m"])):
                x0, y0 = (
                    line[index, 0] - offset_m * line[index, 3],
                    line[index, 1] + offset_m * line[index, 2],
                )
                x1 = line[index + 1, 0] - offset_m * line[index + 1, 3]
                y1 = line[index + 1, 1] + offset_m * line[index + 1, 2]
                x_m, y_m = x0 + share * (x1 - x0) - pose.x_m, y0 + share * (y1 - y0) - pose.y_m
                corners[slot, 0], corners[slot, 1] = _turned(x_m, y_m, cos, sin)
                corners[slot, 2] = 0.0
            count += 1
            if station_m >= end_m:
                break
            # Far corners can be sparser. They sit on whole multiples, so they stay put as the car moves.
            ahead_m = station_m - here_m
            stride_m = 1 if ahead_m < 16 else 2 if ahead_m < 40 else 4 if ahead_m < 100 else 8
            station_m = min((index // stride_m + 1) * stride_m, end_m)
        for slot in range(count):
            for axis in range(3):
                corners[count + slot, axis] = corners[MAX_CORNERS - count + slot, axis]
        rgb = strip["red"], strip["green"], strip["blue"]
        fill_polygon(image, canvas, corners, 2 * count, rgb, strip["opacity"])


@njit(inline="always")
def _place_face(
    corners: Floats,
    shape_corners: Floats,
    face: Any,
    placement: tuple[float, float, float, float, float],
    viewer_right: tuple[float, float],
) -> None:
    """Write a face's corners in the camera's frame."""
    ahead_m, right_m, cos, sin, scale = placement
    for corner in range(face["count"]):
        row = face["first"] + corner
        along_m, across_m = _turned(shape_corners[row, 0], shape_corners[row, 1], cos, sin)
        corners[corner, 0] = ahead_m + scale * (along_m + shape_corners[row, 3] * viewer_right[0])
        corners[corner, 1] = right_m + scale * (across_m + shape_corners[row, 3] * viewer_right[1])
        corners[corner, 2] = scale * shape_corners[row, 2]


@borrowing
def _cast_shadows(sunlit: Floats, canvas: Canvas, corners: Floats, mesh: Mesh, pose: Pose) -> None:
    cos, sin = math.cos(pose.heading_rad), -math.sin(pose.heading_rad)
    sun_rad = mesh.light.sun_heading_rad - pose.heading_rad
    sun_ahead, sun_right = math.cos(sun_rad), math.sin(sun_rad)
    stretch = 1 / math.tan(mesh.light.sun_elevation_rad)
    for prop in mesh.props:
        ahead_m, right_m = _turned(prop["x_m"] - pose.x_m, prop["y_m"] - pose.y_m, cos, sin)
        opacity = _fade(math.sqrt(ahead_m**2 + right_m**2), _SHADOW_RANGE_M)
        half_m = prop["reach_m"] * stretch / 2
        middle_ahead_m, middle_right_m = ahead_m - half_m * sun_ahead, right_m - half_m * sun_right
        if opacity <= 0 or not _in_view(canvas, middle_ahead_m, middle_right_m, half_m + prop["reach_m"]):
            continue
        turn_rad = prop["heading_rad"] - pose.heading_rad
        placement = ahead_m, right_m, math.cos(turn_rad), math.sin(turn_rad), prop["scale"]
        for face in mesh.faces[prop["first"] : prop["first"] + prop["count"]]:
            if not face["casts_shadow"]:
                continue
            _place_face(corners, mesh.corners, face, placement, (-sun_right, sun_ahead))
            for corner in range(face["count"]):
                corners[corner, 0] -= corners[corner, 2] * stretch * sun_ahead
                corners[corner, 1] -= corners[corner, 2] * stretch * sun_right
                corners[corner, 2] = 0.0
            fill_polygon(sunlit, canvas, corners, face["count"], (0.0, 0.0, 0.0), opacity)


@njit(cache=True)
def _far_to_near(canvas: Canvas, props: Any, pose: Pose) -> Indices:
    """The props in view."""
    cos, sin = math.cos(pose.heading_rad), -math.sin(pose.heading_rad)
    distances_m = np.full(len(props), np.inf)
    for index, prop in enumerate(props):
        ahead_m, right_m = _turned(prop["x_m"] - pose.x_m, prop["y_m"] - pose.y_m, cos, sin)
        if _in_view(canvas, ahead_m, right_m, prop["reach_m"]):
            distances_m[index] = math.sqrt(ahead_m**2 + right_m**2)
    seen = np.flatnonzero(distances_m < props["visible_m"])
    return seen[np.argsort(-distances_m[seen])]


@borrowing
def _draw_props(
    image: Floats, canvas: Canvas, corners: Floats, mesh: Mesh, pose: Pose, order: Indices
) -> None:
    light = mesh.light
    cos, sin = math.cos(pose.heading_rad), -math.sin(pose.heading_rad)
    sun_rad, sun_level = light.sun_heading_rad - pose.heading_rad, math.cos(light.sun_elevation_rad)
    sun = sun_level * math.cos(sun_rad), sun_level * math.sin(sun_rad), math.sin(light.sun_elevation_rad)
    for index in order:
        prop = mesh.props[index]
        ahead_m, right_m = _turned(prop["x_m"] - pose.x_m, prop["y_m"] - pose.y_m, cos, sin)
        opacity = _fade(math.sqrt(ahead_m**2 + right_m**2), prop["visible_m"])
        clear = math.exp(-light.fog_per_m * max(ahead_m, 0.0))
        turn_rad = prop["heading_rad"] - pose.heading_rad
        placement = ahead_m, right_m, math.cos(turn_rad), math.sin(turn_rad), prop["scale"]
        for face in mesh.faces[prop["first"] : prop["first"] + prop["count"]]:
            _place_face(corners, mesh.corners, face, placement, (0.0, 1.0))
            ahead, right = _turned(face["normal_x"], face["normal_y"], placement[2], placement[3])
            up = face["normal_z"]
            if ahead == right == up == 0:
                sun_share = _ROUND_SUN_SHARE * (1 - 0.5 * sun[0])
            elif (
                ahead * corners[0, 0] + right * corners[0, 1] + up * (corners[0, 2] - canvas.mount_height_m)
                < 0
            ):
                sun_share = max(0.0, ahead * sun[0] + right * sun[1] + up * sun[2])
            else:
                continue
            rgb = (
                _lit(face["red"], light.ambient[0] + light.sun[0] * sun_share, light.horizon[0], clear),
                _lit(face["green"], light.ambient[1] + light.sun[1] * sun_share, light.horizon[1], clear),
                _lit(face["blue"], light.ambient[2] + light.sun[2] * sun_share, light.horizon[2], clear),
            )
            fill_polygon(image, canvas, corners, face["count"], rgb, opacity)


@njit(inline="always")
def _lit(colour: float, illumination: float, fog: float, clear: float) -> float:
    return fog + clear * (min(colour * illumination, 1.0) - fog)
