import numpy as np
import onnxruntime
import pytest

from drivecl.deploy.donkey_part import DriveclPilot
from drivecl.policies import onnx_graph
from drivecl.policies.kinds import load_network


def steering(path, frames):
    return onnxruntime.InferenceSession(str(path)).run(["steering"], {"frames": frames})[0]


@pytest.mark.parametrize("source", ["udacity_mac", "donkey_v2_deleted", "sully_chen"])
@pytest.mark.slow
def test_onnx_steers_as_torch_does_on_every_real_frame(cli, workspace, recordings, tmp_path, source):
    cli("import", recordings / source, "real")
    cli("train", "base", "real", "train.updates=60")
    exported = cli("export", "base", tmp_path / "new folder/base.onnx")
    session = workspace.session("real")
    frames = session.images(range(len(session.index)))
    expected = load_network(workspace.model("base")).predict(frames)
    assert expected.std() > 0.01
    assert steering(exported["path"], frames) == pytest.approx(expected, abs=1e-4)
    assert exported["checked_frames"] >= 32
    assert ("donkeycar_part" in exported) == source.startswith("donkey")


def test_a_simulated_model_exports_from_its_memory_and_overwrites_nothing(tiny_loop, cli, tmp_path):
    frames, path = tiny_loop.session("normal").images(range(10)), tmp_path / "base.onnx"
    cli("remove", "normal", "--yes")
    assert cli("export", "base", path)["checked_frames"] == 32
    assert steering(path, frames) == pytest.approx(
        load_network(tiny_loop.model("base")).predict(frames), abs=1e-5
    )
    assert "already exists" in cli("export", "base", path, status=2)["error"]
    with pytest.raises(ValueError, match="fractions of full lock"):
        DriveclPilot(path)


@pytest.mark.parametrize("name", ["m.tflite", "m.h5", "m", "m.onnx.bak"])
def test_a_suffix_that_is_not_written_is_refused(stored, cli, tmp_path, name):
    assert "must end in .onnx" in cli("export", "fixed", tmp_path / name, status=2)["error"]
    assert not (tmp_path / name).exists()


def test_a_graph_that_disagrees_is_not_written(tiny_loop, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_graph, "MID_GREY", 0.0)
    assert "Nothing was written" in cli("export", "base", tmp_path / "out/base.onnx", status=3)["error"]
    assert not (tmp_path / "out").exists()


def test_the_part_takes_grey_frames_and_refuses_another_size(cli, make_tub, tmp_path):
    cli("import", make_tub(9), "laps")
    cli("train", "base", "laps", "train.updates=20")
    part = DriveclPilot(cli("export", "base", tmp_path / "base.onnx")["path"], throttle=0.3)
    grey = np.random.default_rng(0).integers(256, size=(120, 160), dtype=np.uint8)
    (expected,) = steering(tmp_path / "base.onnx", np.stack([grey] * 3, axis=2)[None])
    assert part.run(grey) == part.run(grey[..., None]) == (expected, 0.3)
    assert part.run(None) == (0, 0)
    with pytest.raises(ValueError, match="gives 100x120"):
        part.run(grey[:, :100])


def test_a_missing_extra_names_its_install_command(cli, monkeypatch):
    monkeypatch.setattr("drivecl.errors.find_spec", lambda module: None)
    assert 'pip install ".[export]"' in cli("export", "base", "base.onnx", status=3)["error"]
    assert 'pip install ".[cluster]"' in cli("hunt", "base", "cluster.address=127.0.0.1", status=3)["error"]
    assert 'pip install ".[benchmarks]"' in cli("study", "online_stream", status=3)["error"]
    assert cli("pilot", "base", status=3)["error"].endswith('Anywhere else: pip install "websockets>=15"')
