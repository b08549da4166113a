"""The hashes that place rows in buckets. Spark's INT wraps as Java's does, so they are written as in Java."""

from __future__ import annotations

from collections.abc import Sequence

from hivelet.functions.spark.casts import text_sql
from hivelet.functions.spark.sql import each, fill, identifier, refusal, variable
from hivelet.functions.spark.templates import BoundCall, template
from hivelet.types import model as t

_MURMUR_SEED = 104729


@template("hash", "murmur_hash")
def _hash_function(call: BoundCall) -> str:
    return bucket_hash_sql(call.arguments, call.types, 1 if call.name == "hash" else 2)


def bucket_hash_sql(sqls: Sequence[str], types: Sequence[t.DataType], version: int) -> str:
    return _combined([_hash(sql, type, version) for sql, type in zip(sqls, types, strict=True)])


def _combined(hashes: Sequence[str]) -> str:
    terms = (f"{sql} * int({pow(31, len(hashes) - place, 2**32)})" for place, sql in enumerate(hashes, 1))
    return f"({' + '.join(terms) or 0})"


def _folded(items: str, initial: int = 0) -> str:
    total, item = variable(), variable()
    return f"aggregate({items}, {initial}, ({total}, {item}) -> {total} * 31 + {item})"


def _hash(sql: str, type: t.DataType, version: int) -> str:
    match type:
        case t.ArrayType(element):
            result = _folded(each(sql, lambda item: _hash(item, element, version)))
        case t.StructType(fields):
            members = [_hash(f"{{0}}.{identifier(field.name)}", field.type, version) for field in fields]
            result = fill(_combined(members), sql)
        case t.Primitive.VOID | t.Primitive.BOOLEAN | t.Primitive.TINYINT:
            result = sql
        case _:
            result = _java_hash(sql, type) if version == 1 else _murmur(_bytes(sql, type))
    return f"nvl(int({result}), 0)"


def _halves(sql: str) -> str:
    return fill("shiftrightunsigned({0}, 32) ^ {0}", sql)


def _bits(sql: str, type: t.DataType) -> str:
    method = "'java.lang.Float', 'floatToIntBits'" if type is t.FLOAT else "'java.lang.Double', 'doubleToLongBits'"
    return fill(f"CASE WHEN {{0}} IS NOT NULL THEN bigint(reflect({method}, nvl({{0}}, 0))) END", sql)


def _signed_byte(digits: str) -> str:
    return f"int(tinyint(int(conv({digits}, 16, 10))))"


def _java_hash(sql: str, type: t.DataType) -> str:
    if t.is_text(type) or type is t.BINARY:
        return _folded(each(f"regexp_extract_all(hex({sql}), '..', 0)", _signed_byte), int(type is not t.STRING))
    match type:
        case t.Primitive.SMALLINT | t.Primitive.INT:
            return sql
        case t.Primitive.BIGINT:
            return _halves(sql)
        case t.Primitive.FLOAT:
            return _bits(sql, type)
        case t.Primitive.DOUBLE:
            return _halves(_bits(sql, type))
        case t.Primitive.DATE:
            return f"unix_date({sql})"
        case t.DecimalType():
            words = _combined([f"int(abs({{0}}) DIV {1 << shift}BD)" for shift in (96, 64, 32, 0)])
            unscaled = fill(f"int(sign({{0}})) * {words}", "CAST(replace({0}, '.', '') AS DECIMAL(38, 0))")
            return fill(f"31 * {unscaled} + length(split_part({{0}}, '.', 2))", text_sql(sql, type))
    raise refusal(f"the hash of a {type}")


def _bytes(sql: str, type: t.DataType) -> str:
    """In hexadecimal, what version 2 hashes."""
    if t.is_text(type) or type is t.BINARY:
        return f"hex({sql})"
    if t.is_floating(type):
        # Hive converts the number's bits, as an integer, back to floating point.
        return _bytes(_bits(f"{type}({_bits(sql, type)})", type), t.INT if type is t.FLOAT else t.BIGINT)
    if type is t.DATE:
        return _bytes(f"unix_date({sql})", t.INT)
    if not t.is_integer(type):
        raise refusal(f"the Murmur hash of a {type}")
    return f"right(lpad(hex({sql}), 16, '0'), {t.INTEGER_BITS[type] // 4})"


def _rotated(sql: str, bits: int) -> str:
    return fill(f"shiftleft({{0}}, {bits}) | shiftrightunsigned({{0}}, {32 - bits})", sql)


def _then(value: str, template: str) -> str:
    """A step of a long chain, whose value must not be copied."""
    return f"{each(f'array({value})', lambda name: fill(template, name))}[0]"


def _murmur(digits: str) -> str:
    """Hive's Murmur3.hash32, in which the bytes after the last whole word keep their sign."""
    scrambled = f"{_rotated('({0} * int(3432918353))', 15)} * 461845907"
    total, word = variable(), variable()
    reversed_digits = " || ".join(f"substr({word}, {place}, 2)" for place in (7, 5, 3, 1))
    little_endian = f"int(bigint(conv({reversed_digits}, 16, 10)))"
    step = _then(f"{total} ^ {_then(little_endian, scrambled)}", f"{_rotated('{0}', 13)} * 5 + int(3864292196)")
    words = f"aggregate(regexp_extract_all({{0}}, '.{{8}}', 0), {_MURMUR_SEED}, ({total}, {word}) -> {step})"
    rest = "right({0}, length({0}) % 8)"
    tail = " ^ ".join(
        f"shiftleft(nvl({_signed_byte(f'substr({rest}, {2 * n + 1}, 2)')}, 0), {8 * n})" for n in range(3)
    )
    mixed = f"{words} ^ {_then(tail, scrambled)} ^ int(length({{0}}) DIV 2)"
    for shift, factor in ((16, 2246822507), (13, 3266489909), (16, 1)):
        mixed = _then(mixed, f"({{0}} ^ shiftrightunsigned({{0}}, {shift})) * int({factor})")
    return _then(digits, mixed)
