"""The steps of a night, each handing its result to the next task. Only a running task imports this: it is heavy."""

import logging
from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np

from whydrift.airflow.names import STAGES_BY_TASK
from whydrift.airflow.timing import deadline
from whydrift.airflow.working_data import WorkingData
from whydrift.analyses.analysis import Day
from whydrift.base.days import DayRange
from whydrift.base.findings import Results
from whydrift.base.links import day_link
from whydrift.monitor import Monitor
from whydrift.notifications.news import queue_news
from whydrift.notifications.outbox import is_waiting
from whydrift.pipeline.night import Night
from whydrift.pipeline.provenance import fit_of
from whydrift.report.text.days import day_as_text
from whydrift.retraining.requesting import request_retraining
from whydrift.sources import has_rows
from whydrift.warehouse import open_warehouse
from whydrift.warehouse.history import read_verdicts

logger = logging.getLogger(__name__)


class Steps:
    def __init__(self, monitor: Monitor, day: date, run: str, replacing: bool) -> None:
        self.monitor, self.day, self.warehouse = monitor, day, open_warehouse()
        self.night = Night(monitor, self.warehouse, day, replacing)
        self.working = WorkingData(self.warehouse, monitor.name, run)

    def _key(self, part: str) -> str:
        # With the version and the fit, so that an edit or a rebaseline during the run cannot mix two references.
        reference = self.night.reference
        return f"{self.day}/{reference.version}/{fit_of(reference)}/{part}"

    def pull(self) -> bool:
        """False while the day has no rows yet. After the deadline it goes on, and the verdict is `no_data`."""
        if datetime.now(UTC) < (until := deadline(self.monitor, self.day)) and not has_rows(self.monitor, self.day):
            logger.info("Looking for rows of %s, until %s.", self.day, until)
            return False
        self.working.clear()
        pulled = self.night.pull()
        self.working.put(self._key("scan"), pulled)
        logger.info(
            "Pulled %s rows of %s, of which %s have labels.",
            pulled.scan.row_count,
            self.day,
            pulled.scan.labelled_count,
        )
        return True

    def analyse(self, task: str) -> None:
        results = self.night.analyse(self.working.get(self._key("scan"), Day), *STAGES_BY_TASK[task])
        self.working.put(self._key(task), _storable(results))
        for finding in results.findings:
            logger.info("Found: %s", finding.summary)

    def publish(self, nightly: bool) -> list[date]:
        """Returns the earlier days that were judged again."""
        pulled = self.working.get(self._key("scan"), Day)
        results = Results.join(self.working.get(self._key(task), Results) for task in STAGES_BY_TASK)
        revisited = self.night.publish(pulled, results, nightly)
        with self.warehouse.reading() as connection:
            for day in [*revisited, self.day]:
                (verdict,) = read_verdicts(connection, self.monitor.name, DayRange(day, day))
                logger.info("Verdict for %s:\n%s", day, day_as_text(connection, verdict))
                if link := day_link(self.monitor.name, day):
                    logger.info("The page of %s: %s", day, link)
        self.working.clear()
        return revisited

    def follow_up(self, revisited: list[date]) -> tuple[bool, list[str]]:
        """Whether a request waits to be announced, and the names under which messages wait to be delivered."""
        request = request_retraining(self.monitor, self.warehouse, self.day)
        names = queue_news(self.monitor, self.warehouse, revisited)
        return bool(request), names if is_waiting(self.warehouse, names, self.monitor.notify) else []


def _storable(results: Results) -> Results:
    """With NumPy's scalars as Python's."""
    tables = {
        name: [
            {key: value.item() if isinstance(value, np.generic) else value for key, value in row.items()}
            for row in rows
        ]
        for name, rows in results.tables.items()
    }
    return replace(results, tables=tables)
