"""Make Ctrl-C end a command within seconds and without a traceback, whatever it lands in."""

import _thread
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTED = 130

_GRACE_S = 5.0  # for tidying up; after it the process simply ends, which is as safe as a kill
_RETRY_S = 0.05
_SHOW_CURSOR = b"\x1b[?25h\n"  # a progress bar hides it
# An interrupted import can crash the process, and a half-started worker prints a traceback.
_UNINTERRUPTED_MODULES = ("importlib._bootstrap", "multiprocessing.popen")


class CtrlC:
    """It raises KeyboardInterrupt once, so that a second Ctrl-C does not cut the tidying short."""

    def __init__(self) -> None:
        self.pressed = self._due = False
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, self)
            sys.unraisablehook = self._retry_if_swallowed
            # Unlike the handler, this also tells of a signal while the main thread is in compiled code.
            self._signals, self._sender = socket.socketpair()
            self._sender.setblocking(False)
            signal.set_wakeup_fd(self._sender.fileno(), warn_on_full_buffer=False)
            threading.Thread(target=self._insist, daemon=True).start()

    def __call__(self, _: int, frame: FrameType | None) -> None:
        self._due, self.pressed = self._due or not self.pressed, True
        modules = (caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame))
        if self._due and not any(module.startswith(_UNINTERRUPTED_MODULES) for module in modules):
            self._due = False
            raise KeyboardInterrupt

    def _retry_if_swallowed(self, unraisable: sys.UnraisableHookArgs) -> None:
        """A finaliser or a callback of numba's compiler can swallow the KeyboardInterrupt. Raise it again."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            self._due = True
        elif not self.pressed:
            sys.__unraisablehook__(unraisable)

    def _insist(self) -> None:
        if not self.pressed:
            self._signals.recv(1)
        deadline_s = time.monotonic() + _GRACE_S
        while time.monotonic() < deadline_s:
            time.sleep(_RETRY_S)
            if self._due:
                _thread.interrupt_main()
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        os._exit(INTERRUPTED)


def leave_to_asyncio() -> None:
    """Swap drivecl's handler for Python's own. Only with that does asyncio end a server in good order."""
    handler = signal.getsignal(signal.SIGINT)
    if isinstance(handler, CtrlC) and not handler.pressed:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def hidden_from_children() -> Iterator[None]:
    """A terminal sends Ctrl-C to workers too, which need seconds to get as far as ignoring it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
