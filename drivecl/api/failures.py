"""Give the system's errors a message that says what to do."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from drivecl.errors import DriveclError, InputError

_BAD_PATHS = errno.EEXIST, errno.ENAMETOOLONG, errno.ENOTDIR
_MAKE_ROOM = "What was finished is kept. Free some space, and run the command again."
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), _MAKE_ROOM),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Check its permissions, or use a copy."),
}


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if "disk" not in str(error):
            raise
        raise DriveclError(f"Cannot write the session: {error}. {_MAKE_ROOM}") from error
    except OSError as error:
        if not (error.errno and error.strerror):
            raise
        where = f": {error.filename}" if error.filename else ""
        message = f"{error.strerror}{where}. {_REMEDIES.get(error.errno, '')}".strip()
        raise (InputError if error.errno in _BAD_PATHS else DriveclError)(message) from error
