from datetime import date, datetime

import pytest

from tests.operations.support import write_monitor
from whydrift.airflow.timing import day_of_run, deadline
from whydrift.monitor import load_monitor


@pytest.mark.parametrize(
    ("zone", "asked", "logical", "run_after", "expected"),
    [
        ("Asia/Tokyo", None, "2024-03-08T19:00Z", "2024-03-09T19:00Z", 9),  # scheduled at 04:00
        ("America/New_York", None, "2024-03-09T09:00Z", "2024-03-10T08:00Z", 9),  # as the clocks change
        ("America/New_York", None, "2024-03-10T08:00Z", "2024-03-11T08:00Z", 10),
        ("America/New_York", None, None, "2024-03-10T02:00Z", 8),  # by hand, late on the 9th
        ("UTC", None, "2024-03-10T12:00Z", "2024-03-10T12:00Z", 9),  # by hand, with the form's logical date
        ("UTC", None, "2024-03-02T04:00Z", "2024-06-01T12:00Z", 2),  # a backfill
        ("UTC", "2024-03-01", "2024-03-10T12:00Z", "2024-03-10T12:00Z", 1),
    ],
)
def test_the_day_of_a_run(zone, asked, logical, run_after, expected):
    times = logical and datetime.fromisoformat(logical), datetime.fromisoformat(run_after)
    assert day_of_run(zone, asked, *times) == date(2024, 3, expected)


def test_the_deadline_is_six_hours_after_the_scheduled_run(tmp_path):
    monitor = load_monitor(write_monitor(tmp_path, timezone="Asia/Tokyo"))
    assert deadline(monitor, date(2024, 3, 9)) == datetime.fromisoformat("2024-03-10T10:00+09:00")
