import pickle

import flatbuffers
import numpy as np
import onnx
import pytest
import torch
from ai_edge_litert import schema_py_generated as schema
from onnx import TensorProto, helper, numpy_helper

import drivecl
from drivecl.policies.kinds import load_network, load_policy
from owners_models import StripeFollower


@pytest.fixture
def exported(workspace, laps, cli, tmp_path):
    drivecl.Workspace(workspace.root).import_(StripeFollower(0.5), "half", like="laps")
    return lambda suffix: tmp_path / cli("export", "half", tmp_path / f"half{suffix}")["path"]


def onnx_model(batch=1, extra=(), **first):
    """The mean of each colour's plane, times a weight."""
    nodes = [
        helper.make_node(
            **{"op_type": "ReduceMean", **first}, inputs=["x"], outputs=["mean"], axes=[2, 3], keepdims=0
        ),
        helper.make_node("MatMul", ["mean", "w"], ["y"]),
        *extra,
    ]
    graph = helper.make_graph(
        nodes,
        "mine",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 3, "height", "width"])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32([[1], [2], [-4]]), "w")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".onnx", ".tflite"])
def test_an_export_comes_back_with_no_setting_and_teaches_a_pilotnet(
    suffix, exported, cli, workspace, laps, frames
):
    path = exported(suffix)
    result = cli("import", path, "frozen", "--like", "laps")
    assert (result["controls"], result["warnings"], result["memory_frames"]) == (["steering"], [], 0)
    steering = load_policy(workspace.model("frozen")).controls(frames)["steering"]
    assert steering == pytest.approx(laps.index["label"][:9] / 2, abs=0.01)
    assert cli("evaluate", "frozen", "--on", "laps")["sessions"]["laps"]["frames"] == 54

    refusal = cli("retrain", "frozen", "fixed", "laps", status=2)["error"]
    cli(*refusal.partition("drivecl ")[2].splitlines()[0].split(), "train.updates=3")
    memory = workspace.model("pupil").memory()
    taught = load_policy(workspace.model("frozen")).controls(memory.images(range(9)))["steering"]
    assert memory.index["label"][:9] == pytest.approx(taught, abs=1e-6)
    assert float(load_network(workspace.model("pupil")).steering_scale) == pytest.approx(
        steering.std(), rel=0.1
    )
    cli("export", "frozen", again := path.with_stem("again"))
    assert again.read_bytes() == path.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("batch", [1, 4, "n"])
def test_onnx_with_planes_first_open_sides_and_any_batch(cli, workspace, frames, tmp_path, batch):
    onnx.save(onnx_model(batch), tmp_path / "M.ONNX")
    cli("import", tmp_path / "M.ONNX", "mine", "--like", "laps", "model.crop.left_px=60")
    expected = frames[:, :, 60:].mean(axis=(1, 2)) / 255 @ [1, 2, -4]
    assert load_policy(workspace.model("mine")).controls(frames)["steering"] == pytest.approx(
        expected, abs=1e-4
    )


def test_onnx_that_reaches_outside_itself_is_refused(cli, laps, tmp_path):
    def refusal(model, **options):
        onnx.save(model, tmp_path / "m.onnx", **options)
        return cli("import", tmp_path / "m.onnx", "mine", "--like", "laps", status=2)["error"]

    custom = onnx_model(op_type="PyOp", domain="ai.onnx.contrib")
    assert "custom operator ai.onnx.contrib::PyOp" in refusal(custom)
    branch = helper.make_node("If", ["c"], ["z"], then_branch=custom.graph, else_branch=custom.graph)
    assert "PyOp" in refusal(onnx_model(extra=[branch]))
    assert "Loop" in refusal(onnx_model(op_type="Loop"))
    assert "'w' as external data, in 'w.bin'" in refusal(
        onnx_model(), save_as_external_data=True, location="w.bin", size_threshold=0
    )
    huge = [
        helper.make_node("Constant", [], ["shape"], value=numpy_helper.from_array(np.int64([10**6, 10**6]))),
        helper.make_node("ConstantOfShape", ["shape"], ["zeros"]),
    ]
    assert "The limit is" in refusal(onnx_model(extra=huge))


