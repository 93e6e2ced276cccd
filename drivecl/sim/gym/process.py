"""`host.py` as a child process, with a bound on every wait."""

import base64
import json
import math
import os
import sys
import threading
import time
from contextlib import suppress
from subprocess import PIPE
from typing import Any

import numpy as np

from drivecl.errors import DriveclError, InputError
from drivecl.runtime.children import Child
from drivecl.runtime.paths import expanded
from drivecl.sim.gym import host
from drivecl.sim.settings import SimSettings

_WATCH_EVERY_S = 0.1


class SimulatorError(DriveclError):
    """The environment raised an error, crashed or hung."""


class Process:
    """One instance of an environment. After any failure it is closed, and its log is kept."""

    def __init__(self, name: str, settings: SimSettings) -> None:
        self.name, self._timeout_s = name, settings.timeout_s
        self._deadline_s, self._hung, self.closed = math.inf, False, False
        source, colon, env_id = name.rpartition(":")
        if source.endswith(".py"):
            if not expanded(source).is_file():
                raise InputError(f"sim.env names {source}, which does not exist.")
            name = f"{expanded(source).resolve()}{colon}{env_id}"
        python = os.fspath(expanded(settings.python)) if settings.python else sys.executable
        try:
            self._child = Child([python, "-u", host.__file__], "simulator", stdin=PIPE, stdout=PIPE)
        except OSError as error:
            raise InputError(
                f"Cannot run {python}: {error.strerror}. sim.python names a program like .venv/bin/python."
            ) from error
        threading.Thread(target=self._watch, daemon=True).start()
        kwargs = {"render_mode": "rgb_array"} if settings.picture == host.RENDER else {}
        self.facts = self.ask(
            "make",
            "while it was being made",
            name=name,
            kwargs=kwargs | settings.kwargs,
            paths=[] if settings.python else list(map(str, sys.path)),
            registered=None if settings.python or source else _registered_here(env_id),
        )

    def ask(self, method: str, when: str, **arguments: object) -> dict[str, Any]:
        """Call a method of `Host`. `when` ends the sentence that tells of a failure."""
        try:
            answer = self._exchange(json.dumps([method, arguments]).encode() + b"\n")
        except OSError, ValueError:
            self.close(failed=True)
            ending = f"gave no answer for {self._timeout_s:g} s" if self._hung else self._child.ending
            advice = " If it is only slow, raise sim.timeout_s." * self._hung
            raise SimulatorError(
                f"{self.name} {ending} {when}.{advice} Its log is {self._child.log}."
            ) from None
        except BaseException:
            self.close()
            raise
        if "error" in answer:
            self.close(failed=True)
            kind = InputError if method == "make" else SimulatorError
            raise kind(
                f"{self.name} failed {when}: {answer['error'].rstrip('.')}. Its log is {self._child.log}."
            )
        return answer

    def close(self, failed: bool = False) -> None:
        if self.closed:
            return
        self.closed, process = True, self._child.process
        assert process.stdin
        assert process.stdout
        with suppress(OSError):
            process.stdin.close()  # the host then closes the environment, and exits
        self._child.end(at_once=self._hung, keep_log=failed)
        process.stdout.close()

    def _exchange(self, request: bytes) -> dict[str, Any]:
        process = self._child.process
        assert process.stdin
        assert process.stdout
        self._deadline_s = time.monotonic() + self._timeout_s
        process.stdin.write(request)
        process.stdin.flush()
        answer: dict[str, Any] = json.loads(process.stdout.readline())
        if "picture" in answer:
            shape, dtype = answer["picture"]
            content = process.stdout.read(math.prod(shape) * np.dtype(dtype).itemsize)
            is_array = not np.dtype(dtype).hasobject
            answer["picture"] = np.frombuffer(content, dtype).reshape(shape) if is_array else np.zeros(())
        self._deadline_s = math.inf
        return answer

    def _watch(self) -> None:
        """Killing the host ends a wait for it. What it has started may hold its pipe open, and goes too."""
        while not self.closed:
            self._hung = time.monotonic() > self._deadline_s
            if self._hung or self._child.process.poll() is not None:
                self._child.kill()
                return
            time.sleep(_WATCH_EVERY_S)


def _registered_here(env_id: str) -> str | None:
    """An id that a script or a notebook has registered is unknown to a new process, so its spec is sent."""
    import cloudpickle
    import gymnasium

    spec = gymnasium.registry.get(env_id)
    return base64.b64encode(cloudpickle.dumps(spec)).decode() if spec else None
