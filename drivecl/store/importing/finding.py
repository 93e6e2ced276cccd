"""Find the logs at a path: a folder, an archive, a table, a video, or a file of a tub."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from drivecl.errors import InputError
from drivecl.store.importing import archives, donkey
from drivecl.store.importing.rows import Log
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.importing.table import beside_video
from drivecl.store.importing.table.beside_video import Videos
from drivecl.store.importing.table.cells import is_image
from drivecl.store.importing.table.grid import NotALogError
from drivecl.store.importing.table.log import NoPicturesError, Table
from drivecl.store.importing.trees import DiskTree, Tree

_SEARCH_DEPTH = 5
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".log", ".dat")
_USUAL_NAMES = ("driving_log.csv", "data.txt", "data.csv", "airsim_rec.txt")
_LOOKED_FOR = (
    "drivecl looked, up to five folders down, for a Donkeycar tub, and for a table (.csv, .tsv, .txt) "
    "of steering beside images or a video."
)


class Recording(NamedTuple):
    logs: list[Log]
    passed_over: dict[str, str]  # tables that are not imported, each with the reason
    home: str  # the folder in the logs' tree that was asked for


class _Contents:
    """What lies in a folder and below it."""

    def __init__(self, tree: Tree, folder: str, depth: int) -> None:
        self.tubs: list[tuple[str, int]] = []
        self.tables: list[str] = []
        self.videos: list[str] = []
        self.suffixes: Counter[str] = Counter()
        self._tree, self._seen = tree, set[str]()
        self._search(folder, depth)
        self.tables.sort(key=_natural_order)

    def _search(self, folder: str, depth: int) -> None:
        if (identity := self._tree.identity(folder)) in self._seen:  # a link such as `latest`
            return
        self._seen.add(identity)
        versions = set()
        for name in self._tree.files(folder):
            suffix = posixpath.splitext(name)[1].lower()
            if name.startswith("."):
                continue
            self.suffixes[suffix] += 1
            if suffix in _TABLE_SUFFIXES:
                self.tables.append(posixpath.join(folder, name))
            elif suffix in beside_video.SUFFIXES:
                self.videos.append(posixpath.join(folder, name))
            elif version := donkey.version_of(name):
                versions.add(version)
        self.tubs += [(folder, version) for version in sorted(versions)]
        for name in sorted(self._tree.folders(folder), key=_natural_order) if depth else []:
            if not name.startswith((".", "__")):
                self._search(posixpath.join(folder, name), depth - 1)


@contextmanager
def opened_recording(path: Path, scratch: Path, config: ImportConfig) -> Iterator[Recording]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        yield _in_folder(DiskTree(path), config)
    elif not path.is_file():
        raise InputError(f"{path} is neither a folder nor a file.")
    elif path.name.lower().endswith(archives.SUFFIXES):
        with archives.opened_archive(path, scratch) as tree:
            yield _in_folder(tree, config)
    else:
        yield _of_file(path, config)


def _in_folder(tree: Tree, config: ImportConfig) -> Recording:
    contents = _Contents(tree, "", _SEARCH_DEPTH)
    if not contents.tubs:
        return _tables(tree, "", contents, contents.tables, config)
    tubs: list[Log] = [donkey.Tub(tree, folder, version, config) for folder, version in contents.tubs]
    beside = [table for table in contents.tables if posixpath.basename(table).lower() in _USUAL_NAMES]
    return Recording(tubs, dict.fromkeys(beside, "Tables are not imported together with tubs."), "")


def _of_file(path: Path, config: ImportConfig) -> Recording:
    if version := {donkey.MANIFEST: 2, donkey.META: 1}.get(path.name) or donkey.version_of(path.name):
        tree = DiskTree(path.parent)
        return Recording([donkey.Tub(tree, "", version, config)], {}, "")
    if is_image(path.name):
        raise InputError(f"{path} is one image. Give the folder that holds the images and their log.")
    # A table's images may lie in a folder beside its own, as logs/ and images/ do.
    folder = path.parent if path.parent.name not in ("", "..") else path.parent.resolve()
    tree, home = DiskTree(folder.parent, folders_only=bool(folder.name)), folder.name
    contents, own = _Contents(tree, home, depth=0), posixpath.join(home, path.name)
    if path.suffix.lower() not in beside_video.SUFFIXES:
        return Recording([Table(tree, own, Videos(contents.videos, contents.tables), config)], {}, home)
    videos = Videos(contents.videos, contents.tables)
    tables = [table for table in contents.tables if own in videos.of(table, None)]
    if not tables:
        raise InputError(
            f"{path} is a video, and holds no steering. drivecl looked beside it for a table with the same "
            "name or number, and found none. If there is one, import that, with video.file=."
        )
    contents.videos = [own]
    return _tables(tree, home, contents, tables, config)


def _tables(tree: Tree, home: str, contents: _Contents, paths: list[str], config: ImportConfig) -> Recording:
    videos = Videos(contents.videos, contents.tables)
    logs: list[Log] = []
    refusals: dict[str, NotALogError] = {}
    passed_over: dict[str, str] = {}
    usual: dict[str, str] = {}  # by folder
    for path in sorted(paths, key=lambda path: posixpath.basename(path).lower() not in _USUAL_NAMES):
        folder, name = posixpath.split(path)
        if folder in usual and _letters(name) != _letters(usual[folder]):
            if len(passed_over) < 10 and not name.lower().endswith(".txt"):
                passed_over[path] = f"Only {usual[folder]} is imported from its folder."
            continue
        try:
            logs.append(Table(tree, path, videos, config))
        except NotALogError as error:
            refusals[path] = error
        else:
            usual |= {folder: name} if name.lower() in _USUAL_NAMES and folder not in usual else {}
    if not logs:
        raise _nothing_found(tree.shown(home), contents, list(refusals.values()))
    # A table that is named like an imported one was meant to be imported too.
    series = {_letters(log.path) for log in logs}
    for path, refusal in refusals.items():
        if isinstance(refusal, NoPicturesError) or _letters(path) in series:
            passed_over[path] = str(refusal)
    return Recording(sorted(logs, key=lambda log: _natural_order(log.path)), passed_over, home)


def _nothing_found(folder: str, contents: _Contents, refusals: list[NotALogError]) -> InputError:
    """List what was found, and say why the table that came nearest to being a log is none."""
    counts = ", ".join(f"{count:,} {suffix or 'other'}" for suffix, count in contents.suffixes.most_common(6))
    found = f"{folder} holds no recording that can be read. Its files: {counts or 'none'}. {_LOOKED_FOR}"
    if contents.suffixes.keys() & {".zip", ".gz", ".tar", ".tgz"}:
        found += " To import an archive, give its own path."
    nearest = max(
        refusals, key=lambda error: (isinstance(error, NoPicturesError), "column" in str(error)), default=None
    )
    return InputError(f"{found}\n{nearest}" if nearest else found)


def _letters(path: str) -> str:
    return re.sub(r"[\W\d_]", "", posixpath.basename(path).lower())


def _natural_order(path: str) -> list[str]:
    """log_2 comes before log_10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.lower())]
