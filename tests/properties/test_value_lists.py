"""A long VALUES list is converted by column, and a short one by cell. Both must give the same rows."""

import random

import pytest

import hivelet

SCALARS = [
    *("NULL", "7", "-300", "3000000000", "2.675", "1e-7", "2.5D", "TRUE"),
    *("''", "' 12'", "'1.9'", "'1e2'", "'abc  '", "'中文'", "'2024-2-30'", "'2024-01-01T10:00:05'"),
    *("DATE '9999-12-31'", "TIMESTAMP '2024-02-29 01:02:03.5'"),
    *("cast('8' AS INT)", "cast(NULL AS STRING)", "cast('2024-01-02' AS DATE)", "cast(1.005 AS FLOAT)"),
]
TYPES = ["TINYINT", "BIGINT", "FLOAT", "STRING", "CHAR(4)", "VARCHAR(2)", "BOOLEAN", "TIMESTAMP"]
CASES = {
    **dict.fromkeys(TYPES, SCALARS),
    "DECIMAL(6,2)": [value for value in SCALARS if "DATE" not in value],
    "INT": ["cast(cast(NULL AS INT) AS INT)"] * 6,
    "DATE": [value for value in SCALARS if "'" in value and "INT" not in value],
}


@pytest.mark.parametrize("type", CASES)
def test_a_long_list_gives_the_rows_of_its_parts(type):
    rows = [f"({number}, {value})" for number, value in enumerate(CASES[type])]
    random.Random(type).shuffle(rows)
    with hivelet.connect() as session:
        session.sql(f"CREATE TABLE whole (n INT, v {type}); CREATE TABLE parts LIKE whole")
        session.sql(f"INSERT INTO whole VALUES {', '.join(rows)}")
        for start in range(0, len(rows), 4):
            session.sql(f"INSERT INTO parts VALUES {', '.join(rows[start : start + 4])}")
        whole, parts = (session.sql(f"SELECT * FROM {name} ORDER BY n").to_text() for name in ("whole", "parts"))
    assert whole == parts
    assert whole.count("\n") == len(rows)
