import re
from pathlib import Path

from whydrift.monitor import ColumnSettings, Monitor, Mute, Source, load_monitor
from whydrift.monitor.schema import Features, LabelSettings, ReferenceSettings

MANUAL = (Path(__file__).parents[2] / "docs" / "monitor-file.md").read_text()


def test_every_key_is_in_the_manual():
    sections = (Monitor, Source, Features, ReferenceSettings, LabelSettings, ColumnSettings, Mute)
    assert [key for section in sections for key in section.model_fields if f"`{key}`" not in MANUAL] == []


def test_its_example_is_a_valid_monitor(tmp_path):
    (file := tmp_path / "churn.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1])
    assert load_monitor(file).name == "churn"
