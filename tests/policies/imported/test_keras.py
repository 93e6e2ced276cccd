"""Each import or export starts Keras, which takes seconds. A refusal does not."""

import json
import zipfile

import h5py
import numpy as np
import pytest

import drivecl
from drivecl.policies.imported.keras_vetting import harmless_copy
from drivecl.policies.kinds import load_network, load_policy
from owners_models import donkeycar_like, keras, run_keras

pytestmark = pytest.mark.slow


def controls(workspace, name, frames):
    return np.array(list(load_policy(workspace.model(name)).controls(frames).values()))


def config_of(path):
    if zipfile.is_zipfile(path):
        return zipfile.Path(path, "config.json").read_text()
    with h5py.File(path) as file:
        return file.attrs["model_config"]


def test_a_categorical_model_is_read_as_donkeycar_reads_it_and_learns(cli, workspace, laps, frames, tmp_path):
    model = donkeycar_like(categorical=True)
    model.save(tmp_path / "pilot.keras")
    cli("import", tmp_path / "pilot.keras", "mine", "--like", "laps", "model.throttle_range=0.6")
    angles, throttles = (one.argmax(axis=1) for one in run_keras(model, frames / 255))
    assert controls(workspace, "mine", frames) == pytest.approx(
        np.array([angles / 7 - 1, throttles * 0.03]), abs=1e-6
    )
    assert load_network(workspace.model("mine")).feature_count == model.get_layer("flattened").output.shape[1]

    cli("retrain", "mine", "fixed", "laps", "memory=none", "train.updates=150", "train.learning_rate=0.01")
    steering = controls(workspace, "fixed", frames)[0]
    assert np.median(np.abs(steering - laps.index["label"][:9])) < 0.2
    again = keras().saving.load_model(cli("export", "fixed", tmp_path / "fixed.keras")["path"])
    assert run_keras(again, frames / 255)[0].argmax(axis=1) / 7 - 1 == pytest.approx(steering, abs=1e-6)
    assert cli("export", "fixed", tmp_path / "fixed.tflite")["max_difference"] < 1e-6


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_a_skipped_lambda_never_runs_and_goes_back_out_untouched(cli, workspace, frames, tmp_path, suffix):
    layers, path = keras().layers, tmp_path / f"model{suffix}"
    inner = keras().Sequential([layers.SeparableConv2D(4, 3, 2, padding="same"), layers.BatchNormalization()])
    rest = [
        layers.Cropping2D((20, 4)),
        inner,
        layers.LeakyReLU(),
        layers.MaxPooling2D(5),
        layers.Flatten(),
        layers.Dense(1),
    ]
    model = keras().Sequential(
        [layers.Input((120, 160, 3)), layers.Lambda(lambda x: x / 255 - 0.5, name="norm"), *rest]
    )
    model.save(path)
    refusal = cli("import", path, "mine", "--like", "laps", status=2)["error"]
    assert "Lambda layer 'norm'" in refusal
    assert "model.skip_lambda=true model.scale=-0.5..0.5" in refusal

    cli("import", path, "mine", "--like", "laps", "model.skip_lambda=true", "model.scale=-0.5..0.5")
    assert controls(workspace, "mine", frames)[0] == pytest.approx(
        run_keras(model, frames)[0][:, 0], abs=1e-5
    )
    cli("retrain", "mine", "fixed", "laps", "train.updates=5")
    fixed = cli("export", "fixed", tmp_path / f"fixed{suffix}")["path"]
    assert config_of(fixed) == config_of(path)
    before = run_keras(model, frames)[0][:, 0]
    model.load_weights(fixed)
    assert run_keras(model, frames)[0][:, 0] == pytest.approx(
        controls(workspace, "fixed", frames)[0], abs=1e-5
    )
    assert not np.allclose(run_keras(model, frames)[0][:, 0], before, atol=1e-3)
    assert cli("export", "fixed", tmp_path / "fixed.tflite")["max_difference"] < 1e-5


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("keras"), donkeycar_like()
    for name in "m.h5", "m.keras":
        model.save(folder / name)
    return folder


