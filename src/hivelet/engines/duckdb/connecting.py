"""Opening DuckDB, which takes a tenth of a small query's whole time, and can be done while Python loads the rest."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import Any

import duckdb

_CONFIGURATION: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "max_expression_depth": 100_000,
    "default_null_order": "nulls_first_on_asc_last_on_desc",
}

_openers: list[threading.Thread] = []
_spares: list[duckdb.DuckDBPyConnection] = []


def connect_ahead() -> None:
    def open_spare() -> None:
        # Whoever wants the connection will meet the same failure, and can report it.
        with suppress(duckdb.Error):
            _spares.append(duckdb.connect(config=_CONFIGURATION))

    if not _openers and not _spares:
        opener = threading.Thread(target=open_spare)
        opener.start()
        _openers.append(opener)


def connect() -> duckdb.DuckDBPyConnection:
    while _openers:
        _openers.pop().join()
    return _spares.pop() if _spares else duckdb.connect(config=_CONFIGURATION)
