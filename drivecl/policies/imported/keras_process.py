"""The one place where Keras runs: `keras_file` starts it as a program, on a folder.

It traces the folder's model. Given a suffix, it first writes that model anew with the folder's new weights.
"""

import io
import json
import sys
import zipfile
from pathlib import Path
from typing import Any

import h5py
import keras
from safetensors.numpy import load_file
from safetensors.torch import save_file

from drivecl.errors import InputError
from drivecl.policies.imported.core import FILE, Wanted, layout_of, require_sizes
from drivecl.policies.imported.keras_file import NEW_WEIGHTS, PROBLEM, TRACED, suffix_of
from drivecl.policies.imported.keras_vetting import ZIPPED_WEIGHTS, harmless_copy, is_zipped
from drivecl.policies.imported.traced_core import TracedCore
from drivecl.store.imported import Layout


def _load(folder: Path, wanted: Wanted) -> Any:
    content = (folder / FILE).read_bytes()
    path = folder / f"harmless{suffix_of(content)}"
    path.write_bytes(harmless_copy(content, wanted.skip_lambda))
    # On torch's meta device an array has a shape but no memory, so a huge one is found without being made.
    with keras.device("meta"):
        outline = keras.saving.load_model(path, compile=False, safe_mode=True)
    require_sizes([[outline.count_params()]])
    return keras.saving.load_model(path, compile=False, safe_mode=True)


def _rewrite(folder: Path, wanted: Wanted, suffix: str) -> None:
    model, weights, old = _load(folder, wanted), load_file(folder / NEW_WEIGHTS), (folder / FILE).read_bytes()
    for number, weight in enumerate(model.weights):
        weight.assign(weights[str(number)])
    if suffix == suffix_of(old):
        # Only the weights change, so the file loads wherever it did. Keras 2 cannot read what Keras 3 saves.
        new = _zip_with_weights(old, model, folder) if is_zipped(old) else _h5_with_weights(old, model)
    else:
        harmless_copy(old, skip_lambda=False)  # a layer that was left out cannot be written anew
        model.save(folder / f"new{suffix}")
        new = (folder / f"new{suffix}").read_bytes()
    (folder / FILE).write_bytes(new)


def _zip_with_weights(old: bytes, model: Any, folder: Path) -> bytes:
    model.save_weights(folder / ZIPPED_WEIGHTS)
    new = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(old)) as source, zipfile.ZipFile(new, "w") as archive:
        weights = io.BytesIO(source.read(ZIPPED_WEIGHTS))
        with h5py.File(weights, "r+") as file, h5py.File(folder / ZIPPED_WEIGHTS) as learned:
            learned.visititems(
                lambda name, one: file[name].write_direct(one[...]) if isinstance(one, h5py.Dataset) else None
            )
        for entry in source.infolist():
            archive.writestr(
                entry, weights.getvalue() if entry.filename == ZIPPED_WEIGHTS else source.read(entry)
            )
    return new.getvalue()


def _h5_with_weights(old: bytes, model: Any) -> bytes:
    new = io.BytesIO(old)
    with h5py.File(new, "r+") as file:
        groups = (file["model_weights"][name] for name in file["model_weights"].attrs["layer_names"])
        stored = [group[name] for group in groups for name in group.attrs["weight_names"]]
        weights = [
            one for layer in model.layers for one in layer.trainable_weights + layer.non_trainable_weights
        ]
        for dataset, weight in zip(stored, weights, strict=True):
            dataset[...] = weight.numpy()
    return new.getvalue()


def _trace(folder: Path, wanted: Wanted) -> None:
    model = _load(folder, wanted)
    layout = layout_of([one.shape for one in model.inputs], wanted.layout)
    require_sizes(one.shape for layer in model.layers for one in keras.tree.flatten(layer.output))
    weights = {str(number): weight for number, weight in enumerate(model.weights)}
    keys = getattr(model, "input", None)  # a Sequential has none
    core = TracedCore.of(
        lambda picture: model(
            dict.fromkeys(keys, picture) if isinstance(keys, dict) else picture, training=False
        ),
        layout,
        {name: weight.value for name, weight in weights.items()},
        [name for name, weight in weights.items() if weight.trainable],
    )
    save_file({name: one.contiguous() for name, one in core.stored().items()}, folder / TRACED)


def main(name: str, wanted_json: str, suffix: str) -> None:
    folder, (layout, skip_lambda) = Path(name), json.loads(wanted_json)
    wanted = Wanted(Layout(*layout), skip_lambda)
    try:
        if suffix:
            _rewrite(folder, wanted, suffix)
        _trace(folder, wanted)
    except InputError as error:
        (folder / PROBLEM).write_text(str(error), "utf-8")
    except Exception as error:  # Keras raises every kind for a file that it cannot load
        (folder / PROBLEM).write_text(
            f"Keras {keras.__version__} cannot load the model: {str(error).strip():.300}\n"
            "Convert it to .tflite or .onnx where you trained it, and import that.",
            "utf-8",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