def changed(saved, folder, suffix, change):
    """The model's file, after `change` has had its list of layers."""

    def config(text):
        whole = json.loads(text)
        change(whole["config"]["layers"])
        return json.dumps(whole)

    (path := folder / f"m{suffix}").write_bytes((saved / f"m{suffix}").read_bytes())
    if suffix == ".h5":
        with h5py.File(path, "r+") as file:
            file.attrs["model_config"] = config(file.attrs["model_config"])
    else:
        with zipfile.ZipFile(saved / "m.keras") as old, zipfile.ZipFile(path, "w") as new:
            for name in old.namelist():
                new.writestr(name, config(old.read(name)) if name == "config.json" else old.read(name))
    return path


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"class_name": "Lambda"}, "Lambda layer 'dropout"),
        ({"class_name": "TorchModuleWrapper"}, "TorchModuleWrapper"),
        ({"class_name": "MyLayer"}, "MyLayer"),
        ({"module": "mine"}, "custom or unknown Dropout"),
        ({"class_name": "LSTM"}, "several frames"),
        ({"config": {"activation": {"class_name": "function", "config": "print"}}}, "function 'print'"),
    ],
)
def test_code_is_refused_by_name(cli, laps, saved, tmp_path, suffix, change, cause):
    path = changed(saved, tmp_path, suffix, lambda layers: layers[2].update(change))
    assert cause in cli("import", path, "mine", "--like", "laps", "model.skip_lambda=true", status=2)["error"]


@pytest.mark.parametrize("kind", ["link", "storage", "virtual", "huge"])
def test_data_outside_the_file_or_past_the_limit_is_refused(cli, laps, saved, tmp_path, kind):
    path, other = changed(saved, tmp_path, ".h5", list), str(tmp_path / "other")
    with h5py.File(path, "r+") as file:
        if kind == "link":
            file["model_weights/more"] = h5py.ExternalLink(other, "/")
        elif kind == "virtual":
            layout = h5py.VirtualLayout((4,), "f")
            layout[:] = h5py.VirtualSource(other, "data", (4,))
            file.create_virtual_dataset("model_weights/more", layout)
        else:
            options = {"shape": (4,), "external": other} if kind == "storage" else {"shape": (10**6, 10**5)}
            file.create_dataset("model_weights/more", dtype="f", **options)
    error = cli("import", path, "mine", "--like", "laps", status=2)["error"]
    assert ("The limit is" if kind == "huge" else "'model_weights/more' as external data") in error


def test_a_huge_layer_is_refused_without_being_made(cli, laps, saved, tmp_path):
    path = changed(saved, tmp_path, ".keras", lambda layers: layers[-1]["config"].update(units=10**9))
    assert "cannot load" in cli("import", path, "mine", "--like", "laps", status=2)["error"]


def test_a_keras_model_in_python_is_told_to_come_as_a_file(workspace, laps):
    with pytest.raises(drivecl.InputError, match="import that file"):
        drivecl.Workspace(workspace.root).import_(donkeycar_like(), "mine", like="laps")


def test_weights_alone_are_no_model(cli, laps, tmp_path):
    donkeycar_like().save_weights(tmp_path / "m.weights.h5")
    assert (
        "not save_weights"
        in cli("import", tmp_path / "m.weights.h5", "m", "--like", "laps", status=2)["error"]
    )


def keras_2_layer(kind, name, *sources, **settings):
    calls = [[[source, call, 0, {}] for source, call in sources]] if sources else []
    return {"class_name": kind, "name": name, "config": {"name": name, **settings}, "inbound_nodes": calls}


@pytest.mark.parametrize("nested", [False, True])
def test_a_description_in_the_style_of_keras_2_loads(nested, tmp_path):
    shape, common = {"batch_input_shape": [None, 8, 8, 3]}, {"trainable": True, "dtype": "float32"}
    layers = [
        keras_2_layer("Cropping2D", "crop", cropping=1, **shape),
        keras_2_layer("SpatialDropout2D", "drop", rate=0.1, noise_shape=None, **common),
        keras_2_layer("GlobalAveragePooling2D", "pool"),
    ]
    config = {"class_name": "Sequential", "config": layers}
    if nested:
        outer = [
            keras_2_layer("InputLayer", "picture", **shape),
            keras_2_layer("Sequential", "inner", ("picture", 0), layers=layers),
            keras_2_layer("Activation", "out", ("inner", 1), activation="tanh"),
        ]
        ends = {"input_layers": [["picture", 0, 0]], "output_layers": [["out", 0, 0]]}
        config = {"class_name": "Functional", "config": {"name": "outer", "layers": outer, **ends}}
    with h5py.File(path := tmp_path / "old.h5", "w") as file:
        file.attrs["model_config"] = json.dumps(config)
        file.create_group("model_weights").attrs["layer_names"] = []
    path.write_bytes(harmless_copy(path.read_bytes(), skip_lambda=False))
    assert run_keras(keras().saving.load_model(path, compile=False), np.ones((2, 8, 8, 3)))[0].shape == (2, 3)
