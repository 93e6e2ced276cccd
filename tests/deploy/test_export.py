import ast
import re
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter

from drivecl.deploy import donkey_part, operators
from drivecl.deploy.donkey_part import DriveclPilot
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


@pytest.mark.parametrize("name", ["m.safetensors", "m.h5", "m", "m.onnx.bak"])
def test_a_suffix_that_is_not_written_is_refused(stored, cli, tmp_path, name):
    assert "must end in .onnx" in cli("export", "fixed", tmp_path / name, status=2)["error"]
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("name", ["base.onnx", "base.tflite"])
def test_a_graph_that_disagrees_is_not_written(tiny_loop, cli, tmp_path, monkeypatch, name):
    monkeypatch.setitem(operators._UNARY, "relu", "Tanh")
    assert "Nothing was written" in cli("export", "base", tmp_path / "out" / name, status=3)["error"]
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_part_gives_the_models_throttle_unless_it_has_a_constant(cli, make_tub, tmp_path):
    cli("import", make_tub(9, {index: {"user/throttle": 0.4} for index in range(9)}), "laps")
    cli("train", "base", "laps", "train.updates=2")
    path, frame = cli("export", "base", tmp_path / "base.onnx")["path"], np.zeros((120, 160, 3), np.uint8)
    assert DriveclPilot(path).run(frame) == pytest.approx((steering(path, frame[None])[0], 0.4))
    assert DriveclPilot(path, throttle=0).run(frame)[1] == 0


def test_the_part_uses_nothing_newer_than_python_3_6():
    tree = ast.parse(Path(donkey_part.__file__).read_text(), feature_version=(3, 6))
    annotations = [
        ast.unparse(one)
        for node in ast.walk(tree)
        for key in ("annotation", "returns")
        if (one := getattr(node, key, None))
    ]
    assert not re.search(r"\||\b(tuple|list|dict)\[|NDArray", " ".join(annotations))


@pytest.mark.slow
@pytest.mark.parametrize(("setting", "throttle"), [((), 0), (("throttle=0.3",), 0.3)])
def test_a_tflite_steers_as_the_tub_logged_and_takes_a_grey_camera(
    cli, workspace, make_tub, tmp_path, setting, throttle
):
    cli("import", make_tub(9), "laps", "steering.positive=left", "steering.centre=0.1")
    cli("train", "base", "laps", "train.updates=20")
    run = Interpreter(
        cli("export", "base", tmp_path / "base.tflite", *setting)["path"]
    ).get_signature_runner()
    grey = np.random.default_rng(0).integers(256, size=(1, 120, 160), dtype=np.uint8)
    (own,) = load_network(workspace.model("base")).predict(np.stack([grey] * 3, axis=3))
    for frame in np.stack([grey] * 3, axis=3), grey[..., None], grey:
        outputs = {name: one.item() for name, one in run(img_in=frame.astype(np.float32) / 255).items()}
        assert outputs == pytest.approx({"steering": 0.1 - own, "throttle": throttle}, abs=1e-5)


def test_a_missing_extra_names_its_install_command(tiny_loop, cli, monkeypatch):
    monkeypatch.setattr("drivecl.errors.find_spec", lambda module: None)
    assert 'pip install ".[export]"' in cli("export", "base", "base.onnx", status=3)["error"]
    assert 'pip install ".[tflite]"' in cli("export", "base", "base.tflite", status=3)["error"]
    assert 'pip install ".[cluster]"' in cli("hunt", "base", "cluster.address=127.0.0.1", status=3)["error"]
    assert 'pip install ".[benchmarks]"' in cli("study", "online_stream", status=3)["error"]
    assert 'Anywhere else: pip install "websockets>=' in cli("pilot", "base", status=3)["error"]
