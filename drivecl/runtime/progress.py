"""Progress bars and notices. They go to stderr, which leaves stdout to results."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False)
_silencing = threading.Lock()


def notice(text: str, style: str | None = None) -> None:
    console.print(text, style=style, soft_wrap=True)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Show a bar, and yield the function that advances it. With no total, it pulses."""
    with Progress(
        TextColumn("  {task.description:<34}", markup=False),
        BarColumn(bar_width=28),
        TaskProgressColumn(),
        TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        console=console,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as progress:
        task = progress.add_task(description, total=total)
        yield lambda amount: progress.advance(task, amount)
        progress.update(task, total=total or 1, completed=total or 1)


def track[Item](items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    with progress_bar(description, total) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def silenced_stderr() -> Iterator[None]:
    """Hide what a C library prints: a false alarm, or an error that drivecl explains itself."""
    with _silencing, Path(os.devnull).open("w") as nowhere:
        kept = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
