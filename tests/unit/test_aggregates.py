"""What the registry's examples leave out. Hive 3.1.3 gave the expected values."""

import random

import pytest

import hivelet
from hivelet.source.errors import SemanticError


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with hivelet.connect(warehouse=tmp_path_factory.mktemp("warehouse")) as session:
        session.sql("CREATE TABLE a (i INT, s STRING, d DECIMAL(5, 2))")
        session.sql(
            "INSERT INTO a VALUES (1, 'b', 1.25), (2, 'a', 2.5), (3, 'zz', NULL), (NULL, '1.5', 0.01), (17, 'b', 7.77)"
        )
        yield session


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT avg(d), sum(d) FROM a", "2.8825000000000000000000 11.53"),
        ("SELECT sum(d), avg(d) FROM a", "11.53 2.88250000000000000000000000"),
        ("SELECT avg(d) FROM a LATERAL VIEW explode(array(1)) t AS x", "2.882500"),
        ("SELECT avg(CAST(i AS DECIMAL(16, 1))), avg(CAST(i AS DECIMAL(38, 2))) FROM a", "5.75000 5.750000"),
        ("SELECT max(named_struct('a', i)), min(named_struct('a', i)) FROM a", '{"a":17} {"a":1}'),
        ("SELECT sum(s), avg(s), var_samp(s) FROM a", "1.5 0.3 0.45"),
        ("SELECT avg(s) OVER () FROM a LIMIT 1", "1.5"),
        ("SELECT regr_avgx(i, d), regr_avgy(i, d) FROM a", "3.840000 6.666666666666667"),
        (
            "SELECT corr(i, i), regr_slope(i, i), regr_r2(i, i), covar_samp(i, i) FROM a WHERE i = 1",
            "NULL NULL NULL NULL",
        ),
        ("SELECT avg(CAST(i AS DECIMAL(16, 1))), avg(CAST(i AS DECIMAL(38, 2))) FROM a", "5.75000 5.750000"),
        ("SELECT max(named_struct('a', i)), min(named_struct('a', i)) FROM a", '{"a":17} {"a":1}'),
        ("SELECT sum(s), avg(d), percentile(i, array(0.5)), collect_set(i) FROM a WHERE i > 99", "NULL NULL NULL []"),
        ("SELECT percentile_approx(i, 0.5), histogram_numeric(i, 2) FROM a WHERE i > 99", "NULL NULL"),
        ("SELECT histogram_numeric(i, 3) FROM a", '[{"x":1.0,"y":1.0},{"x":2.5,"y":2.0},{"x":17.0,"y":1.0}]'),
        ("SELECT percentile(i, '0.5'), max(NULL), collect_set(NULL) FROM a", "2.5 NULL []"),
        ("SELECT i, lag(i, 1, 2.5) OVER (ORDER BY i) FROM a ORDER BY i LIMIT 1", "NULL 2"),
    ],
)
def test_awkward_groups(session, query, expected):
    assert session.sql(query).to_text().split() == expected.split()


@pytest.mark.parametrize(
    "call",
    [
        "count(i, s)",
        "sum(NULL)",
        "avg(i > 1)",
        "max(map(i, s))",
        "corr(i, s)",
        "percentile(d, 0.5)",
        "percentile_approx(d, d)",
        "percentile_approx(d, 1.0)",
        "rank(i) OVER (ORDER BY s)",
        "lag(i, -1) OVER (ORDER BY s)",
        "lead(i, i) OVER (ORDER BY s)",
    ],
)
def test_hive_would_not_compile(session, call):
    with pytest.raises(SemanticError):
        session.sql(f"SELECT {call} FROM a")


def test_a_long_set_keeps_the_order_of_first_occurrence(session):
    words = [str(number) for number in random.Random(1).choices(range(300), k=1000)]
    query = f"SELECT concat_ws(',', collect_set(x)) FROM (SELECT explode(split('{','.join(words)}', ',')) x) t"
    assert session.sql(query).to_text().strip() == ",".join(dict.fromkeys(words))


def test_a_query_may_have_hundreds_of_distinct_counts(session):
    session.sql("CREATE TABLE visits (shop INT, day INT, visitor STRING)")
    session.sql("INSERT INTO visits VALUES (1, 0, 'a'), (1, 100, 'a'), (1, 150, 'b')")
    counts = ", ".join(f"count(DISTINCT if(day <= {day}, visitor, NULL))" for day in range(200))
    assert session.sql(f"SELECT {counts} FROM visits GROUP BY shop").fetchall() == [(1,) * 150 + (2,) * 50]
