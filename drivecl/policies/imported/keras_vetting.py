"""Refuse a Keras file that holds code or points outside itself, before Keras sees it."""

import io
import json
import zipfile
from collections.abc import Iterator
from typing import Any

import h5py

from drivecl.errors import InputError
from drivecl.policies.imported import keras_2
from drivecl.policies.imported.core import MAX_FILE_BYTES, require_sizes

_ZIPPED_CONFIG, ZIPPED_WEIGHTS = "config.json", "model.weights.h5"

# A layer's name is looked up by Keras, and some of its own layers unpickle, or read files.
_LAYERS = frozenset(
    """
    Activation ActivityRegularization Add AlphaDropout Average AveragePooling2D BatchNormalization CenterCrop
    Concatenate Conv2D Conv2DTranspose Cropping2D Dense DepthwiseConv2D Dropout ELU Flatten Functional
    GaussianDropout GaussianNoise GlobalAveragePooling2D GlobalMaxPooling2D GroupNormalization Identity
    InputLayer LayerNormalization LeakyReLU MaxPooling2D Maximum Minimum Model Multiply Normalization PReLU
    Permute RandomBrightness RandomContrast RandomFlip RandomRotation RandomTranslation RandomZoom ReLU
    Rescaling Reshape Resizing SeparableConv2D Sequential Softmax SpatialDropout2D Subtract UpSampling2D
    ZeroPadding2D Divide GetItem Mean TrueDivide
    """.split()  # noqa: SIM905
)
_PLAIN_DATA = ("__keras_tensor__", "__tuple__", "__numpy__", "__tensor__", "__slice__", "__ellipsis__")
_POLICIES = ("DTypePolicy", "FloatDTypePolicy")
_SEQUENCE_LAYERS = ("TimeDistributed", "LSTM", "GRU", "SimpleRNN", "Conv3D", "ConvLSTM2D")
_WITH_WEIGHTS = ("Conv2D", "Dense", "DepthwiseConv2D", "SeparableConv2D", *keras_2.MODELS)
# They matter only to Keras's own training, and any of them can name a function.
_FOR_TRAINING = ("_initializer", "_regularizer", "_constraint", "compile_config")
_CONVERT = "Convert it to .tflite or .onnx where you trained it, and import that."


def is_zipped(content: bytes) -> bool:
    return content.startswith(b"PK")


def harmless_copy(content: bytes, skip_lambda: bool) -> bytes:
    """The file again, with nothing in it but layers of the known kinds and their weights."""
    copy = io.BytesIO()
    if not is_zipped(content):
        copy.write(content)
        with h5py.File(copy, "r+") as file:
            _require_inside(file)
            if "model_config" not in file.attrs:
                raise InputError("The file holds no whole model. Save it with model.save, not save_weights.")
            file.attrs["model_config"] = _harmless_config(file.attrs["model_config"], skip_lambda)
        return copy.getvalue()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(copy, "w") as harmless:
        if sum(one.file_size for one in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"The model unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes.")
        weights = archive.read(ZIPPED_WEIGHTS)
        with h5py.File(io.BytesIO(weights)) as file:
            _require_inside(file)
        harmless.writestr(_ZIPPED_CONFIG, _harmless_config(archive.read(_ZIPPED_CONFIG), skip_lambda))
        harmless.writestr(ZIPPED_WEIGHTS, weights)
    return copy.getvalue()


def _require_inside(file: h5py.File) -> None:
    """Links are looked at first, since opening one would already reach outside."""

    def outside(name: str, item: Any) -> str | None:
        is_data = isinstance(item, h5py.Dataset)
        require_sizes([item.shape or ()] if is_data else [])
        is_outside = isinstance(item, h5py.ExternalLink) or (is_data and (item.external or item.is_virtual))
        return name if is_outside else None

    if name := file.visititems_links(outside) or file.visititems(outside):
        raise InputError(
            f"The model keeps {name!r} as external data, and drivecl reads nothing outside a model's file. "
            "If you trust it, load it in Keras and save it again."
        )


def _harmless_config(text: str | bytes, skip_lambda: bool) -> str:
    config = json.loads(
        text,
        object_hook=lambda fields: {
            key: value for key, value in fields.items() if not key.endswith(_FOR_TRAINING)
        },
    )
    met_weights = False
    for one in _objects(config):
        kind, settings = one["class_name"], one.get("config", "")
        name = settings.get("name", "") if isinstance(settings, dict) else settings
        if kind == "Lambda" and skip_lambda and not met_weights:
            kept = {key: settings[key] for key in ("name", "batch_input_shape") if key in settings}
            one.update(class_name="Activation", config={**kept, "activation": "linear"}, registered_name=None)
        elif (
            kind not in (*_LAYERS, *_PLAIN_DATA, *_POLICIES)
            or str(one.get("module", "keras")).split(".")[0] != "keras"
        ):
            raise InputError(_refusal(kind, name, at_start=not met_weights))
        met_weights |= one is not config and kind in _WITH_WEIGHTS
        keras_2.mend(one)
    return json.dumps(config)


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    """Each dictionary that Keras would make an object of, before those inside it."""
    if isinstance(value, dict) and "class_name" in value:
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(inner)


def _refusal(kind: str, name: str, at_start: bool) -> str:
    if kind in _SEQUENCE_LAYERS:
        return f"The model's {kind} layer {name!r} takes several frames. drivecl gives each frame by itself."
    if kind != "Lambda":
        return f"The model has the custom or unknown {kind} {name!r}, which drivecl will not run. {_CONVERT}"
    refusal = f"The model has the Lambda layer {name!r}, which is stored code that drivecl will not run. "
    if not at_start:
        return refusal + _CONVERT
    return refusal + (
        "If it only prepares the picture, leave it out and describe that instead: for x / 255 - 0.5, give "
        f"model.skip_lambda=true model.scale=-0.5..0.5. Otherwise: {_CONVERT}"
    )
