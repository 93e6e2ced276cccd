"""Keep the rows that `only=` asks for, less those that `cut=` leaves out."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from drivecl.errors import InputError
from drivecl.store.importing.pace import Pace
from drivecl.store.importing.rows import Row
from drivecl.store.importing.spans import Span, spans


class Cuts:
    """`logs` are the names of a recording's logs."""

    def __init__(self, only: object, cut: object, logs: Sequence[str]) -> None:
        self._only, self._cut = spans("only", only), spans("cut", cut)
        self._logs = {span: _log_of(span, logs) for span in self._only + self._cut}

    def require_rows(self, log: str, rows: Iterable[Row], pace: Pace) -> None:
        """Refuse a range that holds none of its log's rows, before any picture is read."""
        unused = {span for span, own in self._logs.items() if own == log}
        if not pace.hz and (timed := [span for span in unused if span.in_seconds]):
            raise InputError(f"{log} has no times, so {timed[0].text} needs its rate: give hz=, or records.")
        lowest, highest, elapsed_s = math.inf, 0, 0.0
        for row, elapsed_s in _with_elapsed_s(rows, pace):
            unused = {span for span in unused if not span.holds(row.number, elapsed_s)}
            lowest, highest = min(lowest, row.number), max(highest, row.number)
            if not unused:
                return
        raise InputError(
            f"No record lies in {min(unused).text}: {log} has {lowest}-{highest}, over {elapsed_s:.1f} s."
        )

    def kept(self, log: str, rows: Iterable[Row], pace: Pace, skipped: Counter[str]) -> Iterator[Row]:
        only, cut = ([span for span in given if self._logs[span] == log] for given in (self._only, self._cut))
        for row, elapsed_s in _with_elapsed_s(rows, pace):
            wanted = not self._only or any(span.holds(row.number, elapsed_s) for span in only)
            if wanted and not any(span.holds(row.number, elapsed_s) for span in cut):
                yield row
            else:
                skipped["cut"] += 1


def _log_of(span: Span, logs: Sequence[str]) -> str:
    """Each log counts from its own start. `tub_1` names tub_1_24-01-02, and not tub_12_24-01-05."""
    found = [log for log in logs if log == span.log] or [
        log for log in logs if re.search(rf"{re.escape(span.log or '')}(?!\d)", log)
    ]
    if len(found) != 1:
        raise InputError(
            f"{span.text} must name one of the recording's logs, as in {logs[0]}:100-250. "
            f"They are {', '.join(logs[:20])}."
        )
    return found[0]


def _with_elapsed_s(rows: Iterable[Row], pace: Pace) -> Iterator[tuple[Row, float]]:
    before, elapsed_s = None, 0.0
    for row in rows:
        elapsed_s += max(0.0, pace.step_s(before, row)) if before else 0.0
        yield row, elapsed_s
        before = row
