"""The `whydrift` command. Each command imports the numeric libraries itself, so that `--help` answers at once."""

import gc
import os
import sys

from whydrift.base.memory import share_one_heap
from whydrift.base.time_limits import is_anything_hanging
from whydrift.cli.app import app


def main() -> None:
    # Most objects here are those of imported libraries, and the collector would walk them all again and again.
    gc.set_threshold(100_000)
    # BLAS is held to one thread anyway, and the others would spin beside the imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_one_heap()
    try:
        app(prog_name="whydrift")
    except SystemExit as ending:
        if is_anything_hanging():  # Python would wait for its threads
            sys.stdout.flush()
            os._exit(ending.code if isinstance(ending.code, int) else 1)
        raise
    finally:
        gc.freeze()  # and once more at exit
