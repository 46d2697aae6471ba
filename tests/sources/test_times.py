from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pytest

from tests.sources.logs import january, read, store, values
from whydrift.base.days import DayRange
from whydrift.base.rows import NUMERIC, DataProblem
from whydrift.errors import WhydriftError
from whydrift.sources.times import Clock

NEW_YORK = "America/New_York"
SECONDS = 1706745600  # 2024-02-01 00:00 UTC, which is 19:00 the day before in New York


def counts(source, days, **keys):
    return {day: len(rows.table) for day, rows in read(source, {"x": NUMERIC}, days, **keys).items()}


@pytest.mark.parametrize(
    "stored",
    [
        "2024-01-31 19:00", "2024-01-31T19:00:00.000000000", " 2024-01-31T19:00:00 ", "2024-02-01T00:00:00Z",
        "2024-02-01 05:30:00+05:30", "2024-02-01T01:00:00+0100", "2024-02-01 00:00:00+00", "2024-02-01 00:00:00 UTC",
        "2024/01/31 19:00", "20240131T190000", "31.01.2024 19:00", "31/01/2024 19:00", "1/31/2024 7:00 PM",
        "1/31/24 19:00", "31 Jan 2024 19:00", "31-Jan-24 19:00", "January 31, 2024 19:00",
        "Thu, 01 Feb 2024 00:00:00 GMT", SECONDS, str(SECONDS), float(SECONDS), SECONDS * 10**3, SECONDS * 10**6,
        SECONDS * 10**9, 45322 + 19 / 24, datetime(2024, 1, 31, 19), pd.Timestamp("2024-02-01 09:00", tz="Asia/Tokyo"),
    ],
    ids=repr,
)  # fmt: skip
def test_spellings_of_one_time(stored):
    assert Clock("ts", NEW_YORK).read(pa.array([stored, None])).to_pylist() == [datetime(2024, 1, 31, 19), None]


@pytest.mark.parametrize("stored", [date(2024, 2, 1), "2024-02-01", 20240201, "20240201", "01.02.2024", "1 Feb 2024"])
def test_a_date_is_local_midnight(stored):
    assert Clock("ts", NEW_YORK).read(pa.array([stored])).to_pylist() == [datetime(2024, 2, 1)]


@pytest.mark.parametrize("stored", ["", "Total", "May", "12", "now", "2024-13-01", "2024-02-30", "31/31/2024", 0, -1.5])
def test_nothing_is_made_of_what_is_no_time(stored):
    assert Clock("ts", "UTC").read(pa.array([stored])).to_pylist() == [None]


def test_times_with_and_without_a_zone_may_mix():
    times = Clock("ts", NEW_YORK).read(pa.array(["2024-01-31 19:00", "2024-02-01T00:00Z", "?"]))
    assert times.to_pylist() == [datetime(2024, 1, 31, 19)] * 2 + [None]


@pytest.mark.parametrize(("day", "hours"), [(date(2024, 3, 10), 23), (date(2024, 11, 3), 25), (date(2024, 6, 1), 24)])
def test_days_run_from_local_midnight_to_local_midnight(stored, day, hours):
    times = pd.date_range(pd.Timestamp(day, tz="UTC") - pd.Timedelta(days=2), periods=120, freq="h")
    source = stored(pd.DataFrame({"ts": times, "x": 1.0}))
    if source.get("url", "").startswith("sqlite"):  # SQLite drops the zone
        source = stored(pd.DataFrame({"ts": times.astype(str), "x": 1.0}), "text")
    assert counts(source, DayRange(day, day), timezone=NEW_YORK) == {day: hours}
    assert (
        sum(counts(source, DayRange(times[0].date().replace(year=2023), times[-1].date()), timezone=NEW_YORK).values())
        == 120
    )


def test_an_ambiguous_date_needs_a_format(stored):
    source = stored(pd.DataFrame({"ts": ["01-09-2018", "02-09-2018"], "x": 1.0}))
    year = DayRange(date(2018, 1, 1), date(2018, 12, 31))
    with pytest.raises(WhydriftError, match="'01-09-2018'.*ambiguous.*timestamp_format"):
        counts(source, year)
    assert list(counts(source, year, timestamp_format="%d-%m-%Y")) == [date(2018, 9, 1), date(2018, 9, 2)]
    assert list(counts(source, year, timestamp_format="%m-%d-%Y")) == [date(2018, 1, 9), date(2018, 2, 9)]


def test_a_later_date_in_the_source_settles_the_order(tmp_path):
    store(pd.DataFrame({"ts": ["02/01/2024"], "x": 1.0}), "csv", tmp_path, name="a")
    store(pd.DataFrame({"ts": ["13/01/2024"], "x": 1.0}), "csv", tmp_path, name="b")
    assert counts(tmp_path, january(2)) == {date(2024, 1, 2): 1}


def test_undated_rows_are_counted_alike_whichever_days_are_read(stored):
    times = ["2024-01-02 10:00", "2024-01-20 10:00", "soon", None, "0000-00-00 00:00:00", "2024-01-25 99:00"]
    source = stored(pd.DataFrame({"ts": times, "x": 1.0}))
    for days in (january(2), january(9), january(1, 31)):
        problems = read(source, {"x": NUMERIC}, days)[None].problems
        assert problems == (DataProblem("ts", "unreadable", 4, "9999-99-99 99:99", out_of=6),)


@pytest.mark.parametrize("ticks", [1, 10**3, 10**9])
def test_time_since_1970(stored, ticks):
    source = stored(
        pd.DataFrame({"ts": [(SECONDS + step) * ticks for step in (-1, 0, 86_399, 86_400)] + [5], "x": 1.0})
    )
    assert counts(source, DayRange(date(2024, 2, 1), date(2024, 2, 1))) == {date(2024, 2, 1): 2, None: 0}


def test_a_column_with_no_time_in_it_is_a_mistake(stored):
    source = stored(pd.DataFrame({"ts": ["a", "b"], "x": 1.0}))
    with pytest.raises(WhydriftError, match="No time in `ts`.*'a'.*timestamp_format"):
        counts(source, january(1))
    with pytest.raises(WhydriftError, match="no column `when`"):
        counts(source, january(1), timestamp="when")


@pytest.mark.parametrize(
    ("form", "second_of_january"), [(None, None), ("%d/%m/%Y %H:%M", 1), ("%m/%d/%Y", 31), ("%Y%m%d", None)]
)
def test_a_date_among_the_features_may_be_spelt_as_a_time_may(tmp_path, form, second_of_january):
    spellings = ["1970-01-14", "1970/01/14", "14.01.1970", "14/01/1970", "1/14/1970", "14 Jan 1970", "Jan 14, 1970"]
    pd.DataFrame({"ts": "2024-01-01", "x": [*spellings, "02/01/1970", "soon", "2.5"]}).to_csv(tmp_path / "log.csv")
    (rows,) = read(tmp_path / "log.csv", {"x": NUMERIC}, january(1), timestamp_format=form).values()
    assert values(rows, "x") == [13] * len(spellings) + [second_of_january, None, 2.5]
    assert [problem.count for problem in rows.problems] == [1 if second_of_january else 2]
