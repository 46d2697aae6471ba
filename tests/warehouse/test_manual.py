import re
from pathlib import Path

import pytest

from whydrift.warehouse.tables import metadata, structure

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", metadata.tables)
def test_every_column_is_in_the_manual(name):
    manual = (DOCS / "tables.md").read_text()
    if hasattr(structure, name):
        assert f"`{name}`" in manual
        described = (DOCS / "structure.md").read_text()
    else:
        described = re.search(rf"^### {name}\n(.*?)^##", manual, re.M | re.S)[1]
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", described)))) | {"model", "day"}
    columns = [column.name for column in metadata.tables[name].columns]
    assert [column for column in columns if not {column, column.removeprefix("reference_")} & named] == []
