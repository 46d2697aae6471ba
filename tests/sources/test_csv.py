import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.sources.logs import drain, january, monitor_of, read, values
from whydrift.base.rows import CATEGORICAL, NUMERIC, STAMP
from whydrift.errors import WhydriftError
from whydrift.monitor import Source
from whydrift.sources import csv, open_log, read_table

COLUMNS = {"net pay": NUMERIC, "city": CATEGORICAL}
HEADER = "ts,net pay,city\n"
ROWS = "2024-01-13 10:00,1234.5,Zürich\n2024-01-13 11:00,,\n2024-01-13 12:00,-0.25,New York\n"
CLEAN = HEADER + ROWS
SEMICOLONS = CLEAN.replace(",", ";")
SAVED = {
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u00a0234"),
    "quoted decimal commas": CLEAN.replace("1234.5", '"1234,5"').replace("-0.25", '"-0,25"'),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Scores for January\n\n" + CLEAN,
    "padded title": "Scores,,\r\n,,\r\n" + CLEAN,
    "title in two cells": "Exported,2024-01-14,\n" + CLEAN,
    "comments": "# Exported: today\n# Source: scores, nightly\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "empty rows": HEADER + "\n,,\n  \n" + ROWS + ",,\n,,\n\n",
    "header case": "TS,Net_Pay ,CITY\n" + ROWS,
    "padding": CLEAN.replace(",", ", ").replace("New York", '"New York" '),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators but in the header": HEADER + ROWS.replace("\n", ",\n"),
    "index column": "," + HEADER + "".join(f"{at},{line}\n" for at, line in enumerate(ROWS.splitlines())),
    "nulls from R": CLEAN.replace(",,", ",NA,NA"),
    "nulls from SQL": CLEAN.replace(",,", ",NULL,\\N"),
    "american dates": CLEAN.replace("2024-01-13", "1/13/2024"),
}


def read_text(tmp_path, text, saved_as="utf-8", **options):
    (path := tmp_path / "log.csv").write_bytes(text.encode(saved_as))
    days = read({"path": str(path), **options}, COLUMNS, january(13))
    return [
        (values(rows, "net pay"), values(rows, "city"), values(rows, STAMP), rows.problems) for rows in days.values()
    ]


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(tmp_path, text):
    clean = read_text(tmp_path, CLEAN)
    assert clean[0][:2] == ([1234.5, None, -0.25], ["Zürich", None, "New York"])
    assert read_text(tmp_path, text) == clean


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_in_the_source(tmp_path, encoding):
    with pytest.raises(WhydriftError, match="not utf-8 text.*encoding"):
        read_text(tmp_path, CLEAN, encoding)
    assert read_text(tmp_path, CLEAN, encoding, encoding=encoding) == read_text(tmp_path, CLEAN)


def test_an_ambiguous_mark_is_named_in_the_source(tmp_path):
    text = "ts;net pay;city\n2024-01-13;1,234;Bern\n"
    with pytest.raises(WhydriftError, match="1,234.*ambiguous.*decimal"):
        read_text(tmp_path, text)
    assert [read_text(tmp_path, text, decimal=mark)[0][0] for mark in ",."] == [[1.234], [1234]]


def test_na_is_a_category_unless_the_file_or_the_source_makes_it_null(tmp_path):
    text = CLEAN.replace("Zürich", "NA")
    assert read_text(tmp_path, text)[0][1] == ["NA", None, "New York"]
    assert read_text(tmp_path, text, nulls=["NA"])[0][1] == [None, None, "New York"]
    assert read_text(tmp_path, CLEAN.replace(",,", ",NA,NA").replace("Zürich", '"NA"'))[0][1] == [
        "NA",
        None,
        "New York",
    ]


def test_the_source_can_place_the_header(tmp_path):
    assert read_text(tmp_path, "city,of,Bern\n" + CLEAN, skip_rows=1) == read_text(tmp_path, CLEAN)


@pytest.mark.parametrize("text", ["", "\n\n", HEADER, HEADER.strip(), HEADER + ",,\n"])
def test_a_file_with_no_rows(tmp_path, text):
    assert read_text(tmp_path, text) == []


