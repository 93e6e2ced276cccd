"""The window in which a person drives, takes over or watches."""

import os

# pygame greets on stdout when it is imported, which would spoil --json.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
