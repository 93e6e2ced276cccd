"""What a simulator is given to draw: plain numbers, with no prop or weather known by name."""

from dataclasses import dataclass
from typing import NamedTuple

from drivecl.world.road import Road
from drivecl.world.vehicle import Pose

type Colour = tuple[float, float, float]  # RGB, 0..1
type Point = tuple[float, float, float]  # in the shape frame [m]


class Strip(NamedTuple):
    """Paint on the ground, following the road. Later strips cover earlier ones."""

    start_m: float
    end_m: float
    left_m: float
    right_m: float
    colour: Colour
    opacity: float = 1.0


@dataclass(frozen=True)
class Box:
    """A block that stands on `base`. With `ridged`, its top narrows to a ridge along x: a roof."""

    base: Point
    length_m: float
    width_m: float
    height_m: float
    colour: Colour
    ridged: bool = False


@dataclass(frozen=True)
class Cone:
    """An upright, truncated cone. Equal radii make a pole."""

    base: Point
    base_radius_m: float
    top_radius_m: float
    height_m: float
    colour: Colour


@dataclass(frozen=True)
class Billboard:
    """An upright convex polygon, outlined as (right, up) from `centre`.

    It is seen only from the side that `facing_rad` points to; with None it turns to the camera.
    """

    centre: Point
    outline_m: tuple[tuple[float, float], ...]
    colour: Colour
    facing_rad: float | None = None


@dataclass(frozen=True, eq=False)
class Shape:
    """A kind of prop. Its parts are listed back to front, and its footprint is a circle about each foot."""

    parts: tuple[Box | Cone | Billboard, ...]
    radius_m: float
    visible_m: float = 300.0
    feet_m: tuple[tuple[float, float], ...] = ((0.0, 0.0),)  # (ahead, right)


class Prop(NamedTuple):
    shape: Shape
    pose: Pose
    scale: float = 1.0


class Light(NamedTuple):
    """A surface shows colour * (ambient + sun * cosine), and fades to `horizon` with depth."""

    zenith: Colour
    horizon: Colour
    ambient: Colour
    sun: Colour
    sun_elevation_rad: float
    fog_per_m: float
    glare: float = 0.0
    sun_heading_rad: float = 0.0
    rain: float = 0.0  # 1 is a downpour


@dataclass(frozen=True)
class Scene:
    road: Road
    ground: Colour
    strips: tuple[Strip, ...]
    props: tuple[Prop, ...]
    light: Light
