import contextlib
import subprocess
import sys
from datetime import date

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from whydrift.errors import WhydriftError, redact
from whydrift.monitor import ColumnSettings, Monitor, Mute, Source, limits, load_monitor, monitor_files

FILE = """\
name: churn
task: binary
source:
  path: logs/*.parquet
timestamp: scored_at
prediction: score
target: churned
features:
  numeric: [income, hours]
  categorical: [zip]
reference: {start: 2024-01-01, end: 2024-01-31}
"""
KEYS = yaml.safe_load(FILE)


@pytest.fixture
def load(tmp_path):
    def load(text=None, encoding="utf-8", **changes):
        text = yaml.safe_dump(KEYS | changes) if text is None else text
        (path := tmp_path / "churn.yaml").write_bytes(text.encode(encoding))
        return load_monitor(path)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + FILE.replace("\n", "\r\n"),
        "---\n# the model\n" + FILE.replace("\n", "  # note\n"),
        FILE.replace("task: binary", "Task: Binary").replace("numeric", "NUMERIC"),
        FILE.replace("2024-01-01", "'2024/1/1'").replace("2024-01-31", "2024-01-31 00:00:00"),
        FILE.replace("[zip]", "zip"),
        FILE.replace("source:\n  path:", "source:"),
        FILE + "segments:\ncontext: ~\nModel-Version: null\ntimezone: utc\nthreshold: '.5'\n",
    ],
)
def test_files_as_people_type_them(load, text):
    assert load(text) == load(FILE)


def test_a_file_saved_as_utf_16(load):
    assert load(FILE, "utf-16") == load(FILE)


def test_names_stay_as_they_are_typed(load):
    text = FILE.replace("[zip]", "[no, on, 007, 1.10, 1e3, 2024-01-01, 12:30]") + "positive: yes\n"
    monitor = load(text + "columns: {no: {special: [-9999, 007, unknown]}}")
    assert monitor.features.categorical == ("no", "on", "007", "1.10", "1e3", "2024-01-01", "12:30")
    assert (monitor.positive, monitor.settings_for("no").special) == ("yes", (-9999, "007", "unknown"))


def test_anchors_and_merges(load):
    monitor = load(FILE + "columns:\n  income: &fine {bins: 20}\n  hours: {<<: *fine, special: -1}")
    assert monitor.settings_for("hours") == ColumnSettings(bins=20, special=(-1,))


@pytest.mark.parametrize("reference", ["train.csv", {"path": "train.csv"}, {"source": {"path": "train.csv"}}])
def test_a_reference_of_its_own_starts_at_the_monitor_file(load, tmp_path, reference):
    monitor = load(reference=reference)
    assert (monitor.reference.days, monitor.reference.source.path) == (None, "train.csv")
    assert monitor.reference.source.folder == monitor.source.folder == tmp_path
    assert str(tmp_path) not in monitor.model_dump_json()


def test_a_projection_needs_no_prediction(load):
    assert load(task="projection", prediction=None).prediction_columns == ()


