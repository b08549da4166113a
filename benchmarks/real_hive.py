"""hivelet beside Apache Hive 3.1.3 on local MapReduce."""

import tempfile
from pathlib import Path

from hivelet.testing import Hive as Fixture
from tests.interop.reference.hive import Hive

from . import tables
from .harness import Row, race
from .queries import LARGE_JOIN, large_pair

PEER = "Hive 3.1.3"
TABLES = """
    CREATE TABLE orders (id INT, user_id INT, amount DECIMAL(10, 2)) PARTITIONED BY (dt STRING);
    CREATE TABLE users (id INT, city STRING);
    CREATE TABLE sales (city STRING, total DECIMAL(20, 2)) PARTITIONED BY (dt STRING);"""
JOB = """
    INSERT OVERWRITE TABLE sales PARTITION (dt = 'd1')
    SELECT u.city, sum(o.amount) FROM orders o LEFT JOIN users u ON o.user_id = u.id
    WHERE o.dt = 'd1' GROUP BY u.city;"""
ORDERS, USERS = [(1, 1, 2.5, "d1"), (2, 1, 4, "d1"), (3, 2, 1, "d1")], [(1, "a"), (2, "b")]
CHECK = "SELECT * FROM sales"


def cold(script, **options):
    def run():
        with Hive(**options) as hive:
            return "".join(f"{line}\n" for line in hive.sql(script))

    return run


def fixture_test():
    with tempfile.TemporaryDirectory() as folder, Fixture(Path(folder, "warehouse"), folder) as hive:
        Path(folder, "job.hql").write_text(JOB)
        hive.sql(TABLES)
        hive.fill("orders", ORDERS)
        hive.fill("users", USERS)
        hive.run("job.hql")
        return sorted(hive.sql(CHECK).to_text().splitlines())


def job_test():
    """The sides do not take turns, since a JVM goes on compiling for seconds after its answer."""
    orders, users = ", ".join(str(row[:3]) for row in ORDERS), ", ".join(map(str, USERS))
    fill = f"INSERT INTO orders PARTITION (dt = 'd1') VALUES {orders}; INSERT INTO users VALUES {users};"
    drop = "DROP TABLE orders; DROP TABLE users; DROP TABLE sales"
    expected = fixture_test()

    def test_on(hive):
        assert sorted(hive.sql(f"{TABLES}{fill}{JOB}{CHECK}; {drop}")) == expected

    (ours,) = race(fixture_test, runs=10)
    with Hive() as hive:
        (theirs,) = race(lambda: test_on(hive), runs=10)
    return Row("A test of one job over two tables, both sides warm", PEER, ours, theirs, 1 / 20)


def measure(bench):
    yield Row("`select 1`", PEER, *race(bench.hivelet("none", "select 1"), cold("select 1"), runs=2))

    yield job_test()

    folder, query = large_pair(bench), LARGE_JOIN.format("a_parquet", "b_parquet")
    declared = "".join(
        f"CREATE EXTERNAL TABLE {name} ({tables.COLUMNS}) STORED AS PARQUET LOCATION '{folder / name}';"
        for name in ("a_parquet", "b_parquet")
    )
    # It runs one task at a time: with two at once in its JVM, a reducer fails on keys that it cannot read.
    times = race(bench.hivelet(folder / "warehouse", query), cold(declared + query, large=True), runs=1)
    yield Row("Join and count(distinct) over 20M rows, Parquet", f"{PEER}, one task at a time", *times)
