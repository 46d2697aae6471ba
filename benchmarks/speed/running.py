"""Run one side of a comparison in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers import QUIET, WORKSPACE, peer_python

WHYDRIFT = Path(sys.executable).with_name("whydrift")
_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # as after an ordinary install, on both sides


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float | None = None  # at the peak, for a whole process

    def __str__(self) -> str:
        memory = f", {self.megabytes:,.0f} MB" if self.megabytes else ""
        return f"{self.seconds:.3g} s ({self.cpu_seconds:.3g} CPU{memory})"


def last_line(*command: object, **environment: str) -> str:
    done = subprocess.run(
        list(map(str, command)),
        cwd=WORKSPACE.parent,
        env=os.environ | QUIET | _BYTECODE | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")
    return done.stdout.strip().rpartition("\n")[2]


def process(*command: object, repeats: int = 1, **environment: str) -> Cost:
    """From its start to its exit: the least time and the most memory of the repeats.

    Counting the memory of worker processes slows them, so only the first of the repeats does it.
    """
    clock = Path(__file__).with_name("clock.py")
    runs = [
        json.loads(last_line(sys.executable, clock, *command, COUNT_WORKERS="" if repeat else "yes", **environment))
        for repeat in range(repeats)
    ]
    return Cost(*min(runs)[:2], max(megabytes for *_, megabytes in runs))


def ours(work: str, *arguments: object) -> list[object]:
    return [sys.executable, "-m", "benchmarks.speed.our_work", work, *arguments]


def theirs(peer: str, work: str, folder: Path) -> list[object]:
    return [peer_python(peer), "-m", "benchmarks.speed.their_work", peer, work, folder]


def timed_inside(command: list[object], **environment: str) -> Cost:
    """For a command that times its own work, without its imports and its loading of data."""
    return Cost(*json.loads(last_line(*command, **environment)))
