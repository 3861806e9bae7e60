"""One BLAS thread per process: the matrices are small, and idle BLAS threads spin."""

import os


def cap_threads() -> None:
    """Cap the numeric libraries, unless the user chose. Call it before importing numpy."""
    threads = os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", threads)
