"""Find the image files that a table names. Its paths may be another machine's, or bare names or numbers."""

import ntpath
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from drivecl.errors import InputError
from drivecl.store.importing.table.cells import directory_and_name, is_image, number
from drivecl.store.importing.trees import Tree

_NOWHERE = "\0"  # no file's path holds it
_USUAL_FOLDERS = ("img", "imgs", "image", "images", "frames", "data")
_MIN_NUMBERED_IMAGES = 5  # a stray plot_1.png is not a table's frame 1


class ImagePaths:
    """`references` are all of the table's image cells. `given` is the setting `images`."""

    def __init__(self, tree: Tree, table: str, references: Iterable[str], given: str | None) -> None:
        self._tree, self._table, self._home = tree, table, posixpath.dirname(table)
        self._subfolders, self._by_stem = cache(self._list_subfolders), cache(self._list_by_stem)
        counts: Counter[str] = Counter()
        self._examples: defaultdict[str, list[str]] = defaultdict(list)
        for directory, name in map(directory_and_name, filter(None, references)):
            counts[directory] += 1
            if counts[directory].bit_count() <= 2:  # the first few, and ever fewer of the later ones
                self._examples[directory].append(name)
        if given is not None:
            if (start := self._walk(self._home, _parts(given))) is None or ntpath.isabs(given):
                raise InputError(f"images={given} is no folder beside or below {tree.shown(table)}.")
            self._home = start
        # With several folders, the same name may well be another picture in each.
        self._one_folder = len({tuple(_parts(directory)[-1:]) for directory in self._examples}) == 1
        self._folders = {
            directory: self._folder_for(directory, given is not None) for directory in self._examples
        }
        self.any_found = any(folder is not None for folder in self._folders.values())

    def path(self, reference: str) -> str:
        """Give an image's path in the tree. For a missing image, that is a path which does not exist."""
        directory, name = directory_and_name(reference)
        folder = self._folders.get(directory)
        file = None if folder is None else self._file(folder, name)
        return f"{_NOWHERE}{reference}" if folder is None or file is None else posixpath.join(folder, file)

    def _folder_for(self, directory: str, home_is_given: bool) -> str | None:
        parts = _parts(directory)
        for start in self._home_and_above():
            for first in range(len(parts)):
                folder = self._walk(start, parts[first:])
                if folder is not None and self._holds(folder, directory):
                    return folder
        if not self._one_folder:
            return None
        if home_is_given:
            return self._home if self._holds(self._home, directory) else None
        return self._folder_with_the_names(directory)

    def _folder_with_the_names(self, directory: str) -> str | None:
        """Search for the folder that holds the names, as after a renaming. IMG0 never stands in for IMG1."""
        stem = posixpath.splitext(posixpath.basename(self._table))[0]
        own_number = _run_number((_parts(directory) or [stem])[-1])
        inside = self._inside(self._home)
        above = self._inside(posixpath.dirname(self._home)) if self._home else []
        beside = [folder for folder in above if posixpath.basename(folder).lower() in _USUAL_FOLDERS[:-1]]
        holding = [
            folder
            for folder in (self._home, *inside, *(deeper for one in inside for deeper in self._inside(one)))
            if (
                folder == self._home
                or own_number is None
                or _run_number(posixpath.basename(folder)) in (None, own_number)
            )
            and self._holds(folder, directory)
        ] or [folder for folder in beside if self._holds(folder, directory)]
        for preferred in (
            [
                one
                for one in holding
                if own_number is not None and _run_number(posixpath.basename(one)) == own_number
            ],
            [one for one in holding if posixpath.basename(one) == stem],
            [one for one in holding if one in inside and posixpath.basename(one).lower() in _USUAL_FOLDERS],
            [one for one in holding if one == self._home],
            holding,
        ):
            if len(preferred) == 1:
                return preferred[0]
        if not holding:
            return None
        listed = sorted(posixpath.relpath(folder, self._home or ".") for folder in holding)
        raise InputError(
            f"Several folders hold images that {self._tree.shown(self._table)} names: "
            f"{', '.join(listed[:10])}. Say which with images=."
        )

    def _holds(self, folder: str, directory: str) -> bool:
        names = self._examples[directory]
        files = (self._file(folder, name) for name in names)
        found = (
            file for file in files if file and self._tree.size_bytes(posixpath.join(folder, file)) is not None
        )
        needed = min(_MIN_NUMBERED_IMAGES, len(names)) if number(names[0]) is not None else 1
        return any(count >= needed for count, _ in enumerate(found, start=1))

    def _file(self, folder: str, name: str) -> str | None:
        if is_image(name):
            return name
        by_stem, value = self._by_stem(folder), number(name)
        return by_stem.get(name) or (
            by_stem.get(int(value)) if value is not None and value.is_integer() else None
        )

    def _list_by_stem(self, folder: str) -> dict[str | int, str | None]:
        """Images by their name without its suffix, and by the last number in it. None where two share one."""
        found: dict[str | int, str | None] = {}
        for name in filter(is_image, self._tree.files(folder)):
            stem = posixpath.splitext(name)[0]
            keys: list[str | int] = [stem, *map(int, re.findall(r"\d{1,19}", stem)[-1:])]
            found |= {key: None if key in found else name for key in keys if not name.startswith("._")}
        return found

    def _home_and_above(self) -> Iterator[str]:
        yield (folder := self._home)
        while folder:
            yield (folder := posixpath.dirname(folder))

    def _walk(self, folder: str, parts: Iterable[str]) -> str | None:
        """Names match in any case, as they did on the Windows machine that may have written them."""
        for part in parts:
            if part == "..":
                if not folder:
                    return None
                folder = posixpath.dirname(folder)
            elif name := self._subfolders(folder).get(part) or self._subfolders(folder).get(part.lower()):
                folder = posixpath.join(folder, name)
            else:
                return None
        return folder

    def _inside(self, folder: str) -> list[str]:
        names = sorted(set(self._subfolders(folder).values()))
        return [posixpath.join(folder, name) for name in names if not name.startswith((".", "__"))]

    def _list_subfolders(self, folder: str) -> dict[str, str]:
        names = self._tree.folders(folder)
        return {name.lower(): name for name in names} | {name: name for name in names}


def _parts(directory: str) -> list[str]:
    return [part for part in re.split(r"[\\/]", directory) if part not in ("", ".")]


def _run_number(name: str) -> int | None:
    """The 3 of IMG3 or log_3. A date is no such number."""
    found = re.fullmatch(r"\D*(\d{1,3})\D*", name)
    return int(found[1]) if found else None
