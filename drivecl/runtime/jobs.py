"""Independent jobs. Whatever runs them is a `concurrent.futures.Executor`; see `executors.py`."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, as_completed

from drivecl.runtime.progress import notice, track


class _InlineExecutor(Executor):
    """Runs each job there and then. It is the executor for work that is itself a job."""

    def submit[**Arguments, Product](
        self, job: Callable[Arguments, Product], /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Product]:
        future: Future[Product] = Future()
        future.set_result(job(*arguments, **keywords))
        return future


INLINE = _InlineExecutor()


def as_they_end[Key, Product](
    executor: Executor, jobs: Mapping[Key, Callable[[], Product]]
) -> Iterator[tuple[Key, Product]]:
    keys = {executor.submit(job): key for key, job in jobs.items()}
    for future in as_completed(keys):
        yield keys[future], future.result()


def run_all[Product](
    executor: Executor, jobs: Mapping[str, Callable[[], Product]], description: str
) -> list[Product]:
    """The results, in the jobs' order. A job's key is shown when it ends."""
    products = {}
    for title, product in track(as_they_end(executor, jobs), description, len(jobs)):
        products[title] = product
        notice(f"  done: {title}")
    return [products[title] for title in jobs]
