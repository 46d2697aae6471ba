"""The `whydrift` command. Each command imports the numeric libraries itself, so that `--help` answers at once."""

import gc
import os
import sys

from whydrift.base.starting import tune_process
from whydrift.base.time_limits import is_anything_hanging
from whydrift.cli.app import app


def main() -> None:
    tune_process()
    try:
        app(prog_name="whydrift")
    except SystemExit as ending:
        if is_anything_hanging():  # Python would wait for its threads
            sys.stdout.flush()
            os._exit(ending.code if isinstance(ending.code, int) else 1)
        raise
    finally:
        gc.freeze()  # or the collector would walk every object at exit