def test_a_row_that_lacks_only_the_wanted_values_is_kept(tmp_path):
    (tmp_path / "log.csv").write_text("a,x\n1,\n2,5\n")
    assert values(read(tmp_path, {"x": NUMERIC})[None], "x") == [None, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN[:-14], "Row 4 of log.csv has 2 cells.*truncated"),
        (CLEAN.replace("New York", "York, UK"), "Row 4 of log.csv has 4 cells.*quotes"),
        (CLEAN.replace("Zürich", '"Zürich'), "quote that is never closed"),
        (CLEAN.replace("ts,", "ts,city,").replace(":00,", ":00,a,"), "Several columns could be 'city'"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, text, message):
    with pytest.raises(WhydriftError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_files_whole_and_truncated(tmp_path, suffix):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(2000)})
    frame.to_csv(path := tmp_path / f"log.csv.{suffix}", index=False)
    assert values(read(path, {"x": NUMERIC})[None], "x") == frame["x"].tolist()
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(WhydriftError, match="truncated"):
        read(path, {"x": NUMERIC})


def test_a_process_that_stops_reading_early_still_exits(tmp_path):
    (tmp_path / "log.csv").write_text(HEADER + ROWS * 300_000, "cp1252")
    code = (
        "from whydrift.monitor import Source; from whydrift.sources import read_table; "
        "read_table(Source(path='log.csv', encoding='cp1252'), 1)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, timeout=60)


CELLS = ['55" TV', '{"a":"b","c":["d\\"e"]}', "C:\\dir\\", "two\nlines, and\\", 'ends in "', "plain"]


def spark_cell(cell):
    quoted = '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return quoted if set(cell) & set('",\n') else cell


@pytest.mark.parametrize("block", [7, 2**20])
@pytest.mark.parametrize("write", [spark_cell, lambda cell: '"' + cell.replace('"', '""') + '"'])
def test_quotes_are_escaped_either_way_and_a_row_may_span_blocks(tmp_path, monkeypatch, write, block):
    monkeypatch.setattr(csv, "_BLOCK_BYTES", block)
    monkeypatch.setattr(csv, "_HEAD_BYTES", max(block, 20))
    (tmp_path / "log.csv").write_text("x,y\n1,a\n2,b\n" + "".join(f"3,{write(cell)}\n" for cell in CELLS))
    assert values(read(tmp_path, {"y": CATEGORICAL})[None], "y") == ["a", "b", *CELLS]


def test_the_source_can_name_the_escape(tmp_path):
    (tmp_path / "log.csv").write_text('x,y\n1,"a,\\\\b"\n')
    found = [read_table(Source(path=str(tmp_path), escape=escape))["y"][0].as_py() for escape in (None, "\\")]
    assert found == ["a,\\\\b", "a,\\b"]


def test_a_cell_of_megabytes_is_read_up_to_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(csv, "_BLOCK_BYTES", 2**20)
    cell = "word,\n" * 900_000
    (tmp_path / "log.csv").write_text(f'x,y\n1,"{cell}"\n2,b\n')
    assert read_table(Source(path=str(tmp_path))).to_pydict() == {"x": ["1", "2"], "y": [cell, "b"]}
    monkeypatch.setattr(csv, "LONGEST_ROW", 2**21)
    with pytest.raises(WhydriftError, match="a row of over 2 MiB"):
        read_table(Source(path=str(tmp_path)))


@pytest.mark.parametrize(
    ("name", "encoding"), [("log.csv", "utf-8-sig"), ("log.csv", "utf-16"), ("log.csv.gz", "utf-8")]
)
def test_a_later_read_parses_only_the_blocks_of_its_days(tmp_path, monkeypatch, name, encoding):
    monkeypatch.setattr(csv, "_BLOCK_BYTES", 500)
    monkeypatch.setattr(csv, "_HEAD_BYTES", 100)
    frame = pd.DataFrame({"ts": pd.date_range("2024-01-01", periods=480, freq="h"), "x": range(480), "y": 'é "a"\nb'})
    frame.loc[400, "ts"] = None

    def read_day(day):
        feed = open_log(
            monitor_of({"path": str(path), "encoding": encoding}), {"x": NUMERIC, "y": CATEGORICAL}, january(day)
        )
        return sum(len(batch.table) for batch in feed.reader.read(feed.decode.request)), drain(feed)

    path = tmp_path / name
    for first in (0, 1000):  # the second time, the file has changed
        frame["x"] = range(first, first + 480)
        frame.to_csv(path, index=False, encoding=encoding, doublequote=False, escapechar="\\")
        assert read_day(1)[0] == 480
        parsed, days = read_day(10)
        assert parsed < 100 and days[None].problems[0].count == 1
        assert values(days[date(2024, 1, 10)], "x") == list(range(first + 216, first + 240))
        assert set(values(days[date(2024, 1, 10)], "y")) == {'é "a"\nb'}
