"""Feeding an executor a bounded window of chunks, and getting the outcomes back in order even when workers die."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cloud2curve.batch.executors import Executor, Pending, WorkerLost
from cloud2curve.batch.jobs import Job, Outcome
from cloud2curve.batch.sources import Source

_MOST_TASKS = 2000  # in a chunk, however cheap they are


class Task(NamedTuple):
    """A job with what only the calling process needs to know of it. A settled one has an outcome in its place."""

    source: Source
    job: Job | Outcome
    number: int | None = None  # among the drawings of a file that has several
    seconds: float = 0.0  # estimated
    offset: int = 0  # bytes of the source that are dealt with once this is


Finished = Iterator[tuple[Task, list[Outcome]]]


def run_in_order(tasks: Iterable[Task], executor: Executor) -> Finished:
    running: deque[tuple[list[Task], Pending]] = deque()
    for chunk in _chunks(tasks, executor.chunk_seconds):
        running.append((chunk, _submit(chunk, executor)))
        while len(running) >= executor.window:
            yield from _finish_oldest(running, executor)
    while running:
        yield from _finish_oldest(running, executor)


def _chunks(tasks: Iterable[Task], seconds: float) -> Iterator[list[Task]]:
    chunk, total = [], 0.0
    for task in tasks:
        chunk.append(task)
        total += task.seconds
        if total >= seconds or len(chunk) == _MOST_TASKS:
            yield chunk
            chunk, total = [], 0.0
    if chunk:
        yield chunk


def _submit(chunk: list[Task], executor: Executor) -> Pending:
    jobs = [task.job for task in chunk if isinstance(task.job, Job)]
    return executor.submit(jobs) if jobs else list


def _paired(chunk: list[Task], outcomes: list[list[Outcome]]) -> Finished:
    results = iter(outcomes)
    return ((task, next(results) if isinstance(task.job, Job) else [task.job]) for task in chunk)


def _finish_oldest(running: deque[tuple[list[Task], Pending]], executor: Executor) -> Finished:
    """A death may be the fault of any running chunk, or of none. Each lost chunk runs again with nothing beside it."""
    chunk, pending = running[0]
    if (outcomes := _collect(pending)) is not None:
        running.popleft()
        yield from _paired(chunk, outcomes)
        return
    settled = [(chunk, None), *((chunk, _collect(pending)) for chunk, pending in list(running)[1:])]
    running.clear()
    executor.recover()
    for chunk, outcomes in settled:
        yield from _run_alone(chunk, executor) if outcomes is None else _paired(chunk, outcomes)


def _collect(pending: Pending) -> list[list[Outcome]] | None:
    try:
        return pending()
    except WorkerLost:
        return None


def _run_alone(chunk: list[Task], executor: Executor) -> Finished:
    """Halve a chunk that kills its worker until the input to blame stands alone."""
    if (outcomes := _collect(_submit(chunk, executor))) is not None:
        yield from _paired(chunk, outcomes)
        return
    executor.recover()
    if len(chunk) > 1:
        yield from _run_alone(chunk[: len(chunk) // 2], executor)
        yield from _run_alone(chunk[len(chunk) // 2 :], executor)
    elif isinstance(job := chunk[0].job, Job):
        yield chunk[0], [Outcome(error=f"{job.item.name}: its worker died on it, perhaps for lack of memory")]
