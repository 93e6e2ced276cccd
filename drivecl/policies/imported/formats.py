"""The formats that a model can come in. Each reader's libraries are an extra, so it is loaded on demand."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from drivecl.errors import DriveclError, InputError, require_extra
from drivecl.policies.imported.core import FILE, MAX_FILE_BYTES, Core, Wanted, as_bytes
from drivecl.policies.imported.suffixes import pickle_refusal
from drivecl.policies.imported.traced_core import TracedCore
from drivecl.store.imported import Imported


class _Format(NamedTuple):
    reader: str  # a module beside this one, and its function from a file's bytes to a core
    extra: tuple[str, ...]  # its name, and then the modules that it installs
    frozen: bool  # it is stored as the file; otherwise it is stored as a graph

    def read(self, content: bytes, wanted: Wanted) -> Core:
        require_extra(*self.extra)
        module, function = self.reader.split(".")
        core: Core = getattr(import_module(f"{__package__}.{module}"), function)(content, wanted)
        return core


_KERAS = _Format("keras_file.read_keras", ("keras", "keras", "h5py"), frozen=False)
FORMATS = {
    ".onnx": _Format("onnx_core.OnnxCore", ("export", "onnx", "onnxruntime"), frozen=True),
    ".tflite": _Format("tflite_core.TfliteCore", ("tflite", "ai_edge_litert"), frozen=True),
    ".keras": _KERAS,
    ".h5": _KERAS,
    ".hdf5": _KERAS,
}


def read_model_file(path: Path, wanted: Wanted) -> Core:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes for a model.")
    if not (content := path.read_bytes()):
        raise InputError(f"{path} is empty.")
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer. Fetch the model with: git lfs pull")
    if content.startswith(b"\x80") and content.endswith(b"."):
        raise InputError(pickle_refusal(path))
    try:
        return FORMATS[suffix].read(content, wanted)
    except DriveclError:
        raise
    except Exception as error:  # each runtime has its own kinds
        raise InputError(f"{path} is damaged, or is no {suffix} model: {str(error).strip():.300}") from error


def stored_core(imported: Imported, tensors: Mapping[str, Tensor]) -> Core:
    if (own := FORMATS.get(imported.suffix)) and own.frozen:
        return own.read(as_bytes(tensors[FILE]), Wanted(imported.layout))
    return TracedCore(tensors)