def rewritten(path, change):
    model, builder = schema.ModelT.InitFromPackedBuf(path.read_bytes()), flatbuffers.Builder()
    change(model)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    path.with_stem("changed").write_bytes(builder.Output())
    return path.with_stem("changed")


def test_tflite_that_reaches_outside_itself_is_refused(exported, cli):
    path, custom = exported(".tflite"), schema.OperatorCodeT(32, "FlexPyFunc", builtinCode=32)
    for change, cause in (
        (lambda model: model.operatorCodes.append(custom), "custom operator FlexPyFunc"),
        (lambda model: setattr(model, "externalBuffers", [schema.ExternalBufferT()]), "external data"),
        (lambda model: setattr(model.subgraphs[0].tensors[2], "shape", [10**6] * 2), "The limit is"),
        (lambda model: setattr(model.subgraphs[0], "inputs", [0, 2]), "one picture and nothing else"),
    ):
        assert cause in cli("import", rewritten(path, change), "m", "--like", "laps", status=2)["error"]


def test_a_quantised_input_is_given_what_it_stands_for(exported, cli, workspace, laps, frames):
    def quantise(model):
        graph, steps = model.subgraphs[0], schema.QuantizationParametersT(scale=[1 / 255], zeroPoint=[-128])
        graph.tensors.append(schema.TensorT([1, 120, 160, 3], schema.TensorType.INT8, 0, "bytes", steps))
        model.operatorCodes.append(
            schema.OperatorCodeT(6, version=2, builtinCode=schema.BuiltinOperator.DEQUANTIZE)
        )
        graph.inputs, model.signatureDefs = [len(graph.tensors) - 1], None
        graph.operators.insert(0, schema.OperatorT(len(model.operatorCodes) - 1, graph.inputs, [0]))

    cli("import", rewritten(exported(".tflite"), quantise), "mine", "--like", "laps")
    steering = load_policy(workspace.model("mine")).controls(frames)["steering"]
    assert steering == pytest.approx(laps.index["label"][:9] / 2, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".onnx", ".tflite", ".keras", ".h5"])
def test_what_is_no_model_is_named(cli, workspace, laps, tmp_path, suffix, monkeypatch):
    path = tmp_path / f"m{suffix}"

    def refusal(content):
        path.write_bytes(content)
        return cli("import", path, "mine", "--like", "laps", status=2)["error"]

    assert "no file" in cli("import", path, "mine", "--like", "laps", status=2)["error"]
    assert "needs --like" in cli("import", path, "mine", status=2)["error"]
    assert "is empty" in refusal(b"")
    assert f"is no {suffix} model" in refusal(b"<!DOCTYPE html>")
    assert "git lfs pull" in refusal(b"version https://git-lfs.github.com/spec/v1\n")
    assert "pickle" in refusal(pickle.dumps({"weights": []}))
    monkeypatch.setattr("drivecl.policies.imported.formats.MAX_FILE_BYTES", 9)
    assert "larger than the limit" in refusal(b"0123456789")
    assert not workspace.model_names()


def test_other_formats_are_refused_with_the_way_round(cli, laps, make_tub, tmp_path):
    torch.save(StripeFollower().state_dict(), tmp_path / "m.pth")
    assert (
        "give the torch module" in cli("import", tmp_path / "m.pth", "m", "--like", "laps", status=2)["error"]
    )
    assert "the .tflite" in cli("import", tmp_path / "m.savedmodel", "m", "--like", "laps", status=2)["error"]
    assert (
        "--like is for a model" in cli("import", make_tub(name="t"), "m", "--like", "laps", status=2)["error"]
    )
