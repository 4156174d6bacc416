"""Where jobs run: in this process, or in worker processes. `cluster.py` adds Dask behind the same interface."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cloud2curve.batch.jobs import Job, Outcome, run_jobs
from cloud2curve.errors import C2CError
from cloud2curve.options import Options

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing.process import BaseProcess

    from cloud2curve.batch.first_run import FitterHelper

Pending = Callable[[], list[list[Outcome]]]  # waits for a chunk's outcomes, or raises WorkerLost

_MOST_WINDOWS_WORKERS = 61
_WATCH_SECONDS = 0.2  # Windows sees Ctrl-C only between waits


class WorkerLost(Exception):
    """A worker died while this chunk, or one beside it, was running."""


class Executor:
    """Runs chunks of jobs. This one runs each in the calling process, when its outcomes are asked for."""

    window = 1  # chunks handed out ahead
    chunk_seconds = 0.0  # of estimated work in each
    shares_disk = True

    def __init__(self, options: Options, format: str) -> None:
        self.options, self.format = options, format

    def submit(self, jobs: list[Job]) -> Pending:
        return lambda: run_jobs(jobs, self.options, self.format)

    def recover(self) -> None:
        """Get ready for more work after a WorkerLost."""

    def close(self) -> None:
        """Stop at once, whatever is running."""


class WithSpareCore(Executor):
    """In the calling process, with help on a first run. A batch with nothing to do never loads numba."""

    _helper: FitterHelper | None = None

    def submit(self, jobs: list[Job]) -> Pending:
        if self._helper is None:
            from cloud2curve.batch.first_run import FitterHelper

            self._helper = FitterHelper()
        return super().submit(jobs)

    def close(self) -> None:
        if self._helper is not None:
            self._helper.close()


class Processes(Executor):
    """Worker processes, started by spawn on every system."""

    chunk_seconds = 0.04  # far above the cost of a round trip, and short enough for the workers to end together

    def __init__(self, options: Options, format: str, count: int) -> None:
        super().__init__(options, format)
        self._count = min(count, _MOST_WINDOWS_WORKERS) if os.name == "nt" else count
        self.window = 8 * self._count  # so that one slow input at the head doesn't idle the rest
        self._workers: set[BaseProcess] = set()
        self._pool = self._start()

    def _start(self) -> ProcessPoolExecutor:
        import logging
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        context = multiprocessing.get_context("spawn")
        self._started = context.Semaphore(0)
        voice = context.Semaphore(logging.getLogger("cloud2curve").isEnabledFor(logging.WARNING))
        return ProcessPoolExecutor(self._count, context, _start_worker, (voice, self._started))

    def submit(self, jobs: list[Job]) -> Pending:
        from concurrent.futures import BrokenExecutor, Future, wait

        try:
            with self._launching() if len(self._workers) < self._count else contextlib.nullcontext():
                future = self._pool.submit(run_jobs, jobs, self.options, self.format)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)

        def outcomes() -> list[list[Outcome]]:
            while not future.done():
                wait([future], _WATCH_SECONDS)
            try:
                return future.result()
            except BrokenExecutor:
                raise WorkerLost from None

        return outcomes

    @contextlib.contextmanager
    def _launching(self) -> Iterator[None]:
        """The pool starts workers as work comes, and its own way to stop them does not wait, so note which they are."""
        from multiprocessing import active_children

        others = active_children()
        with _interrupts_held():
            yield
            self._workers |= set(active_children()).difference(others)

    def recover(self) -> None:
        self.close()
        if not self._started.acquire(block=False):
            raise C2CError("worker processes don't start; a script needs `if __name__ == '__main__':`, or one job")
        self._pool = self._start()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().terminate()
        self._pool.shutdown(cancel_futures=True)


def use_one_thread() -> None:
    """Call before numpy is imported. Idle maths threads slow the start, and their number can change a sum's bits."""
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C while a worker is launched. The worker inherits the mask, so it can't be interrupted starting."""
    held = []
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            restore.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: held.append(True)))
        if hasattr(signal, "pthread_sigmask"):
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
    if held:
        signal.raise_signal(signal.SIGINT)


def _start_worker(voice: Any, started: Any) -> None:
    import logging

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_one_thread()
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    gc.set_threshold(50_000)
    logging.getLogger("cloud2curve").disabled = not voice.acquire(block=False)  # one worker speaks for all
    threading.Thread(target=_end_with_parent, daemon=True).start()
    started.release()


def _end_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
