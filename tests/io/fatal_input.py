"""Imported by a test's workers: a row with the word "fatal" ends the process, as running out of memory would."""

import os

from cloud2curve.batch import jobs

_run_job = jobs._run_job


def _run_or_die(job, *rest):
    if b'"fatal"' in os.fsencode(job.item.data):
        os._exit(9)
    return _run_job(job, *rest)


def run_jobs(*arguments):
    dask_setup(None)
    return jobs.run_jobs(*arguments)


def dask_setup(_):
    jobs._run_job = _run_or_die
