"""The program that runs a user's environment. It needs only gymnasium, and imports nothing of drivecl.

It answers requests on stdin, one at a time. Each is a line of JSON. So is each answer, which is followed by
the bytes of a picture where it gives that picture's shape.
"""

from __future__ import annotations

import base64
import hashlib
import importlib
import inspect
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

RENDER = "render"

_MOST_INFO_VALUES = 64


class Host:
    """Each public method answers the request of its name."""

    def make(
        self, name: str, kwargs: dict[str, Any], paths: list[str], registered: str | None
    ) -> dict[str, Any]:
        """`registered` is the spec of an id that the user registered in drivecl's own process."""
        sys.path[:0] = paths
        sys.path.append(str(Path.cwd()))
        import gymnasium

        source, _, env_id = name.rpartition(":")
        if source.endswith(".py"):
            sys.path.insert(0, str(Path(source).parent))
            source = Path(source).stem
        module = importlib.import_module(source) if source else None
        if registered:
            import cloudpickle  # gymnasium depends on it

            self.env = gymnasium.make(cloudpickle.loads(base64.b64decode(registered)), **kwargs)
        elif env_id not in gymnasium.registry and callable(getattr(module, env_id, None)):
            self.env = getattr(module, env_id)(**kwargs)
        else:
            self.env = gymnasium.make(env_id, **kwargs)
        space, digest = self.env.action_space, hashlib.sha256()
        for code in (module, type(self.env.unwrapped)):
            with suppress(OSError, TypeError):  # it has no file
                digest.update(Path(inspect.getfile(code)).read_bytes())  # type: ignore[arg-type]
        return {
            "actions": _actions(space, "action"),
            "action_space": str(space),
            "hz": _plain(self.env.metadata.get("render_fps")),
            "step_limit": getattr(self.env.spec, "max_episode_steps", None),
            "code": digest.hexdigest(),
        }

    def survey(self, seed: int) -> dict[str, Any]:
        """The shape of each array in an observation, by its key."""
        import numpy as np

        observation, _ = self.env.reset(seed=seed)
        return {"shapes": {key: np.shape(leaf) for key, leaf in _leaves(observation, "").items()}}

    def reset(self, seed: int, picture: str) -> dict[str, Any]:
        self.picture = picture
        observation, info = self.env.reset(seed=seed)
        return self._seen(observation, info, False, False)

    def step(self, action: list[float]) -> dict[str, Any]:
        import numpy as np
        from gymnasium.spaces import unflatten

        observation, _, terminated, truncated, info = self.env.step(
            unflatten(self.env.action_space, np.array(action))
        )
        return self._seen(observation, info, terminated, truncated)

    def _seen(self, observation: Any, info: Any, terminated: Any, truncated: Any) -> dict[str, Any]:
        import numpy as np

        picture = self.env.render() if self.picture == RENDER else _leaves(observation, "")[self.picture]
        return {
            "picture": np.ascontiguousarray(picture),
            "terminated": bool(terminated),
            "truncated": bool(truncated),
            "info": {key: _plain(value) for key, value in _leaves(info, "").items()},
        }


def _leaves(value: Any, key: str) -> dict[str, Any]:
    """What nested dictionaries and tuples hold, under keys such as `cameras.front`."""
    if not isinstance(value, (Mapping, tuple)):
        return {key: value}
    parts = value.items() if isinstance(value, Mapping) else enumerate(value)
    prefix = key and f"{key}."
    return {own: leaf for name, part in parts for own, leaf in _leaves(part, f"{prefix}{name}").items()}


def _plain(value: Any) -> Any:
    """As JSON can hold it. Of anything large or strange, only whether it is empty is kept."""
    if getattr(value, "size", 0) == 1 and hasattr(value, "item"):
        value = value.item()
    elif hasattr(value, "tolist"):
        value = value.ravel()[:_MOST_INFO_VALUES].tolist()
    if isinstance(value, list):
        return [_plain(one) for one in value[:_MOST_INFO_VALUES]]
    return value if value is None or isinstance(value, (int, float, str)) else bool(value)


def _actions(space: Any, name: str) -> list[tuple[str, float, float]] | None:
    """Each number of an action with its limits, in `unflatten`'s order. None unless all are continuous."""
    from gymnasium import spaces

    if isinstance(space, spaces.Box) and space.dtype and space.dtype.kind == "f":
        limits = zip(space.low.ravel().tolist(), space.high.ravel().tolist())
        return [(name, low, high) for low, high in limits]
    if not isinstance(space, (spaces.Dict, spaces.Tuple)):
        return None
    named = space.items() if isinstance(space, spaces.Dict) else ((name, one) for one in space)
    parts = [_actions(part, str(key)) for key, part in named]
    return None if None in parts else [action for part in parts for action in part or ()]


def _serve(host: Host, requests: BinaryIO, answers: BinaryIO) -> None:
    for line in requests:
        method, arguments = json.loads(line)
        try:
            answer = getattr(host, method)(**arguments)
            picture, content = answer.pop("picture", None), b""
            if picture is not None:
                answer["picture"], content = (picture.shape, picture.dtype.str), picture.tobytes()
            header = json.dumps(answer)
        except Exception as error:
            traceback.print_exc()
            header, content = json.dumps({"error": f"{type(error).__name__}: {error}"}), b""
        answers.write(header.encode() + b"\n" + content)
        answers.flush()


def _end_with_parent(parent: int) -> None:
    """A hung environment would otherwise outlive a killed drivecl, and so would what it has started."""
    while os.getppid() == parent:
        time.sleep(1)
    time.sleep(3)  # one that is not hung closes by itself
    os.killpg(0, signal.SIGKILL)


def _main() -> None:
    # The environment may read and print as it likes, so the requests and answers move to other descriptors.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = [path for path in sys.path if Path(path).resolve() != Path(__file__).resolve().parent]
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    host = Host()
    try:
        _serve(host, requests, answers)
    finally:
        if hasattr(host, "env"):
            host.env.close()


if __name__ == "__main__":
    _main()
