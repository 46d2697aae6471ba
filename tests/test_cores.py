import scipy.linalg  # noqa: F401  (loads both NumPy's BLAS and SciPy's)
from threadpoolctl import threadpool_info, threadpool_limits

from whydrift.cores import serial_algebra


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_has_one_thread_until_the_last_user_leaves():
    with threadpool_limits(2, "blas"):
        with serial_algebra:
            with serial_algebra:
                assert blas_threads() == {1}
            assert blas_threads() == {1}
        assert blas_threads() == {2}
