import numpy as np
import pytest

from drivecl.learning.frames import FrameSet, steadied
from drivecl.policies.inputs import Framing


def test_steadying_matches_a_plain_gaussian_within_each_drive_and_side_views_follow():
    rng = np.random.default_rng(0)
    centres = [(drive, step / 14, rng.uniform(-1, 1)) for drive in range(2) for step in range(40)]
    rows, expected = [], []
    for drive, time_s, label in centres:
        _, times_s, labels = np.array([row for row in centres if row[0] == drive]).T
        mean = np.average(labels, weights=np.exp(-((times_s - time_s) ** 2) / (2 * 0.35**2)))
        rows += [(drive, time_s, label, True), (drive, time_s, label + 0.2, False)]
        expected += [mean, mean + 0.2]
    index = np.array(rows, [("drive", int), ("time_s", float), ("label", float), ("centre", bool)])
    assert steadied(index) == pytest.approx(expected, abs=1e-6)
    assert steadied(index[1::2]).tolist() == index["label"][1::2].tolist()


def test_a_scripted_experts_labels_are_not_steadied(cli, workspace, make_tub):
    cli("record", "scripted", "drives=1", "scenario.length_m=30", "side_views_every=0")
    cli("import", make_tub(30), "logged")
    for name, exact in (("scripted", True), ("logged", False)):
        frames = FrameSet([session := workspace.session(name)], Framing(session.info.rig))
        assert np.array_equal(frames.steadied_labels({}), frames.labels) == exact
