"""Run a study's independent pieces on every core."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from typing import TypeVar

import cv2
import torch

from drivecl.allocator import keep_freed_memory
from drivecl.progress import console, notice, track

Outcome = TypeVar("Outcome")
Pool = ProcessPoolExecutor


@contextmanager
def workers(count: int | None) -> Iterator[ProcessPoolExecutor]:
    """An error or Ctrl-C stops them at once. What they had finished is already stored."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin_work) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise


def run_all(
    pool: ProcessPoolExecutor, tasks: Mapping[str, Callable[[], Outcome]], description: str
) -> list[Outcome]:
    """The results, in the tasks' order. A task's key is shown when it ends."""
    titles = {pool.submit(task): title for title, task in tasks.items()}
    for finished in track(as_completed(titles), description, len(tasks)):
        finished.result()
        notice(f"  done: {titles[finished]}")
    return [future.result() for future in titles]


def _begin_work() -> None:
    # One thread each, so that the results do not depend on the number of workers.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    keep_freed_memory()
    console.quiet = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A killed study's workers would otherwise hold their locks against the rerun."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
