"""`hivelet serve` under load. Memory is read from /proc, so this needs Linux."""

import re
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tests.serving import Client, eventually, server_process

from . import tables
from .harness import Row
from .queries import LARGE_JOIN, large_pair

CLIENTS, STATEMENTS = 32, 10_000
SMALL = "SELECT count(*), sum(id) FROM days WHERE dt = 'd1'"


@contextmanager
def server(data):
    with (
        tempfile.TemporaryDirectory() as folder,
        server_process(Path(folder), "--allow", data, "-S") as (process, port),
    ):
        with Client(port) as client:
            for name in ("a_parquet", "b_parquet"):
                location = data / name
                client.sql(f"CREATE EXTERNAL TABLE {name} ({tables.COLUMNS}) STORED AS PARQUET LOCATION '{location}'")
            client.sql("CREATE TABLE days (id BIGINT) PARTITIONED BY (dt STRING) STORED AS PARQUET")
            for day in ("d1", "d2"):
                client.sql(f"INSERT INTO days PARTITION (dt='{day}') VALUES (1), (2), (3)")
        yield process, port


def megabytes(process, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def megabytes_at_rest(process):
    """Once the sessions of the clients that have left are closed, and their threads gone."""
    eventually(lambda: len(list(Path(f"/proc/{process.pid}/task").iterdir())) == 1)
    return megabytes(process, "VmRSS")


def mixed_statements(port, count):
    """Each client reads, joins, describes and overwrites, and checks every answer."""

    def work(number):
        own = f"own{number}"
        with Client(port) as client:
            client.sql(f"CREATE TABLE IF NOT EXISTS {own} (id BIGINT)")
            for turn in range(-(-count // (CLIENTS * 5))):
                client.sql(f"INSERT OVERWRITE TABLE {own} VALUES ({turn % 3 + 1})")
                joined = client.sql(f"SELECT d.id FROM days d JOIN {own} o ON d.id = o.id WHERE d.dt = 'd2'")
                assert joined == [(turn % 3 + 1,)]
                assert client.sql(SMALL) == [(3, 6)]
                assert client.sql("SHOW PARTITIONS days") == [("dt=d1",), ("dt=d2",)]
                assert client.sql(f"SELECT upper('n{turn}')") == [(f"N{turn}",)]

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(work, range(CLIENTS)))


def slowest_twentieth(client):
    times = []
    for _ in range(400):
        began = time.perf_counter()
        assert client.sql(SMALL) == [(3, 6)]
        times.append(time.perf_counter() - began)
    return statistics.quantiles(times, n=20)[-1] * 1000


def beside_a_scan(port):
    done = threading.Event()

    def scan():
        with Client(port) as client:
            while not done.is_set():
                assert client.sql(LARGE_JOIN.format("a_parquet", "b_parquet")) == [(1_000_000, 10_000_000)]

    with Client(port) as client, ThreadPoolExecutor(1) as pool:
        alone = slowest_twentieth(client)
        scanning = pool.submit(scan)
        try:
            beside = slowest_twentieth(client)
        finally:
            done.set()
        scanning.result()
    return beside, alone


def measure(bench):
    data = large_pair(bench)
    with server(data) as (process, port), Client(port) as client:
        operation, fetched = client.start("SELECT * FROM a_parquet WHERE id < 1000000", asynchronous=False), 0
        while page := client.page(operation, 10_000):
            fetched += len(page)
        assert fetched == 1_000_000
        yield Row("Peak memory, serving a million rows", "the ceiling", megabytes(process, "VmHWM"), 500, 1, "MB")
        yield Row("A small query's 95th percentile beside a 20M-row join", "alone", *beside_a_scan(port), 5, "ms")
    with server(data) as (process, port):
        mixed_statements(port, STATEMENTS // 5)
        warm = megabytes_at_rest(process)
        mixed_statements(port, STATEMENTS)
        work = f"Memory after {STATEMENTS:,} more statements from {CLIENTS} clients"
        yield Row(work, f"after the first {STATEMENTS // 5:,}", megabytes_at_rest(process), warm, 1.1, "MB")
