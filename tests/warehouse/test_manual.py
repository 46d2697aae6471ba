import re
from pathlib import Path

import pytest

from whydrift.warehouse.tables import metadata

MANUAL = (Path(__file__).parents[2] / "docs" / "tables.md").read_text()
IN_EVERY_TABLE = {"model", "day", "reason"}


@pytest.mark.parametrize("name", metadata.tables)
def test_every_column_is_in_the_manual(name):
    described = re.search(rf"^### {name}\n(.*?)^##", MANUAL, re.M | re.S)[1]
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", described)))) | IN_EVERY_TABLE
    columns = [column.name for column in metadata.tables[name].columns]
    assert [column for column in columns if not {column, column.removeprefix("reference_")} & named] == []
