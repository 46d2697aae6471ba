"""What a report holds, read from each kind of warehouse."""

import json

from tests.report.planted import BAD_DAYS, LAST_DAY, embedded, plant
from whydrift.base.days import ONE_DAY
from whydrift.report.pages import warehouse_report
from whydrift.warehouse import open_warehouse


def test_marks_fall_on_their_days(warehouse_url):
    plant(warehouse := open_warehouse(warehouse_url), days=25, features=3, regions=1)
    html = warehouse_report(warehouse, ["churn"], LAST_DAY)
    data = embedded(html)
    assert data["events"] == [
        {"day": "2024-06-10", "label": "model v2"},
        {"day": "2024-06-20", "label": "new reference"},
    ]
    assert [(each["first"], each["last"]) for each in data["incidents"]] == [("2024-06-27", "2024-06-30")]
    assert data["features"][-1]["lines"]["band"] == ["stable"] * 17 + [None] + ["stable"] * 3 + ["major"] * 4
    assert "one row" not in html + json.dumps(data)


def test_an_earlier_day_knows_nothing_of_later_ones(warehouse):
    plant(warehouse, days=12, features=3, regions=1)
    html = warehouse_report(warehouse, ["churn"], LAST_DAY - BAD_DAYS * ONE_DAY)
    assert embedded(html)["days"][-1] == "2024-06-26"
    assert "Fix the data" not in html + json.dumps(embedded(html))


def test_fifty_features_for_ninety_days_fit_in_three_megabytes_however_many_segments(warehouse):
    plant(warehouse, days=90, features=50, regions=40, detailed=90)
    html = warehouse_report(warehouse, ["churn"], LAST_DAY)
    assert len(html.encode()) < 3_000_000
    assert {len(feature["details"]) for feature in embedded(html)["features"]} == {89}  # one day never ran
    assert "This page holds 100 of 122 segments" in html
    kept = [dict(segment["conditions"]) for segment in embedded(html)["segments"]]
    assert all(each in kept for each in ({"region": "r1", "plan": "free"}, {"region": "r1"}, {"plan": "free"}))
