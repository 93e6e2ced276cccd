"""Mend what Keras 2 wrote into a model's description, and Keras 3 stumbles over."""

from typing import Any

MODELS = ("Functional", "Model", "Sequential")

_DROPPED_SETTINGS = {
    "DepthwiseConv2D": ["groups"],
    "SeparableConv2D": ["groups"],
    "SpatialDropout2D": ["trainable", "noise_shape"],
}


def mend(layer: dict[str, Any]) -> None:
    """In place. It leaves what Keras 3 wrote as it is."""
    kind = layer["class_name"]
    if kind == "Sequential":
        _give_input_layer(layer)
    elif kind in MODELS:
        _renumber_calls(layer["config"]["layers"])
    elif kind == "InputLayer" and "module" in layer and "batch_input_shape" in layer["config"]:
        layer["config"]["batch_shape"] = layer["config"].pop("batch_input_shape")
    elif kind == "BatchNormalization" and isinstance(axes := layer["config"].get("axis"), list):
        (layer["config"]["axis"],) = axes
    for setting in _DROPPED_SETTINGS.get(kind, ()):
        layer["config"].pop(setting, None)
    if layer.get("module") == "keras.src.engine.functional":
        layer["module"] = "keras.src.models.functional"


def _give_input_layer(model: dict[str, Any]) -> None:
    """Up to 2.3, the first layer held the input's shape. Up to 2.2, the description was only the layers."""
    if isinstance(model["config"], list):
        model["config"] = {"name": "sequential", "layers": model["config"]}
    layers = model["config"]["layers"]
    shapes = [
        one["config"].pop("batch_input_shape", None) for one in layers if one["class_name"] != "InputLayer"
    ]
    if layers[0]["class_name"] != "InputLayer" and shapes[0]:
        layers.insert(0, {"class_name": "InputLayer", "config": {"batch_input_shape": shapes[0]}})


def _renumber_calls(layers: list[dict[str, Any]]) -> None:
    """Keras 2 counted the calls of an inner model from 1, in lists. Keras 3 reads such lists from 0."""
    inner = {one["name"] for one in layers if one["class_name"] in MODELS}
    calls = (call for one in layers for call in one["inbound_nodes"] if isinstance(call, list))
    for source in (source for call in calls for source in call):
        if isinstance(source, list) and source[0] in inner:
            source[1] = max(source[1] - 1, 0)
