"""The entry point: the process's signals, streams and exit. It takes Ctrl-C before the slow imports."""

import gc
import io
import signal
import sys
from typing import NoReturn

from drivecl.runtime.allocator import keep_freed_memory
from drivecl.runtime.ctrl_c import INTERRUPTED, CtrlC


def main() -> NoReturn:
    try:
        ctrl_c = CtrlC()
        from drivecl.cli.dispatch import run

        keep_freed_memory()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # Windows gives a pipe an encoding without most letters
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        status = run(sys.argv[1:], lambda: ctrl_c.pressed)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    except KeyboardInterrupt:
        status = INTERRUPTED
    gc.freeze()  # or Python would spend half a second on looking through torch's objects for garbage
    sys.exit(status)