def test_mutes(load):
    monitor = load(mute=["zip", {"start": date(2024, 2, 1), "end": date(2024, 2, 2)}])
    assert monitor.mute[0] == Mute(feature="zip")
    assert [monitor.mute[1].covers(date(2024, 2, day)) for day in (1, 2, 3)] == [True, True, False]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"timestamp": None}, "`timestamp`: this is required; add it"),
        ({"featuers": ["a"]}, "`featuers` is not a key here; did you mean `features`"),
        ({"source": {"paht": "a"}}, "`source`: `paht` is not a key here; did you mean `path`"),
        ({"source": {"path": "a", "url": "b"}}, "`source`: give exactly one of"),
        ({"source": {"url": "sqlite://"}}, "`source`: a database needs exactly one of table and query"),
        ({"source": {"path": "a", "encoding": "klingon"}}, "`source.encoding`.*cp1252"),
        ({"source": {"path": "a", "separator": "::"}}, "`source.separator`: write one character"),
        ({"source": {"spark_table": "a"}}, "`source.spark_table`.*engine: spark"),
        ({"source": {"connection": "a", "table": "b"}, "engine": "spark"}, "`source`: Spark reads"),
        ({"task": "survival"}, "`task`: it must be 'binary', 'multiclass'"),
        ({"task": "multiclass", "prediction": {"a": "p"}}, "`prediction`: give each class"),
        ({"task": "multiclass", "prediction": {"a": "p", "b": "p"}}, "`prediction`: give each class"),
        ({"prediction": {"a": "p", "b": "q"}}, "`prediction`: name one column"),
        ({"prediction": ["p", "q"]}, "`prediction`: write one name"),
        ({"prediction": None}, "`prediction`: this is required"),
        ({"target": "score"}, "`target`: this is the prediction's column"),
        ({"task": "regression", "positive": "a"}, "`positive`.*remove"),
        ({"threshold": 50}, "`threshold`: it must be greater than 0 and less than 1"),
        ({"timezone": "New York"}, "`timezone`.*did you mean `America/New_York`"),
        ({"timezone": "../../secret"}, "`timezone`.*is not a time zone"),
        ({"timestamp_format": "DD/MM/YYYY"}, "`timestamp_format`: write strptime codes"),
        ({"reference": {"start": "2024-02-01", "end": "2024-01-01"}}, "`reference`: end .* is before start"),
        ({"reference": {"start": "2024-01-01"}}, "`reference`: give both start and end"),
        ({"reference": {"start": "01/02/2024", "end": "2024-03-01"}}, "`reference.start`.*year-month-day"),
        ({"reference": {"start": "2024-01-01", "end": "2024-02-30"}}, "`reference.end`.*not a day"),
        ({"labels": {"source": "labels.csv"}}, "`labels`.*set both `id` and `target`"),
        ({"labels": {"wait_days": "a month"}}, "`labels.wait_days`: write a whole number"),
        ({"features": []}, "`features`: list at least one"),
        ({"features": {"numeric": ["a"], "categorical": ["a"]}}, "`features`: `a` is listed twice"),
        ({"features": ["a", ["b"]]}, r"`features\[2\]`: write one name"),
        ({"features": ["__day__"]}, "`__day__`.*rename"),
        ({"segments": [["a", "a"]]}, "`segments`: `a` is listed twice"),
        ({"columns": {"incom": {"bins": 5}}}, "`columns`.*did you mean `income`"),
        ({"columns": {"income": {"edges": [2, 1]}}}, "`columns.income.edges`: each number must be greater"),
        ({"columns": {"income": {"edges": ["nan"]}}}, r"`columns.income.edges\[1\]`.*finite"),
        ({"columns": {"zip": {"edges": [1]}}}, "`columns.zip.edges`.*categorical"),
        ({"bands": [0.3, 0.1]}, "`bands`: each number must be greater"),
        ({"mute": [{"feature": "hour"}]}, "`mute`.*did you mean `hours`"),
        ({"mute": [{"reason": "all"}]}, r"`mute\[1\]`: give a feature"),
        ({"bins": 1, "task": None}, "several mistakes.\n  `task`.*\n  `bins`"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(load, changes, message):
    with pytest.raises(WhydriftError, match=f"churn.yaml: .*{message}"):
        load(**changes)


@pytest.mark.parametrize("name", ["../up", "/etc/cron", "a/b", "a\\b", "..", ".hidden", "a..b", "", "a\n", "a" * 101])
def test_a_name_cannot_lead_outside_its_folder(load, name):
    with pytest.raises(WhydriftError, match="`name`: use up to 100 letters"):
        load(name=name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a monitor is keys and values"),
        ("- a", "a monitor is keys and values"),
        (FILE.replace("  path", "\tpath"), "line 4 .*not tabs"),
        (FILE.replace("logs/*", "{day}"), "line .*4 .*quotes"),
        (FILE + "task: regression", "`task` is given twice"),
        (FILE + "Task: regression", "`task` is given twice"),
        (FILE + "id: !!python/object/apply:os.getcwd []", "line 12 has a YAML tag"),
        (FILE + "---\n" + FILE, "single document"),
        (FILE + "x: postgresql://me:hunter2@host: [", "line 12 is not valid YAML"),
    ],
)
def test_broken_yaml(load, text, message):
    with pytest.raises(WhydriftError, match=message) as raised:
        load(text)
    assert "hunter2" not in str(raised.value)


