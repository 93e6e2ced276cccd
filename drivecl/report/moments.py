"""Name a moment of a recording as its owner would look it up: by its record number, or else by its time."""

import math

from drivecl.store.session import Session


def tick(session: Session, position: int) -> str:
    """As short as it can be, for a chart."""
    row = session.index[position]
    return (
        f"{row['drive'] + 1}: {row['time_s']:.0f} s" if math.isnan(row["record"]) else f"{row['record']:.0f}"
    )


def tick_title(session: Session, position: int) -> str:
    return "drive: seconds" if math.isnan(session.index["record"][position]) else "record"


def span(session: Session, first: int, last: int) -> str:
    """The two positions lie in one drive."""
    start, end = session.index[[first, last]]
    if math.isnan(start["record"]):
        return f"drive {start['drive'] + 1}, {start['time_s']:.1f}-{end['time_s']:.1f} s"
    several = len({drive.log for drive in session.drives}) > 1
    log = f" of {session.drives[start['drive']].log}" if several else ""
    return f"records {start['record']:.0f}-{end['record']:.0f}{log}"
