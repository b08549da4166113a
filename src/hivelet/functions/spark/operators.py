"""Operators and conditionals. With ANSI mode off, Spark's integers wrap and its decimals overflow to NULL."""

from __future__ import annotations

from hivelet.functions.spark.casts import NANOSECONDS
from hivelet.functions.spark.sql import fail, fill, typed
from hivelet.functions.spark.templates import BoundCall, fixed, native, template
from hivelet.types import model as t

_CASTS = ("boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "binary", "date", "timestamp")
# Spark would round two decimals that no one type holds, so each becomes its whole part and its fraction.
_DECIMAL_KEY = (
    "CASE WHEN {0} IS NOT NULL THEN named_struct('whole', CAST(if({0} < 0, ceil({0}), floor({0})) AS DECIMAL(38, 0)),"
    " 'fraction', CAST({0} % 1BD AS DECIMAL(38, 38))) END"
)

fixed(
    {
        **dict.fromkeys((*_CASTS, "positive"), "{0}"),
        **{operator: f"{{0}} {operator} {{1}}" for operator in "*/%&|^"},
        "~": "~ {0}",
        "negative": "- {0}",
        "div": f"CASE WHEN {{1}} = 0 AND {{0}} IS NOT NULL THEN {fail('DIV by zero')} ELSE {{0}} DIV {{1}} END",
        "not": "NOT {0}",
        "isnull": "{0} IS NULL",
        "isnotnull": "{0} IS NOT NULL",
        "istrue": "{0} <=> true",
        "isnottrue": "NOT ({0} <=> true)",
        "isfalse": "{0} <=> false",
        "isnotfalse": "NOT ({0} <=> false)",
        "nullif": "CASE WHEN {0} = {1} THEN NULL ELSE {0} END",
        "assert_true": f"CASE WHEN {{0}} THEN NULL ELSE {fail('assert_true: the assertion failed')} END",
    }
)
template("shiftleft", "shiftright", "shiftrightunsigned", "if", "coalesce", "nvl")(native)


@template("+", "-")
def _add(call: BoundCall) -> str:
    if call.types == (t.TIMESTAMP, t.TIMESTAMP):
        return "CAST(unix_micros({0}) - unix_micros({1}) AS DECIMAL(30, 0)) * 1000BD"
    if not t.is_temporal(call.returns):
        return f"{{0}} {call.name} {{1}}"
    moment, amount = ("{1}", "{0}") if t.is_interval(call.types[0]) else ("{0}", f"({call.name} {{1}})")
    if t.INTERVAL_YEAR_MONTH in call.types:
        from hivelet.functions.spark.dates import gregorian

        return gregorian(f"({gregorian(moment)} + make_ym_interval(0, {amount}))")
    return f"timestamp_micros(unix_micros({moment}) + if({amount} % 1000 <> 0, {NANOSECONDS}, {amount} DIV 1000))"


@template("pmod")
def _positive_remainder(call: BoundCall) -> str:
    if isinstance(call.returns, t.DecimalType):
        return "CASE WHEN sign({0} % {1}) * sign({1}) < 0 THEN {0} % {1} + {1} ELSE {0} % {1} END"
    return "(int({0} % {1}) + {1}) % {1}" if call.returns in (t.TINYINT, t.SMALLINT) else "({0} % {1} + {1}) % {1}"


def _compared(call: BoundCall) -> list[str]:
    if len(set(call.types)) == 1:
        return call.arguments
    if not all(isinstance(type, t.DecimalType) for type in call.types):
        call.refuse()
    return [fill(_DECIMAL_KEY, argument) for argument in call.arguments]


@template("=", "<>", "<", "<=", ">", ">=", "<=>")
def _compare(call: BoundCall) -> str:
    # The registry has found a number compared with text that spells none.
    return "false" if call.overload.duckdb == "false" else f" {call.name} ".join(_compared(call))


@template("between")
def _between(call: BoundCall) -> str:
    value, low, high = _compared(call)
    return f"{value} >= {low} AND {value} <= CASE WHEN {low} IS NOT NULL THEN {high} END"


@template("in")
def _in(call: BoundCall) -> str:
    value, *candidates = _compared(call)
    if t.is_complex(call.types[0]):
        return f"array_contains(array({', '.join(candidates)}), {value})"
    return f"{value} IN ({', '.join(candidates)})"


@template("and", "or")
def _connect(call: BoundCall) -> str:
    return f" {call.name} ".join(call.arguments)


@template("when", "case")
def _branches(call: BoundCall) -> str:
    test, rest = ("{0} = ", call.arguments[1:]) if call.name == "case" else ("", call.arguments)
    branches = " ".join(f"WHEN {test}{when} THEN {then}" for when, then in zip(rest[::2], rest[1::2], strict=False))
    return f"CASE {branches} ELSE {rest[-1] if len(rest) % 2 else typed('NULL', call.returns)} END"


@template("greatest", "least")
def _extreme(call: BoundCall) -> str:
    return f"CASE WHEN {' AND '.join(f'{value} IS NOT NULL' for value in call.arguments)} THEN {native(call)} END"


@template("grouping")
def _grouping(call: BoundCall) -> str:
    """The binder passes GROUPING__ID, and then the place in it of each key's bit."""
    bits, *shifts = call.arguments
    return " + ".join(
        f"shiftleft(shiftright({bits}, {shift}) & 1, {weight})" for weight, shift in enumerate(reversed(shifts))
    )
