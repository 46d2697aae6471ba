"""The `whydrift` command. Each command imports the numeric libraries itself, so that `--help` answers at once."""

from whydrift.cli.app import app


def main() -> None:
    app(prog_name="whydrift")
