"""A view or a WITH query is planned afresh wherever it is named. Groupings that come out alike are computed once."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from hivelet.engines.sql.queries import select_list
from hivelet.functions.sql import QUOTED

_QUOTED_OR_COLUMN = re.compile(rf"{QUOTED}|\b(c\d+)\b")


def with_shared(sql: str, groupings: Mapping[str, Collection[str]]) -> str:
    """`groupings` are SELECTs within `sql`, with their columns. Each uses no outer column and nothing volatile."""
    alike: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for select in groupings if len(groupings) > 1 else ():
        shape, names = _shape(select)
        alike[shape][select] = names
    definitions: list[str] = []
    # The longest go first, and take with them the groupings that they hold.
    for shape in sorted((shape for shape in alike if len(alike[shape]) > 1), key=len, reverse=True):
        copies = {select: names for select, names in alike[shape].items() if select in sql}
        if len(copies) > 1:
            table, first = f"shared_{len(definitions)}", next(iter(copies))
            definitions.append(f"{table} AS MATERIALIZED ({first})")
            for select, names in copies.items():
                pairs = zip(copies[first], names, strict=True)
                items = (f"{theirs} AS {own}" for theirs, own in pairs if own in groupings[select])
                sql = sql.replace(select, f"SELECT {select_list(items)} FROM {table}")
    return f"WITH {', '.join(definitions)} {sql}" if definitions else sql


def _shape(select: str) -> tuple[str, list[str]]:
    """The text with its columns numbered as they first appear, and their names in that order."""
    numbers: dict[str, int] = {}

    def numbered(token: re.Match[str]) -> str:
        return f"c{numbers.setdefault(token[1], len(numbers))}" if token[1] else token[0]

    return _QUOTED_OR_COLUMN.sub(numbered, select), list(numbers)
