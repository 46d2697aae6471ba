"""Timing. It needs only the standard library, since the peers' environments run it too.

`python clock.py COMMAND...` times a whole process. A child's peak memory starts from its parent's, so this small
process stands between the benchmark and what it measures.
"""

import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread


def _cpu_seconds() -> float:
    """Of this process, and of its workers that have ended."""
    workers = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + workers.ru_utime + workers.ru_stime


def report_best(work: Callable[[], object], repeats: int) -> None:
    """Print the wall and CPU seconds of the fastest run, as the last line of the output."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), _cpu_seconds()
        work()
        runs.append((time.perf_counter() - wall, _cpu_seconds() - cpu))
    print(json.dumps(min(runs)))


def _watch_family(parent: int, totals: list[int]) -> None:
    """On Linux, the bytes that a process and its workers hold between them. A shared page counts once."""
    while True:
        time.sleep(0.25)
        with suppress(OSError):  # one of them has ended
            if workers := Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
                maps = "".join(Path(f"/proc/{each}/smaps_rollup").read_text() for each in (parent, *workers))
                totals.append(1024 * sum(map(int, re.findall(r"^Pss: +(\d+)", maps, re.MULTILINE))))


if __name__ == "__main__":
    start, child, totals = time.perf_counter(), subprocess.Popen(sys.argv[1:]), []
    if os.environ.get("COUNT_WORKERS"):
        Thread(target=_watch_family, args=(child.pid, totals), daemon=True).start()
    if child.wait():
        sys.exit(child.returncode)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = max([usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), *totals])
    print(json.dumps([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e6]))
