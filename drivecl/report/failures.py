"""Which roads a report shows, of those on which a model failed."""

from collections import Counter
from collections.abc import Sequence

from drivecl.metrics.scores import Outcome

Road = tuple[Outcome, ...]  # every model's drive on it

_FAILURE_KINDS = ("new failure", "still failing", "mended")


def failure_kind(road: Road) -> str:
    """Say whether a road's failure is new, lasting or mended."""
    return _FAILURE_KINDS[road[0].failed + (not road[-1].failed)]


def telling_failures(roads: Sequence[Road]) -> list[Road]:
    """New failures, then lasting ones, then mended ones. Within each, scenarios and weathers alternate."""
    turns: Counter[object] = Counter()

    def rank(road: Road) -> tuple[int, int]:
        kind = _FAILURE_KINDS.index(failure_kind(road))
        cell = kind, road[0].episode.scenario, road[0].episode.weather
        turns[cell] += 1
        return kind, turns[cell]

    return sorted((road for road in roads if any(drive.failed for drive in road)), key=rank)


def clipped_failures(roads: Sequence[Road], clips: int) -> list[Road]:
    """The first of them that can be drawn again, or were filmed."""
    shown = (road for road in telling_failures(roads) if any(one.episode.plan or one.film for one in road))
    return list(shown)[:clips]
