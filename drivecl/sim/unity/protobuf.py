"""Make mlagents-envs 0.28 import under protobuf 4 and later, which refuse its generated modules.

Later releases need Python 3.10 or older, and pinning protobuf would hold back other packages.
Each generated module embeds its schema, and protobuf can build the same classes from that.
"""

import ast
import sys
from importlib.resources import files
from types import ModuleType

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.internal import builder

_PACKAGE = "mlagents_envs.communicator_objects"


def rebuild_message_modules() -> None:
    for file in files(_PACKAGE).iterdir():
        if file.name.endswith("_pb2.py"):
            _rebuild(file.name.removesuffix(".py"))


def _rebuild(stem: str) -> None:
    name = f"{_PACKAGE}.{stem}"
    if name in sys.modules:
        return
    schema = _embedded_schema((files(_PACKAGE) / f"{stem}.py").read_bytes())
    for path in descriptor_pb2.FileDescriptorProto.FromString(schema).dependency:
        _rebuild(path.rpartition("/")[2].replace(".proto", "_pb2"))
    module = ModuleType(name)
    descriptor = vars(module)["DESCRIPTOR"] = descriptor_pool.Default().AddSerializedFile(schema)
    builder.BuildMessageAndEnumDescriptors(descriptor, vars(module))
    builder.BuildTopDescriptorsAndMessages(descriptor, name, vars(module))
    sys.modules[name] = module


def _embedded_schema(source: bytes) -> bytes:
    """The source holds it as `serialized_pb=_b("...")`, one character to a byte."""
    (call,) = (
        node.value
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.keyword) and node.arg == "serialized_pb"
    )
    assert isinstance(call, ast.Call)
    return str(ast.literal_eval(call.args[0])).encode("latin-1")
