"""Nothing that few rows hold, and no password, gets out."""

import stat

import pytest

from tests.small_model import write_monitor
from whydrift.base.privacy import shape


@pytest.mark.parametrize(
    ("value", "expected"),
    [("ana.díaz7@example.com", "a.a9@a.a"), ("31/01/2024", "99/99/9999"), ("$1,200 😀", "$9,999 a"), ("東京", "a")],
)
def test_a_shape_keeps_the_form_alone(value, expected):
    assert shape(value) == shape(expected) == expected


def test_a_new_warehouse_is_its_owners_alone(whydrift, tmp_path):
    whydrift("run", write_monitor(tmp_path, source="absent.parquet"), status=1)
    assert stat.S_IMODE((tmp_path / "warehouse.db").stat().st_mode) == 0o600


@pytest.mark.parametrize("command", ["run", "check", "status", "init"])
def test_a_url_in_place_of_a_file_is_shown_without_its_password(whydrift, command):
    assert "hunter2" not in whydrift(command, "postgresql://me:hunter2@127.0.0.1:1/logs", status=1).output
