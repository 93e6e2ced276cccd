"""A table as a log: its columns, its pictures and its preset."""

from collections import Counter
from collections.abc import Iterator

from drivecl.errors import InputError
from drivecl.store.importing.presets import MPS_PER_SPEED_UNIT, NO_PRESET, PRESETS, UNKNOWN_UNIT, Preset
from drivecl.store.importing.rows import Row
from drivecl.store.importing.settings import ImportConfig
from drivecl.store.importing.table import known, names
from drivecl.store.importing.table.beside_images import BesideImages
from drivecl.store.importing.table.beside_video import BesideVideo, Videos
from drivecl.store.importing.table.cells import Kind, number
from drivecl.store.importing.table.clock import find_clock
from drivecl.store.importing.table.columns import Columns
from drivecl.store.importing.table.grid import INCOMPLETE, NO_VALUE, Cells, Grid, NotALogError
from drivecl.store.importing.table.image_paths import ImagePaths
from drivecl.store.importing.trees import Tree

_ROWS_OF_A_LOG = 10
_MAX_TRIM = 0.25  # a log whose straight lies further from zero is not a known program's


class NoPicturesError(NotALogError):
    """The table has steering, so passing over it is worth a word."""


class Table:
    def __init__(self, tree: Tree, path: str, videos: Videos, config: ImportConfig) -> None:
        self.path, self._tree, self._config = path, tree, config
        self._grid = grid = Grid(tree, path)
        self._columns = columns = Columns(grid, config.columns)
        self._found = {
            role: columns.optional(role) for role in ("throttle", "speed", "brake", "reverse", "gear", "mode")
        }
        given_image = columns.given("image") or []
        self._steering = columns.steering(
            [*self._found.values(), *given_image, *(columns.given("time") or [])]
        )
        self._camera = columns.camera_column()
        candidates = [] if columns.of_kind(Kind.IMAGE) else videos.of(path, config.video.file)
        views = None if candidates and not config.images else self._views()
        self._clock = find_clock(grid, columns, views["centre"] if views else None, config.time_unit)
        self._pictures = (
            BesideImages(tree, path, grid, views, config.images) if views else self._beside_video(candidates)
        )
        if views and not self._pictures.any_found:
            example = grid.sample[0][views["centre"]][-100:]
            raise NoPicturesError(
                f"None of the images that {grid.shown} names, such as {example}, "
                "is in its folder or in one below. If they are elsewhere, import a folder that holds both, "
                "and give theirs with images=."
            )
        self.footage = self._pictures.footage
        self.sorts_by_time = self._pictures.sorts_by_time and bool(self._clock and self._clock.absolute)
        self.preset = self._preset()
        self.columns = {"image": self._pictures.description, "steering": grid.title(self._steering)}
        self.columns |= {"time": self._clock.description} if self._clock else {}
        for role in ("throttle", "speed"):
            if (index := self._found[role]) is not None:
                self.columns[role] = grid.title(index)

    def _views(self) -> dict[str, int] | None:
        """The columns that name images: in full, without their suffix, or by their number."""
        grid, columns = self._grid, self._columns
        if columns.of_kind(Kind.IMAGE):
            return columns.views()
        others = [index for index in range(grid.width) if index != self._steering]
        named = [index for role in ("frame", "time", "counter") for index in columns.named(role, others)]
        unnamed = columns.of_kind(Kind.TEXT) + ([] if grid.header else others)
        for index in columns.given("image") or dict.fromkeys(named + unnamed):
            cells = [row[index] for row in grid.sample]
            if (
                2 * len(set(cells)) > len(cells)
                and ImagePaths(self._tree, self.path, cells, self._config.images).any_found
            ):
                return {"centre": index}
        return None

    def _beside_video(self, candidates: list[str]) -> BesideVideo:
        grid, columns = self._grid, self._columns
        if not candidates:
            is_a_note = not grid.header and len(grid.sample) < _ROWS_OF_A_LOG
            raise (NotALogError if is_a_note else NoPicturesError)(
                f"{grid.shown} has steering, but no pictures: no column names images beside it, and no video "
                f"goes with it. Its columns: {grid.described(range(grid.width))}. "
                "Name the pictures with columns.image= and images=, or with video.file=."
            )
        if len(candidates) > 1:
            raise InputError(
                f"{grid.shown} could go with any of {', '.join(sorted(candidates)[:10])}. "
                "Say which with video.file=."
            )
        taken = (self._steering, self._clock and self._clock.column)
        whole = [
            index
            for index in columns.numbers
            if index not in taken and all((number(row[index]) or 0.0).is_integer() for row in grid.sample)
        ]
        # An unnamed count may as well be the rows' own, as pandas writes it, so it is left to their order.
        frames = columns.given("image") or columns.named("frame", whole)
        if not (frames or grid.header or self._clock):
            frames = [index for index in columns.counters() if index in whole]
        column = frames[0] if frames else None
        return BesideVideo(self._tree, candidates[0], grid, column, self._clock, self._config)

    def _preset(self) -> Preset:
        grid, config = self._grid, self._config
        if config.preset:
            preset = PRESETS[config.preset]
        elif abs(config.steering.centre or 0) > _MAX_TRIM:
            preset = NO_PRESET
        else:
            rows = self._pictures.placed(((Row(0, {}, None), cells) for cells in grid.sample), Counter())
            preset = known.recognised(grid.header, grid.sample[0], self.footage.size_px(rows))
        if preset.steering_unit == UNKNOWN_UNIT:
            preset = preset._replace(
                steering_unit=names.steering_unit(grid.title(self._steering)) or UNKNOWN_UNIT
            )
        speed = self._found["speed"]
        named_unit = None if speed is None else names.speed_unit(grid.title(speed))
        return preset._replace(speed_unit=config.speed_unit or named_unit or preset.speed_unit)

    def rows(self, skipped: Counter[str]) -> Iterator[Row]:
        return self._pictures.placed(self._unplaced_rows(skipped), skipped)

    def why_no_rows(self) -> str:
        return f"Its columns: {self._grid.described(range(self._grid.width))}."

    def _unplaced_rows(self, skipped: Counter[str]) -> Iterator[tuple[Row, Cells]]:
        """Yield the rows without their images, numbered from 0 in the table's order."""
        mps_per_unit = MPS_PER_SPEED_UNIT.get(self.preset.speed_unit or "")
        for position, (line_number, cells) in enumerate(self._grid.rows(skipped)):
            if not cells or (steering := self._steering_in(cells, line_number)) is None:
                skipped[INCOMPLETE] += 1
                continue
            if self._camera is not None and "center" not in cells[self._camera].lower():
                skipped["side camera's row"] += 1
                continue
            speed, reverse = self._value(cells, "speed"), self._found["reverse"]
            in_reverse = reverse is not None and cells[reverse].lower() in ("1", "1.0", "true")
            # In a table that was made from a tub, the autopilot's rows hold only the idle stick's position.
            autopilot = (mode := self._found["mode"]) is not None and cells[mode].startswith("local")
            row = Row(
                position,
                {},
                None if autopilot else steering,
                self._clock.seconds(cells[self._clock.column]) if self._clock else None,
                self._value(cells, "throttle"),
                speed_mps=speed * mps_per_unit if mps_per_unit and speed is not None else None,
                unscaled_speed=None if mps_per_unit else speed,
                braking=(self._value(cells, "brake") or 0) > 0,
                reverse_gear=in_reverse or (self._value(cells, "gear") or 0) < 0,
                autopilot=autopilot,
            )
            yield row, cells

    def _value(self, cells: Cells, role: str) -> float | None:
        """None where it is missing, or is nothing that the preset's program writes."""
        index, limits = self._found[role], self.preset.limits.get(role)
        value = None if index is None else number(cells[index])
        return None if value is not None and limits and not limits[0] <= value <= limits[1] else value

    def _steering_in(self, cells: Cells, line_number: int) -> float | None:
        cell, limits = cells[self._steering], self.preset.limits.get("steering")
        # People's own loggers write these until their first steering arrives. The known programs never do.
        if not cell or (cell.lower() in NO_VALUE and not limits):
            return None
        steering, where = number(cell), f"{self._grid.shown}, line {line_number}"
        if steering is None:
            raise InputError(f"{where}: the steering {cell[:40]!r} is not a number.")
        if limits and not limits[0] <= steering <= limits[1]:
            raise InputError(
                f"{where}: the steering {cell[:40]!r} is not a number from {limits[0]:,} to {limits[1]:,}, "
                f"as {self.preset.camera}'s is. If the log has a scale of its own, give preset=none."
            )
        return steering
