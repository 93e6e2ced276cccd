"""Tell a model's file from a recording by its name, before any large library is loaded."""

from pathlib import Path

from drivecl.errors import InputError

MODEL_SUFFIXES = (".onnx", ".tflite", ".keras", ".h5", ".hdf5")

_PICKLES = (".pt", ".pth", ".pt2", ".pkl", ".pickle", ".ckpt", ".joblib")
_SAVED_MODELS = (".savedmodel", ".pb", ".trt")


def pickle_refusal(path: Path) -> str:
    return (
        f"{path} is a pickle, or may hold one, and opening that can run code. If you trust it, load it "
        'yourself in Python, and give the torch module: workspace.import_(module, "name", like="laps")'
    )


def is_model_file(path: Path) -> bool:
    """A model in a format that drivecl will not open is refused."""
    suffix = path.suffix.lower()
    if path.is_dir() and suffix != ".savedmodel":
        return False
    if suffix in _PICKLES:
        raise InputError(pickle_refusal(path))
    if suffix in _SAVED_MODELS:
        raise InputError(
            f"{path} is a TensorFlow graph, which can run code. Import the .tflite that Donkeycar writes "
            "beside it. To repair the model itself, save it as .h5 where you trained it."
        )
    return suffix in MODEL_SUFFIXES
