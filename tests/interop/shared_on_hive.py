"""Run recorded Hive cases on the real Hive 3.1.3, to tell a fault of ours from a recording that Hive does not repeat.

Usage: python -m tests.interop.shared_on_hive FOLDER CASE...

For each statement on which hivelet's rows differ from the recording, it says whose rows Hive gives.
"""

import json
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path
from shutil import copytree

import hivelet

from .reference.hive import Hive, HiveError

FAILED = None


def rows_of_hivelet(session, statement):
    try:
        return session.sql(statement).to_text().split("\n")[:-1]
    except hivelet.Error:
        return FAILED


def rows_of_hive(hive, statement):
    try:
        return hive.execute(statement)
    except HiveError:
        return FAILED


def verdicts(case, fixtures, data, difference):
    def same(expected, rows, step):
        return rows is not FAILED and not difference(expected, rows, step["ordered"])

    # Locks need ZooKeeper or the transaction manager, and change no rows.
    settings = {"hive.lock.manager": "org.apache.hadoop.hive.ql.lockmgr.EmbeddedLockManager"}
    with Hive(settings=settings) as hive, hivelet.connect(variables={"data": str(data)}) as session:
        hive.execute(f"SET hivevar:data={data}")
        setup = [{"sql": sql, "rows": None} for name in ("preamble", *case["fixtures"]) for sql in fixtures[name]]
        for step in (*setup, *case["steps"]):
            ours, theirs = rows_of_hivelet(session, step["sql"]), rows_of_hive(hive, step["sql"])
            if step["rows"] is None or ours is FAILED or same(step["rows"], ours, step):
                continue
            if theirs is FAILED:
                yield "Hive fails"
            elif same(theirs, ours, step):
                yield "Hive gives hivelet's rows"
            else:
                yield "Hive gives the recorded rows" if same(step["rows"], theirs, step) else "Hive gives other rows"


def main(shared, *names):
    root = Path(shared, "conformance")
    difference = runpy.run_path(str(root / "run.py"), run_name="runner")["difference"]
    fixtures = json.loads((root / "fixtures.json").read_text(encoding="utf-8"))
    for name in names:
        case = json.loads(next(root.rglob(f"{name}.json")).read_text(encoding="utf-8"))
        with tempfile.TemporaryDirectory() as folder:
            data = copytree(root / "data", Path(folder, "data"))
            print(name, dict(Counter(verdicts(case, fixtures, data, difference))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