def test_an_absent_or_undecodable_file(load, tmp_path):
    with pytest.raises(WhydriftError, match="Cannot read the monitor file"):
        load_monitor(tmp_path / "gone.yaml")
    with pytest.raises(WhydriftError, match="Save it as UTF-8"):
        load(FILE + "id: clé\n", "cp1252")


def test_a_folder_gives_its_yaml_files(tmp_path):
    for name in ("b.yml", "a.YAML", ".a.yaml", "notes.txt"):
        (tmp_path / name).touch()
    assert [file.name for file in monitor_files([tmp_path])] == ["a.YAML", "b.yml"]


def test_limits_hold_under_a_cap_on_memory_and_time(tmp_path, load):
    def names(count):
        return "[" + ",".join(f"c{at}" for at in range(count)) + "]"

    assert len(load(FILE.replace("[zip]", names(limits.FEATURES - 2))).feature_names) == limits.FEATURES
    laughs = "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at},' * 9}]\n" for at in range(12))
    files = [
        "a0: &a0 x\n" + laughs,
        "a: &a [*a]",
        f"a: &a {'x' * 500_000}\nb: [{'*a,' * 10_000}]",
        "a: " + "[" * 500_000,
        "a: " + "[" * 30 + "]" * 30,
        FILE + "#" * limits.FILE_BYTES,
        FILE.replace("[zip]", names(100_000)),
        FILE + f"segments: {names(limits.GROUPINGS + 1)}",
        FILE + f"segments: [{names(limits.GROUPING_COLUMNS + 1)}]",
        FILE.replace("2024-01-01", "1900-01-01"),
    ]
    for at, text in enumerate(files):
        (tmp_path / f"{at}.yml").write_text(text)
    code = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from whydrift.errors import WhydriftError
from whydrift.monitor import load_monitor
for at in range({len(files)}):
    try:
        load_monitor(f"{{at}}.yml")
    except WhydriftError as error:
        print(error)
assert not {{"numpy", "pandas", "pyarrow", "sqlalchemy"}} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [("limit" in line or "nesting" in line) and len(line) < 300 for line in result.stdout.splitlines()] == [
        True
    ] * len(files)


@pytest.mark.parametrize(
    "text",
    ["postgresql://me:hunter2@db/x", "mysql://me@corp:hun@ter2/@db", "PWD=hunter2;", "s3://b/k?access_key=hunter2&a=1"],
)
def test_secrets_are_hidden(text):
    assert "ter2" not in redact(f"Cannot reach {text} today") and redact(text) != "***"


_KEYS = st.sampled_from([*Monitor.model_fields, *Source.model_fields, *ColumnSettings.model_fields, *Mute.model_fields])
_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.dates() | st.text(max_size=8) | _KEYS
_VALUES = st.recursive(
    _SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3), max_leaves=4
)
_QUICK = settings(
    max_examples=200, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)


@given(st.sampled_from(list(Monitor.model_fields)), _VALUES)
@_QUICK
def test_no_value_ends_in_a_traceback(load, key, value):
    with contextlib.suppress(WhydriftError):
        load(**{key: value})


@given(st.integers(0, len(FILE)), st.integers(0, 9), st.text("{}[]:,&*!|>'\"%@`#?-<\\\n\t\0 a1é", max_size=5))
@_QUICK
def test_no_slip_of_the_keyboard_ends_in_a_traceback(load, start, length, typed):
    with contextlib.suppress(WhydriftError):
        load(FILE[:start] + typed + FILE[start + length :])
