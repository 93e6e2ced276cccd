"""The weathers, as numbers for light and fog."""

from math import radians

import numpy as np

from drivecl.world.scene import Light

# Each weather's light, and the range of the sun's bearing to either side of the road [degrees].
WEATHERS: dict[str, tuple[Light, tuple[float, float]]] = {
    "day": (
        Light(
            zenith=(0.36, 0.58, 0.92),
            horizon=(0.76, 0.85, 0.95),
            ambient=(0.60, 0.62, 0.66),
            sun=(0.48, 0.46, 0.40),
            sun_elevation_rad=radians(62),
            fog_per_m=1 / 1400,
        ),
        (60, 180),
    ),
    "evening": (
        Light(
            zenith=(0.25, 0.22, 0.42),
            horizon=(0.78, 0.50, 0.36),
            ambient=(0.46, 0.37, 0.39),
            sun=(0.34, 0.18, 0.06),
            sun_elevation_rad=radians(12),
            fog_per_m=1 / 1400,
        ),
        (60, 180),
    ),
    "fog": (
        Light(
            zenith=(0.74, 0.76, 0.78),
            horizon=(0.76, 0.77, 0.78),
            ambient=(0.88, 0.89, 0.90),
            sun=(0.0, 0.0, 0.0),
            sun_elevation_rad=radians(62),
            fog_per_m=1 / 50,
        ),
        (60, 180),
    ),
    "shadows": (
        Light(
            zenith=(0.28, 0.50, 0.88),
            horizon=(0.74, 0.83, 0.93),
            ambient=(0.42, 0.45, 0.54),
            sun=(1.35, 1.24, 0.98),
            sun_elevation_rad=radians(27),
            fog_per_m=1 / 1400,
        ),
        (60, 110),
    ),
    "glare": (
        Light(
            zenith=(0.55, 0.68, 0.88),
            horizon=(0.96, 0.90, 0.78),
            ambient=(0.72, 0.68, 0.64),
            sun=(1.10, 0.90, 0.60),
            sun_elevation_rad=radians(6),
            fog_per_m=1 / 600,
            glare=1.0,
        ),
        (0, 20),
    ),
    # Black fog stands for the reach of the headlights.
    "night": (
        Light(
            zenith=(0.02, 0.03, 0.08),
            horizon=(0.03, 0.035, 0.06),
            ambient=(0.95, 0.90, 0.76),
            sun=(0.0, 0.0, 0.0),
            sun_elevation_rad=radians(62),
            fog_per_m=1 / 24,
        ),
        (60, 180),
    ),
    "rain": (
        Light(
            zenith=(0.42, 0.45, 0.50),
            horizon=(0.58, 0.61, 0.65),
            ambient=(0.58, 0.61, 0.66),
            sun=(0.0, 0.0, 0.0),
            sun_elevation_rad=radians(62),
            fog_per_m=1 / 170,
            rain=0.8,
        ),
        (60, 180),
    ),
}


def light_for(weather: str, road_heading_rad: float, rng: np.random.Generator) -> Light:
    light, bearings_deg = WEATHERS[weather]
    bearing_rad = rng.choice([-1, 1]) * radians(rng.uniform(*bearings_deg))
    return light._replace(sun_heading_rad=float(road_heading_rad + bearing_rad))
