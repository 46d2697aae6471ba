import os
import signal
import subprocess
import sys

import pytest
import scipy.linalg  # noqa: F401  (loads both NumPy's BLAS and SciPy's)
from threadpoolctl import threadpool_info, threadpool_limits

from whydrift.base.cores import serial_algebra, side_by_side
from whydrift.errors import WhydriftError

forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setenv("WHYDRIFT_THREADS", "2")


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_has_one_thread_until_the_last_user_leaves():
    with threadpool_limits(2, "blas"):
        with serial_algebra:
            with serial_algebra:
                assert blas_threads() == {1}
            assert blas_threads() == {1}
        assert blas_threads() == {2}


@forks
@pytest.mark.parametrize("fork", [False, True])
def test_results_keep_their_order_and_other_processes_work_only_when_asked(fork):
    with side_by_side(lambda number: (number**2, os.getpid()), range(9), fork) as results:
        squares, workers = zip(*results, strict=True)
    assert squares == (0, 1, 4, 9, 16, 25, 36, 49, 64)
    assert (os.getpid() not in workers) == fork


@forks
def test_a_workers_error_and_its_death_are_both_told():
    def refuse(number):
        raise WhydriftError(f"Not {number}.")

    for work, message in ((refuse, "^Not 0.$"), (lambda _: os.kill(os.getpid(), signal.SIGKILL), "lack of memory")):
        with pytest.raises(WhydriftError, match=message), side_by_side(work, range(4), fork=True) as results:
            list(results)


@forks
def test_workers_end_with_a_parent_that_is_killed():
    code = """
import os, time
from whydrift.base.cores import side_by_side
with side_by_side(time.sleep, [600, 600], fork=True):
    os.kill(os.getpid(), 9)
"""
    # The output ends only when every process that holds it has.
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120).returncode == -signal.SIGKILL


@forks
def test_a_fork_can_fit_trees_after_its_parent_used_several_threads():
    code = """
import lightgbm, numpy as np
from whydrift.reference.trees import Trees
from whydrift.base.cores import side_by_side
matrix = np.random.default_rng(0).random((2000, 2))
lightgbm.train({"num_threads": 2, "verbosity": -1}, lightgbm.Dataset(matrix, matrix[:, 0]), 2)
with side_by_side(lambda at: int(Trees.fit(matrix, matrix[:, at], [], 2).gains.argmax()), [0, 1], fork=True) as found:
    print(list(found))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120).stdout == b"[0, 1]\n"
