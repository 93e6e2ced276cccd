"""What users have plugged in, by name. Stored files hold only those names, never a path to code."""

import importlib
import inspect
import runpy
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from drivecl.errors import InputError
from drivecl.runtime.paths import expanded

Plugins = dict[str, Callable[..., Any]]

networks: Plugins = {}
selectors: Plugins = {}
environments: Plugins = {}
sources: dict[str, str] = {}  # of each plugin's module, so that a cached result never outlives an edit
loaded: list[str] = []  # what a worker process has to load too


def add(plugins: Plugins, name: str, code: Callable[..., Any]) -> None:
    plugins[name] = code
    try:
        sources[name] = Path(inspect.getfile(code)).read_text("utf-8")
    except OSError, TypeError:  # it was typed at a prompt
        sources[name] = uuid.uuid4().hex


def load(names: Iterable[str]) -> None:
    """Run each module, or each .py file, once. It registers what it offers."""
    for name in names:
        is_file = name.endswith(".py")
        name = str(expanded(name).resolve()) if is_file else name
        if name not in loaded:
            try:
                runpy.run_path(name) if is_file else importlib.import_module(name)
            except (ImportError, FileNotFoundError) as error:
                raise InputError(f"Cannot load the plugin {name}: {error}") from error
            loaded.append(name)


def find(plugins: Plugins, kind: str, name: str) -> Callable[..., Any]:
    if name not in plugins:
        raise InputError(
            f"No {kind} named {name!r} is registered. Give --plugin with the file that registers it, "
            f"or in Python call drivecl.register_{kind} first."
        )
    return plugins[name]
