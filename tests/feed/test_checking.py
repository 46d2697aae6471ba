"""Planted series of daily counts. Day 0 is a Monday, and the reference is the four weeks before it."""

import numpy as np
import pytest

from tests.operations.support import day
from whydrift.feed import FeedBaseline, Intake, check_feed
from whydrift.monitor import make_monitor

WEEK, OFFICE = [1000] * 5 + [400] * 2, [1000] * 5 + [0] * 2
UNDATED = FeedBaseline(1, is_of_log=False)
KEYS = {"name": "m", "task": "binary", "source": "-", "reference": "-", "timestamp": "at", "prediction": "score"}


def after(weeks, repeated=0.0, labelled=1.0):
    return FeedBaseline(labelled, repeated, day(-1), tuple(weeks * (28 // len(weeks))))


def checked(intakes, delays=None, **keys):
    days = {day(number): intake for number, intake in enumerate(intakes)}
    monitor = make_monitor(KEYS | {"features": ["x"], "target": "y"} | keys)
    return list(check_feed(monitor, days, {day(n): late for n, late in (delays or {}).items()}, day(0)).values())


def paging(checks):
    """The days on which a finding has lasted as long as it asks."""
    days, lasted = [], 0
    for number, check in enumerate(checks):
        lasted = lasted + 1 if check.findings else 0
        days += [number] if any(lasted >= (finding.days or 1) for finding in check.findings) else []
    return days


def of_rows(rows, baseline=None, undated=0):
    return checked(Intake(int(count), int(count), 0, undated, baseline or after(WEEK)) for count in rows)


@pytest.mark.parametrize("baseline", [after(WEEK), UNDATED])
def test_a_collapse_pages_from_its_second_day_and_never_becomes_usual(baseline):
    rows = np.array(WEEK * 20) * np.r_[[1] * 14, [0.07] * 119, [1] * 7]
    assert paging(of_rows(rows, baseline)) == list(range(15, 133))


def test_a_collapse_is_measured_from_where_growth_had_led():
    rows = np.array(WEEK * 30) * 1.015 ** np.arange(210) * np.r_[[1] * 203, [0.07] * 7]
    assert min(rows[203::7]) > WEEK[0] and paging(of_rows(rows))[0] <= 207


@pytest.mark.parametrize(
    "factors",
    [
        np.r_[[1] * 9, 0.02, [1] * 200],
        np.r_[[1] * 9, 0.2, 0.2, 0.08, [1] * 198],
        np.r_[[1] * 7, [0.4] * 12, [1] * 191],
        np.r_[[1] * 7, [6] * 28, [1] * 175],
        1.015 ** np.arange(210),
        0.99 ** np.arange(210),
    ],
    ids=["a holiday", "Christmas", "a quiet fortnight", "a campaign", "growth", "decline"],
)
def test_holidays_and_growth_do_not_page(factors):
    assert paging(of_rows(np.random.default_rng(0).poisson(np.array(WEEK * 30) * factors))) == []


@pytest.mark.parametrize("baseline", [after(OFFICE), UNDATED])
def test_rows_stay_due_through_a_long_silence_except_on_days_of_rest(baseline):
    assert [check.rows_due for check in of_rows(OFFICE + [0] * 70, baseline)] == [bool(rows) for rows in OFFICE * 11]


def test_a_weekly_batch_is_due_on_its_day_and_a_trickle_after_a_long_gap():
    batch = [5000] + [0] * 6
    assert [check.rows_due for check in of_rows(batch * 3, UNDATED)][8:] == [rows > 0 for rows in batch * 3][8:]
    assert [check.rows_due for check in of_rows([0] * 8, after([0, 0, 0, 2]))] == [False] * 6 + [True] * 2


def test_undated_rows_are_laid_to_the_day_that_lacks_them_and_to_no_later_holiday():
    checks = of_rows([1000, 200, 1000, 600, 1000], undated=800)
    assert [[finding.kind for finding in check.findings] for check in checks] == [[], ["unreadable_times"], [], [], []]
    assert paging(of_rows([1000, 600, 600, 1000], undated=9000)) == []


@pytest.mark.parametrize(
    ("usual", "keys", "days"), [(0, {"id": "id"}, [4, 5]), (None, {"id": "id"}, [4, 5]), (0.1, {}, [5]), (0.9, {}, [])]
)
def test_duplicates_page_where_they_are_not_the_rule(usual, keys, days):
    shares = [usual or 0] * 4 + [0.4, 1, usual or 0]
    assert paging(checked((Intake(1000, 1000, share, 0, after([1000], usual)) for share in shares), **keys)) == days


def labelled_until(last, days, share=1.0):
    return [Intake(1000, int(1000 * share) * (n <= last), 0, 0, after([1000], labelled=share)) for n in range(days)]


@pytest.mark.parametrize("share", [1, 0.02])
def test_labels_are_overdue_once_wait_days_have_passed(share):
    checks = checked(labelled_until(4, 20, share), id="key", labels={"source": "-", "wait_days": 10})
    assert paging(checks) == [16, 17, 18, 19]
    assert all(words in checks[16].findings[0].summary for words in ("2024-01-06", "wait_days", "join: key"))


def test_labels_are_overdue_sooner_where_nights_have_seen_them_come_quickly():
    assert paging(checked(labelled_until(9, 25), dict.fromkeys(range(10), 2)))[0] == 10 + 2 * 2 + 7 + 1


def test_labels_that_return_end_the_page_and_do_not_erase_it():
    delays = {number: 12 - number for number in range(2, 12)}
    assert paging(checked(labelled_until(99, 20), delays, labels={"wait_days": 5})) == [8, 9, 10, 11]
