import datetime
import threading
from decimal import Decimal

import pandas
import pytest

import hivelet
from hivelet import dbapi


def test_a_result_outlives_later_statements_and_its_session():
    with hivelet.connect(variables={"n": 1}) as session:
        result = session.sql("CREATE TABLE t AS SELECT ${n} AS a, 1.50 AS d, map('k', array(1)) AS m; SELECT * FROM t")
        session.sql("DROP TABLE t")
    assert result.fetchall() == [(1, Decimal("1.5"), {"k": [1]})]
    assert result.to_text() == '1\t1.5\t{"k":[1]}\n'
    assert result.columns == result.to_arrow().column_names == list(result.to_pandas()) == ["a", "d", "m"]
    with pytest.raises(hivelet.Error, match="closed"):
        session.sql("SELECT 1")


def test_a_notebook_shows_text_as_text(session):
    page = session.sql("SELECT '<script>' AS `<b>`")._repr_html_()
    assert "<th>&lt;b&gt;</th>" in page
    assert "<td>&lt;script&gt;</td>" in page


def test_cancel_from_another_thread_leaves_the_session_usable(session):
    session.sql("CREATE TABLE n AS SELECT i FROM (SELECT posexplode(split(space(19999), ' ')) AS (i, s)) t")
    timer = threading.Timer(0.5, session.cancel)
    timer.start()
    with pytest.raises(hivelet.Error, match="cancelled"):
        session.sql("SELECT count(*) FROM n a, n b, n c WHERE a.i + b.i + c.i = 7")
    assert session.sql("SELECT 1").fetchall() == [(1,)]


def test_a_java_udf_needs_a_stand_in_and_says_how_to_add_one(session):
    session.sql("ADD JAR udfs.jar; CREATE TEMPORARY FUNCTION shout AS 'com.example.Shout'")
    with pytest.raises(hivelet.UnsupportedError, match=r'register_function\("com.example.Shout"'):
        session.sql("SELECT shout('a')")
    session.register_function("com.example.Shout", lambda text: text and text.upper(), returns="string")
    assert session.sql("SELECT shout('a'), shout(CAST(NULL AS STRING))").fetchall() == [("A", None)]


def test_stand_ins_of_each_kind(session):
    session.register_macro("twice", "(n int) n * 2")
    session.register_function("answer", lambda: 42, returns="int")
    session.register_function(
        "upto", lambda n: ((i, str(i)) for i in range(n)), returns="struct<i:int,s:string>", kind="table"
    )
    session.register_function("spread", lambda values: max(values) - min(values), returns="int", kind="aggregate")
    query = "SELECT spread(twice(i)), max(s), answer() FROM (SELECT 4 AS n) t LATERAL VIEW upto(n) u AS i, s"
    assert session.sql(query).fetchall() == [(6, "3", 42)]


def test_a_failing_stand_in_names_itself_and_its_input(session):
    session.register_function("inverse", lambda n: 1 / n, returns="double")
    with pytest.raises(hivelet.Error, match=r"inverse failed on \(0,\): ZeroDivisionError"):
        session.sql("SELECT inverse(0)")


@pytest.mark.parametrize(
    "value",
    [None, True, -(2**31), 2**63 - 1, 1.5, Decimal("-0.010"), "'; DROP TABLE t; ${x} \\ 汉", b"\0\xff",
     datetime.date(2024, 2, 12), datetime.datetime(2024, 2, 12, 1, 2, 3, 456789)],
)  # fmt: skip
def test_parameters_come_back_unchanged(value):
    with dbapi.connect() as connection:
        assert connection.cursor().execute("SELECT ?, '?'", [value]).fetchall() == [(value, "?")]


def test_a_cursor_follows_pep_249():
    with dbapi.connect() as connection:
        cursor = connection.cursor().execute("CREATE TABLE t (n INT, d DECIMAL(5,2)) PARTITIONED BY (dt STRING)")
        assert cursor.description is None
        cursor.executemany("INSERT INTO t VALUES (?, ?, ?)", [(1, 1, "a"), (2, 2, "a"), (3, 3, "b")])
        cursor.execute("SELECT * FROM t ORDER BY n")
        assert [column[1] for column in cursor.description] == [dbapi.NUMBER, dbapi.NUMBER, dbapi.STRING]
        assert [cursor.fetchone()[0], len(cursor.fetchmany(5)), cursor.fetchone()] == [1, 2, None]
        assert connection.session.sql("SELECT n FROM t WHERE dt = ?", ["b"]).partitions == ["default.t/dt=b"]
        with pytest.raises(dbapi.ProgrammingError, match="parameter 1"):
            cursor.execute("SELECT ?")
        with pytest.raises(dbapi.ProgrammingError, match="2 parameters"):
            cursor.execute("SELECT ?", [1, 2])
        with pytest.warns(UserWarning, match="SQLAlchemy"):
            frame = pandas.read_sql("SELECT n FROM t WHERE n > ? ORDER BY n", connection, params=(1,))
        assert frame.n.tolist() == [2, 3]
    with pytest.raises(dbapi.InterfaceError):
        cursor.execute("SELECT 1")


def test_many_rows_go_into_one_file_or_none_do(tmp_path):
    with dbapi.connect(tmp_path) as connection:
        cursor = connection.cursor().execute("CREATE TABLE t (n INT, s STRING)")
        insert, rows = "insert into t (n, s)\nvalues ( ?,? );", [(n, f"?{n}") for n in range(50)]
        with pytest.raises(dbapi.ProgrammingError, match=r"2 values, not \(1, 'a', 2\)"):
            cursor.executemany(insert, [*rows, (1, "a", 2), ("b",)])
        cursor.executemany(insert, iter(rows)).executemany(insert, [])
        assert cursor.execute("SELECT * FROM t ORDER BY n").fetchall() == rows
        assert len(list((tmp_path / "t").iterdir())) == 1
        cursor.executemany("INSERT OVERWRITE TABLE t VALUES (?, ?)", rows[:2])
        assert cursor.execute("SELECT * FROM t").fetchall() == [rows[1]]
