"""A small model whose truth is known, hand-made findings, and a receiver of notifications."""

import json
import threading
from contextlib import contextmanager
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import sqlalchemy as sa
import yaml

from whydrift.base.findings import Finding, Results, Suspect
from whydrift.monitor import load_monitor
from whydrift.pipeline import stages
from whydrift.pipeline.references import References
from whydrift.warehouse import open_warehouse

FIRST = date(2024, 1, 1)
NORTH = [{"column": "region", "op": "in", "value": ["north"]}]
FINDINGS = {
    ".": None,
    "c": Finding("concept", "concept", "now", "The north changed.", (Suspect("region", "outcomes flipped"),)),
    "d": Finding("broken", "data", "now", "x is broken.", (Suspect("x", "x is null"),)),
    "u": Finding("unexplained", "unexplained", "now", "The model is worse."),
}


def day(number):
    return FIRST + timedelta(number)


def scored_log(days, changed_from=None, rows=400, first=FIRST):
    """A calibrated model. From day `changed_from` on, outcomes in the north are the opposite of what it expects."""
    random, count = np.random.default_rng(0), days * rows
    number = np.arange(count) // rows
    x, z = random.normal(size=(2, count))
    region = random.choice(["north", "south", "east", "west"], count)
    score = 1 / (1 + np.exp(-2 * x - z))
    flipped = (region == "north") & (number >= (days if changed_from is None else changed_from))
    label = (random.random(count) < np.where(flipped, 1 - score, score)).astype(float)
    at = pd.Timestamp(first) + pd.to_timedelta(number, "D") + pd.to_timedelta(random.integers(0, 86400, count), "s")
    return pd.DataFrame({"at": at, "x": x, "z": z, "region": region, "score": score, "label": label})


def write_monitor(folder, log=None, name="churn", **keys):
    """The reference is days 0 to 13."""
    folder.mkdir(parents=True, exist_ok=True)
    if log is not None:
        log.to_parquet(folder / f"{name}.parquet")
    defaults = {
        "name": name,
        "task": "binary",
        "source": f"{name}.parquet",
        "timestamp": "at",
        "prediction": "score",
        "target": "label",
        "features": ["x", "z", "region"],
        "reference": {"start": day(0), "end": day(13)},
    }
    (file := folder / f"{name}.yaml").write_text(yaml.safe_dump(defaults | keys))
    return file


class Story:
    """Real days, published with hand-made findings: a letter of FINDINGS for each."""

    def __init__(self, folder, log=None, **keys):
        self.file = write_monitor(folder, scored_log(60) if log is None else log, **keys)
        self.monitor, self.warehouse = load_monitor(self.file), open_warehouse()

    def publish(self, first, letters):
        references = References(self.monitor, self.warehouse)
        reference = references.reference_on(day(first))
        pulled = stages.pull(reference, [day(first + offset) for offset in range(len(letters))])
        segment = {"rank": 1, "conditions": json.dumps(NORTH), "description": "region is north"}
        results = [
            Results({"suspect_segments": [segment]} if letter == "c" else {}, list(filter(None, [FINDINGS[letter]])))
            for letter in letters
        ]
        stages.publish(references, reference, zip(pulled, results, strict=True))


def query(url, text):
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        return [tuple(row) for row in connection.execute(sa.text(text))]


@contextmanager
def receiving():
    """A webhook on loopback. Set its `status` to make it refuse all, or `refused` for those that hold a text."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = 400 if server.refused and server.refused in message["message"] else server.status
            if status == 200:
                server.messages.append(message)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.refused, server.messages = 200, None, []
        server.url = f"json://127.0.0.1:{server.server_port}/s3cr3t-path"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def headlines(receiver):
    return [message["message"].splitlines()[0] for message in receiver.messages]
