"""The `whydrift` command. Each command imports the numeric libraries itself, so that `--help` answers at once."""

import gc

from whydrift.cli.app import app


def main() -> None:
    # Most objects here are those of imported libraries, and the collector would walk them all again and again.
    gc.set_threshold(100_000)
    try:
        app(prog_name="whydrift")
    finally:
        gc.freeze()  # and once more at exit
