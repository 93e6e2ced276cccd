import pytest


@pytest.fixture
def laps(cli, make_tub, workspace):
    """A tub whose stripe tells the steering, and whose throttle is lower in its turns."""
    throttles = {index: {"user/throttle": 0.5 - abs(index % 9 - 4) / 20} for index in range(54)}
    # At a tub's own rate, training would average these labels away.
    cli("import", make_tub(54, throttles), "laps", "hz=1", "correction=true")
    return workspace.session("laps")


@pytest.fixture
def frames(laps):
    return laps.images(range(9))
