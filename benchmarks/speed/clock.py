"""Timing. It needs only the standard library, since the peers' environments run it too.

`python clock.py COMMAND...` times a whole process. A child's peak memory starts from its parent's, so this small
process stands between the benchmark and what it measures.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable


def report_best(work: Callable[[], object], repeats: int) -> None:
    """Print the wall and CPU seconds of the fastest run, as the last line of the output."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    print(json.dumps(min(runs)))


if __name__ == "__main__":
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(json.dumps([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes]))
