"""Commands in real processes. Each is forked from one that has loaded torch, which saves seconds a time."""

import ctypes
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from drivecl.cli.main import main

_NO_MOUNTS = 77
_OWN_USERS_AND_MOUNTS = 0x10000000 | 0x20000
_PRELOADED = ["drivecl.cli.dispatch", "drivecl.loop.demo", "pytest"]


def context():
    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload(_PRELOADED)
    return forking


class Command:
    """`around` is a function and its arguments. It is called in the child, with what runs the command."""

    def __init__(self, root, words, around=()):
        if sys.platform == "win32":
            pytest.skip("it forks")
        self._output = tempfile.TemporaryDirectory()
        arguments = [*map(str, words), "-w", str(root), "--json"]
        self.process = context().Process(target=_child, args=(arguments, self._output.name, around))
        self.process.start()

    def result(self, status=0):
        """What it printed, once it has ended with this status, or with any if that is None."""
        self.process.join(600)
        with self._output as folder:
            printed, self.said = (Path(folder, name).read_text("utf-8") for name in ("out", "err"))
        if self.process.exitcode == _NO_MOUNTS:
            pytest.skip("a small or read-only disk needs Linux's user namespaces")
        assert status in (None, self.process.exitcode), self.said
        assert "Traceback" not in self.said
        return json.loads(printed) if printed else None


def _child(arguments, output, around):
    for stream, name in enumerate(("out", "err"), 1):
        os.dup2(os.open(Path(output, name), os.O_WRONLY | os.O_CREAT), stream)
    sys.argv[1:] = arguments
    wrapper, *own = around or (_plainly,)
    wrapper(main, *own)


def _plainly(run):
    run()


def offline(run):
    """Python's first use of the network ends the process."""
    events = [f"socket.{name}" for name in ("bind", "connect", "getaddrinfo", "gethostbyname", "sendto")]
    sys.addaudithook(lambda event, _: event in events and os._exit(99))
    run()


def saving_often(run):
    """So that a kill of a short command finds commits and checkpoints under way."""
    from drivecl.learning import checkpoint
    from drivecl.store import session_writer

    checkpoint._EVERY_S = session_writer._COMMIT_EVERY_S = 0.03
    run()


def with_ctrl_c(run, after_s):
    pressing = threading.Timer(after_s, os.kill, (os.getpid(), signal.SIGINT))
    pressing.daemon = True
    pressing.start()
    run()


def on_own_disk(run, root, free_bytes):
    """The workspace lies on a file system with that much room, or with None a read-only one."""
    ids = {"setgroups": "deny", "uid_map": f"0 {os.getuid()} 1", "gid_map": f"0 {os.getgid()} 1"}
    try:
        if sys.platform != "linux" or ctypes.CDLL(None).unshare(_OWN_USERS_AND_MOUNTS):
            raise OSError
        for name, text in ids.items():
            Path("/proc/self", name).write_text(text)
        kept = root.rename(root.with_name("kept"))
        root.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "none", root], check=True)
    except OSError, subprocess.CalledProcessError:
        sys.exit(_NO_MOUNTS)
    shutil.copytree(kept, root, dirs_exist_ok=True)
    option = "ro" if free_bytes is None else f"size={shutil.disk_usage(root).used + free_bytes}"
    subprocess.run(["mount", "-o", f"remount,{option}", "none", root], check=True)
    try:
        run()
    finally:
        shutil.rmtree(kept)
        shutil.copytree(root, kept)
        subprocess.run(["umount", "--lazy", root], check=True)
        kept.replace(root)
