import contextlib
import logging
import os
import signal
import subprocess
import time
import types
from functools import partial
from pathlib import Path
from unittest import mock

import dask
import distributed
import fatal_input
import numba
import psutil
import pytest

from cloud2curve import Options, vectorize_files
from cloud2curve.batch import executors, first_run
from cloud2curve.batch.jobs import Job, Outcome
from cloud2curve.batch.schedule import Task, run_in_order
from cloud2curve.formats.rows import Row
from cloud2curve.formats.seal import is_sealed

FATAL = b'{"word": "fatal", "drawing": []}'


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.svg")}


@pytest.fixture
def batch(here, lines, rows):
    """A folder of mixed inputs, and what this process makes of it."""
    for count in range(1, 4):
        lines(here / f"in/{count}.png", count)
    (here / "in/rows.ndjson").write_bytes(b"\n".join(rows(400)))
    assert vectorize_files("in", "local").drawings == 403
    return contents("local")


@pytest.fixture(scope="module")
def cluster():
    """Started before any test changes folder, so its workers can't open the tests' relative paths."""
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            preload=[fatal_input.__file__],
            silence_logs=logging.CRITICAL,
        ) as started,
    ):
        yield started.scheduler_address


class Mortal(executors.Executor):
    """Loses every running chunk when it meets a fatal job, as a process pool does, and once for no reason."""

    window, chunk_seconds = 3, 4

    def __init__(self):
        super().__init__(Options(), "svg")
        self.submitted, self.broken = 0, False

    def submit(self, jobs):
        self.submitted += 1
        self.broken |= self.submitted == 2 or any(job.item.data == FATAL for job in jobs)

        def outcomes():
            if self.broken:
                raise executors.WorkerLost
            return [[Outcome(job.item.data)] for job in jobs]

        return outcomes

    def recover(self):
        self.broken = False


def test_lost_chunks_are_redone_in_order_and_work_goes_out_bounded():
    taken = []

    def tasks():
        for number in range(100):
            taken.append(number)
            yield Task(
                None, Job(Row(f"row {number}", "json", FATAL if number in (41, 99) else b"%d" % number)), seconds=1
            )

    for number, (_, (outcome,)) in enumerate(run_in_order(tasks(), Mortal())):
        assert len(taken) <= number + 12
        assert outcome.error.startswith(f"row {number}: ") if number in (41, 99) else outcome.data == b"%d" % number
    assert number == 99


def test_worker_processes_give_the_same_bytes(batch, c2c):
    c2c("in", "-o", "out", "--jobs", 2)
    assert contents("out") == batch


def test_an_input_that_kills_its_process_is_named(here, rows, monkeypatch):
    monkeypatch.setattr(executors, "run_jobs", fatal_input.run_jobs)
    (here / "a.ndjson").write_bytes(FATAL + b"\n" + rows(1)[0])
    summary = vectorize_files("a.ndjson", jobs=2)
    assert summary.failures == ["a.ndjson, line 1: its worker died on it, perhaps for lack of memory"]
    assert os.listdir("a") == ["a-00000002.svg"]


def test_a_cluster_gives_the_same_bytes(cluster, batch, c2c):
    c2c("in", "-o", "out", "--scheduler", cluster)
    assert contents("out") == batch


def test_a_checkpoint_travels_to_the_cluster(cluster, here, lines, c2c):
    from cloud2curve.formats.checkpoint import checkpoint_path

    lines(here / "a.png", 2)
    (here / "mine.safetensors").write_bytes(checkpoint_path("tracer").read_bytes())
    call = "a.png", "-o", "-", "--model", "mine.safetensors"
    assert c2c(*call, "--scheduler", cluster).stdout == c2c(*call).stdout


def test_an_input_that_kills_its_cluster_worker_is_named(cluster, here, rows, c2c):
    (here / "a.ndjson").write_bytes(FATAL + b"\n" + rows(1)[0])
    assert "a.ndjson, line 1: its worker died" in c2c("a.ndjson", "--scheduler", cluster, status=1).stderr
    assert os.listdir("a") == ["a-00000002.svg"]


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize(("jobs", "stop"), [(1, "interrupt"), (2, "interrupt"), (2, "interrupt at start"), (2, "kill")])
def test_a_stopped_batch_leaves_whole_outputs_and_no_workers(jobs, stop, here, rows, program):
    (here / "a.ndjson").write_bytes(b"\n".join(rows(50) * 2000))
    command = [*program, "vectorize", "a.ndjson", "--jobs", str(jobs), "--quiet"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs pass on ignoring it
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed
    ) as running:
        process = psutil.Process(running.pid)
        while not (len(process.children()) > 1 if stop == "interrupt at start" else any(here.glob("a/*.svg"))):
            assert running.poll() is None
            time.sleep(0.01)
        workers = process.children()
        if stop == "kill":
            running.kill()
        else:
            os.killpg(running.pid, signal.SIGINT)  # as a terminal does
        messages = running.communicate(timeout=30)[1]  # ends only when every worker has closed it too
    assert stop == "kill" or (running.returncode == 130 and "Traceback" not in messages)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 1)[1])
    assert all(map(is_sealed, contents(here).values()))


def test_a_spare_core_compiles_the_fitter_only_once_tracing_compiles(monkeypatch):
    launch = mock.Mock()
    monkeypatch.setattr(first_run.subprocess, "Popen", launch)
    with contextlib.closing(executors.WithSpareCore(Options(), "svg")) as executor:
        executor.submit([])
        for module, launches in ("elsewhere", 0), ("cloud2curve.trace.cloud", 1), ("cloud2curve.trace.join", 1):
            numba.njit(types.FunctionType((lambda: 1).__code__, {"__name__": module}))()
            assert launch.call_count == launches
    launch.return_value.kill.assert_called_once()
    monkeypatch.undo()
    subprocess.run(launch.call_args.args[0], check=True)
