"""EXPLAIN DEPENDENCY of the recorded pruning queries, against the real Hive 3.1.3 with its cost-based optimizer on.

Usage: python -m tests.interop.shared_dependencies FOLDER
"""

import json
import sys
from pathlib import Path

import hivelet

from .reference.hive import Hive
from .test_dependency import compare


def main(shared):
    recorded = json.loads(Path(shared, "acceptance/cases/pruning.json").read_text(encoding="utf-8"))
    with Hive() as hive, hivelet.connect() as session:
        for statement in recorded["setup"]:
            hive.execute(statement)
            session.sql(statement)
        planned, differing = compare(hive, session, [case["sql"] for case in recorded["cases"]], "true")
    print(*differing, f"{len(planned) - len(differing)} of {len(planned)} agree", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
