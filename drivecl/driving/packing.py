"""Outcomes as the cache's arrays, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drivecl.metrics.judge import Event
from drivecl.metrics.scores import Disengagement, Film, Outcome
from drivecl.world.episode import Episode

_TRACES = ("steering_deg", "expert_deg", "stations_m", "offsets_m", "poses")


def packed(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    events = [
        (number, step, list(Event).index(event))
        for number, one in enumerate(outcomes)
        for step, event in one.disengagements
    ]
    arrays = {
        "ends": np.cumsum([len(one.poses) for one in outcomes]),
        "events": np.array(events, int),
        **{name: np.concatenate([getattr(one, name) for one in outcomes]) for name in _TRACES},
    }
    for number, one in enumerate(outcomes):
        if one.film:
            arrays[f"film_{number}"] = np.frombuffer(b"".join(one.film.pictures), np.uint8)
            arrays[f"cuts_{number}"] = np.cumsum(list(map(len, one.film.pictures)))[:-1]
            arrays["film_rate"] = np.array(one.film.frames_per_s)
    return arrays


def unpacked(arrays: Mapping[str, NDArray[Any]], episodes: Sequence[Episode], hz: float) -> list[Outcome]:
    traces = {name: np.split(arrays[name], arrays["ends"]) for name in _TRACES}
    return [
        Outcome(
            episode,
            hz=hz,
            seen=False,
            disengagements=tuple(
                Disengagement(step, list(Event)[event])
                for drive, step, event in arrays["events"].tolist()
                if drive == number
            ),
            film=_film(arrays, number),
            **{name: parts[number] for name, parts in traces.items()},
        )
        for number, episode in enumerate(episodes)
    ]


def _film(arrays: Mapping[str, NDArray[Any]], number: int) -> Film | None:
    if f"film_{number}" not in arrays:
        return None
    pictures = np.split(arrays[f"film_{number}"], arrays[f"cuts_{number}"])
    return Film([picture.tobytes() for picture in pictures], float(arrays["film_rate"]))
