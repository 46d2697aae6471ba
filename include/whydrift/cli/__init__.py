"""The `whydrift` command. Each command imports the numeric libraries itself, so that `--help` answers at once."""

import gc
import os

from whydrift.cli.app import app


def main() -> None:
    # Most objects here are those of imported libraries, and the collector would walk them all again and again.
    gc.set_threshold(100_000)
    # BLAS is held to one thread anyway, and the others would spin beside the imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="whydrift")
    finally:
        gc.freeze()  # and once more at exit
