"""A Dask cluster as an executor. Inputs, results and a user's checkpoint travel with the work."""

import hashlib
import logging
import os
import time
from concurrent.futures import CancelledError

from cloud2curve import __version__
from cloud2curve.batch.executors import Executor, Pending, WorkerLost
from cloud2curve.batch.jobs import Job, Outcome, run_jobs
from cloud2curve.errors import C2CError
from cloud2curve.formats.files import cause, open_input, write_whole
from cloud2curve.options import Options

try:
    import distributed
except ImportError:
    raise C2CError('--scheduler needs Dask: install c2c with its "cluster" extra') from None

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 5.0


class Cluster(Executor):
    chunk_seconds = 0.25  # Dask spends about a millisecond on a task, at a scheduler that every worker shares
    shares_disk = False

    def __init__(self, options: Options, format: str, address: str) -> None:
        super().__init__(options, format)
        self._address = address
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise C2CError(f"can't reach the scheduler at {address}: {cause(error)}") from None
        if not self._count_threads():
            logging.getLogger("cloud2curve").warning(f"waiting for a worker to join {address}")
        self._checkpoint = None
        if os.path.isfile(options.model):
            with open_input(options.model) as file:
                self._checkpoint = self._client.submit(bytes, file.read())  # a task, so it survives its worker

    def _count_threads(self) -> int:
        threads = sum(self._client.nthreads().values())
        self.window, self._counted = 4 * max(threads, 1), time.monotonic()
        return threads

    def submit(self, jobs: list[Job]) -> Pending:
        try:
            if time.monotonic() > self._counted + _RECOUNT_SECONDS:  # clusters grow and shrink
                self._count_threads()
            # The jobs go in a box, or Dask would search every row for futures.
            future = self._client.submit(_Chunk(jobs, self.options, self.format).run, self._checkpoint, pure=False)
        except Exception as error:
            raise self._failure(error) from None

        def outcomes() -> list[list[Outcome]]:
            try:
                return future.result()
            except distributed.KilledWorker:  # Dask has tried it on other workers already
                raise WorkerLost from None
            except (Exception, CancelledError) as error:
                raise self._failure(error) from None

        return outcomes

    def _failure(self, error: BaseException) -> C2CError:
        words = " ".join(cause(error).split())[:300]
        return C2CError(f"the cluster at {self._address} failed, or lacks c2c {__version__}: {words}")

    def close(self) -> None:
        self._client.close()


class _Chunk:
    def __init__(self, jobs: list[Job], options: Options, format: str) -> None:
        self.jobs, self.options, self.format, self.version = jobs, options, format, __version__

    def run(self, checkpoint: bytes | None) -> list[list[Outcome]]:
        if self.version != __version__:
            raise C2CError(f"a worker has c2c {__version__}")
        options = self.options
        if checkpoint is not None:
            name = f"{hashlib.sha256(checkpoint).hexdigest()}.safetensors"
            options = options.but(model=os.path.join(distributed.get_worker().local_directory, name))
            if not os.path.exists(options.model):
                write_whole(options.model, checkpoint)
        return run_jobs(self.jobs, options, self.format)
