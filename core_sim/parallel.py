"""Spreading work over the cores, with a progress bar."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from core_sim.files import discard_unfinished

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    label: str,
    chunk: int = 1,
    workers: int | None = None,
) -> Iterator[Result]:
    """`map(work, jobs)`, in order. A process is started only for each `chunk` of jobs."""
    workers = min(workers or cores(), len(jobs) // chunk)
    if workers < 2:
        yield from tqdm(map(work, jobs), label, len(jobs), leave=False, disable=None)
        return
    with pool_of(workers) as pool:
        results = pool.map(work, jobs, chunksize=chunk)
        yield from tqdm(results, label, len(jobs), leave=False, disable=None)


@contextmanager
def pool_of(workers: int) -> Iterator[Executor]:
    """Processes of one thread each, that end with the block."""
    strangers = set(multiprocessing.active_children())
    # Forked workers start at once, and have the caller's policy even if no file defines it.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    pool = ProcessPoolExecutor(workers, context, initializer=_prepare_worker)
    try:
        yield pool
    except BaseException:
        for worker in set(multiprocessing.active_children()) - strangers:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    signal.signal(signal.SIGTERM, _end)
    threadpool_limits(1)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A killed parent's workers would wait for ever, and keep its run locked."""
    if parent := multiprocessing.parent_process():
        parent.join()
        _end()


def _end(*_: object) -> None:
    """Raises nothing, as Python drops an exception that meets a finaliser or a weakref callback."""
    discard_unfinished()
    os._exit(1)
