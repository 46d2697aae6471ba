"""A segment's SQL selects the rows that the segment holds, by the word of a real database."""

import json

import pytest
from sqlalchemy import Column, Float, Integer, MetaData, Table, Text

from whydrift.report.where import where_clause
from whydrift.warehouse import open_warehouse

ODD, VALUE = 'a "b"; --', "it's 100% :x"
ROWS = [(1, 0.5, VALUE), (2, 2.5, "y"), (3, None, None), (4, -1e-7, "z")]
CASES = [
    ([("order", "<=", 0.5)], [1, 4]),
    ([("order", ">", -1e-8)], [1, 2]),
    ([(ODD, "in", [VALUE])], [1]),
    ([(ODD, "in", [VALUE, "z"])], [1, 4]),
    ([(ODD, "not in", ["y"])], [1, 3, 4]),
    ([(ODD, "not in", ["y", "z"]), ("order", "is not null", None)], [1]),
    ([("order", "is null", None)], [3]),
]


@pytest.mark.usefixtures("warehouse_url")
def test_the_clause_selects_the_segment():
    log = Table("log", MetaData(), Column("id", Integer), Column("order", Float), Column(ODD, Text))
    with open_warehouse().engine.begin() as connection:
        log.create(connection)
        connection.execute(log.insert().values(ROWS))
        for conditions, ids in CASES:
            clause = where_clause(
                json.dumps([dict(zip(("column", "op", "value"), c, strict=True)) for c in conditions])
            )
            cursor = connection.connection.cursor()
            cursor.execute(f"SELECT id FROM log {clause} ORDER BY id")
            assert [row[0] for row in cursor.fetchall()] == ids, clause


def test_a_topic_is_no_column_of_the_log():
    assert where_clause('[{"column": "review", "op": "in", "value": ["about x"], "derived_from": "review"}]') is None
