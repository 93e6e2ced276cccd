"""Keywords and a user's config files, as `key=value` overrides. All settings then take the same path."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from drivecl.api.config import CONFIGS, MAPPING_KEYS, PATH_KEYS, SET_BY_GROUP, own_hydra
from drivecl.errors import InputError
from drivecl.runtime import plugins
from drivecl.runtime.paths import expanded


def as_overrides(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """A value of None leaves its setting at the default."""
    for name, value in settings.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and key not in MAPPING_KEYS:
            yield from as_overrides(value, f"{key}.")
        elif value is not None and not (isinstance(value, Mapping) and not value):
            yield f"{key.partition('.')[0] if key in SET_BY_GROUP else key}={_text(key, value)}"


def _text(key: str, value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        text = str(os.fspath(value))
        is_plain = (
            key in PATH_KEYS or key == "scenario" or not ("," in text or text.startswith(tuple("'\"[{")))
        )
        return text if is_plain else json.dumps(text, ensure_ascii=False)
    try:
        return json.dumps(
            value, ensure_ascii=False, separators=(",", ":"), default=lambda array: array.tolist()
        )
    except AttributeError:
        raise InputError(f"{key} takes a number, a name or a list of them, not {value!r:.60}.") from None


class UserConfig:
    """A YAML file, or a folder in which `COMMAND.yaml` is each command's.

    Hydra composes it, so it may have a defaults list and interpolations. Folders beside it are config groups.
    """

    def __init__(self, path: str | os.PathLike[str], command: str) -> None:
        path = expanded(Path(path)).resolve()
        if not (path.is_dir() or (path.is_file() and path.suffix == ".yaml")):
            raise InputError(f"The config {path} is neither a folder nor a .yaml file.")
        self._folder, name = (path, command) if path.is_dir() else (path.parent, path.stem)
        self.overrides = self._read(name) if (self._folder / f"{name}.yaml").is_file() else []

    def with_own_options(self, overrides: Sequence[str]) -> list[str]:
        """Where the user has a file `train/long.yaml`, `train=long` stands for the settings in it."""
        names = [word.replace("=", "/", 1) for word in overrides]
        return [
            own
            for word, name in zip(overrides, names, strict=True)
            for own in (self._read(name) if os.path.isfile(self._folder / f"{name}.yaml") else [word])  # noqa: PTH113
        ]

    def _read(self, name: str) -> list[str]:
        import hydra
        from hydra.errors import HydraException
        from omegaconf import OmegaConf
        from omegaconf.errors import OmegaConfBaseException
        from yaml import YAMLError

        try:
            with own_hydra(), hydra.initialize_config_dir(str(self._folder), version_base="1.3"):
                composed = hydra.compose(name, [f"hydra.searchpath=[pkg://{CONFIGS}]"])
                settings: Any = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
        except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError) as error:
            raise InputError(f"Cannot read the config {self._folder / name}.yaml: {error}") from error
        named = settings.pop("plugins", [])
        for plugin in map(str, named if isinstance(named, list) else [named]):
            plugins.load([str(self._folder / plugin) if plugin.endswith(".py") else plugin])
        return list(as_overrides(settings))
