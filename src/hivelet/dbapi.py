"""hivelet as a PEP 249 database module. Parameters are bound as values, and never become part of the SQL text."""

from __future__ import annotations

import datetime
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import hivelet
from hivelet.source import errors

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

_INSERT_OF_ONE_ROW = re.compile(
    r"(\s*INSERT\s+INTO\s(?:(?!--)[^?;])+\bVALUES\s*)(\(\s*\?[?,\s]*\))[\s;]*", re.IGNORECASE
)
_VALUES_PER_INSERT = 100_000

Date, Time, Timestamp, Binary = datetime.date, datetime.time, datetime.datetime, bytes
DateFromTicks, TimestampFromTicks = Date.fromtimestamp, Timestamp.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


class Warning(Exception):
    """Never raised: a statement's warnings are in `Cursor.messages`."""


class Error(errors.Error):
    pass


class InterfaceError(Error):
    pass


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    pass


class OperationalError(DatabaseError):
    pass


class IntegrityError(DatabaseError):
    pass


class InternalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    pass


class NotSupportedError(DatabaseError, errors.UnsupportedError):
    pass


_KINDS: dict[type[errors.Error], type[Error]] = {
    errors.ParseError: ProgrammingError,
    errors.SemanticError: ProgrammingError,
    errors.UnsupportedError: NotSupportedError,
    errors.InternalError: InternalError,
}


@contextmanager
def _standard_errors() -> Iterator[None]:
    try:
        yield
    except errors.Error as error:
        kind = next((standard for ours, standard in _KINDS.items() if isinstance(error, ours)), OperationalError)
        raise kind(error.message, error.span, remedy=error.remedy, code=error.code) from error


class _TypeGroup:
    """Equal to the type code of each of its Hive types."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __eq__(self, code: object) -> bool:
        return code is self or (isinstance(code, str) and code.partition("(")[0] in self._names)

    def __hash__(self) -> int:
        return hash(self._names)


STRING = _TypeGroup("string", "varchar", "char")
BINARY = _TypeGroup("binary")
NUMBER = _TypeGroup("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
DATETIME = _TypeGroup("date", "timestamp")
ROWID = _TypeGroup()


class Cursor:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self.rowcount = -1
        self.description: list[tuple[str, str, None, None, None, None, bool]] | None = None
        self.messages: list[tuple[type[Warning], Warning]] = []
        self._rows: Iterator[tuple[Any, ...]] | None = None
        self._closed = False

    def execute(self, operation: str, parameters: Sequence[object] | None = None) -> Self:
        self._require_open()
        self._rows = self.description = None
        with _standard_errors():
            result = self.connection.session.sql(operation, parameters if parameters is not None else ())
        self.messages = [(Warning, Warning(text)) for text in result.warnings]
        if result.columns:
            columns = zip(result.columns, result.types, strict=True)
            self.description = [(name, type, None, None, None, None, True) for name, type in columns]
            self._rows = iter(result)
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Sequence[object]]) -> Self:
        """Each execution commits by itself, but `INSERT INTO … VALUES (?, …)` takes many rows at a time."""
        insert = _INSERT_OF_ONE_ROW.fullmatch(operation)
        if insert is None:
            for parameters in seq_of_parameters:
                self.execute(operation, parameters)
            return self
        start, row = insert.groups()
        width, remaining = row.count("?"), iter(seq_of_parameters)
        while batch := list(itertools.islice(remaining, max(_VALUES_PER_INSERT // width, 1))):
            for parameters in batch:
                if not isinstance(parameters, list | tuple) or len(parameters) != width:
                    raise ProgrammingError(
                        f"each row must be a list or a tuple of {width} values, not {parameters!r:.100}"
                    )
            self.execute(start + ", ".join([row] * len(batch)), list(itertools.chain.from_iterable(batch)))
        return self

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(iter(self._fetch(1)), None)

    def fetchmany(self, size: int | None = None) -> list[tuple[Any, ...]]:
        return self._fetch(self.arraysize if size is None else size)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return self._fetch(None)

    def setinputsizes(self, sizes: object) -> None:
        """PEP 249 lets this do nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """PEP 249 lets this do nothing."""

    def close(self) -> None:
        self._closed, self._rows = True, None

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.fetchone, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _fetch(self, count: int | None) -> list[tuple[Any, ...]]:
        self._require_open()
        if self._rows is None:
            raise ProgrammingError("the last statement gave no rows to fetch")
        with _standard_errors():
            return list(itertools.islice(self._rows, count))

    def _require_open(self) -> None:
        self.connection.commit()
        if self._closed:
            raise InterfaceError("the cursor is closed")


class Connection:
    """As in Hive, each statement commits by itself."""

    def __init__(self, session: hivelet.Session) -> None:
        self.session = session
        self._closed = False

    def cursor(self) -> Cursor:
        self.commit()
        return Cursor(self)

    def commit(self) -> None:
        if self._closed:
            raise InterfaceError("the connection is closed")

    def rollback(self) -> None:
        """There is never an open transaction. pandas calls this after a failure, and must not get a second one."""
        self.commit()

    def close(self) -> None:
        self._closed = True
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def connect(*arguments: Any, **options: Any) -> Connection:
    """It takes what `hivelet.connect` takes."""
    with _standard_errors():
        return Connection(hivelet.connect(*arguments, **options))
