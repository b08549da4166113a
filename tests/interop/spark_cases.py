"""Values and statements on which the Spark engine must agree with the local one."""


def _listed(text):
    return [item.strip() for line in text.strip().splitlines() for item in line.split(" | ")]


_WORDS = _listed(r"""
    NULL | '' | ' ' | '1' | ' 12 ' | '-7.9' | '+.5' | '.' | '1.' | '1e3' | '1E-2' | '0x10' | '300' | '1\t' | '1d'
    '99999999999' | 'inf' | 'NaN' | '-Infinity' | 'off' | 'abc' | 'a,b,,' | 'a:1,b,a:2' | 'a_%\\b' | '数据仓库'
    'a😀b' | 'it\'s' | 'straße' | '2024-02-29' | '2023-2-30' | '20240229' | '2024-02-29 13:45:30.125'
    '2024-02-29 25:61:00' | '2024-02-29T13:45' | '2024-02-29 13:45:30 UTC' | '2024-02-29 noon'
    ' 2024-13-01 ' | '2024-02-29x' | '2024-02' | '1969-12-31 23:59:59.5'
""")

VALUES = f"""
    CREATE TABLE words (s STRING) STORED AS PARQUET;
    INSERT INTO words VALUES {", ".join(f"({word})" for word in _WORDS)};
    CREATE TABLE numbers (i INT, b BIGINT, d DOUBLE, f FLOAT, m DECIMAL(10,3), w DECIMAL(38,18)) STORED AS PARQUET;
    INSERT INTO numbers VALUES
        (NULL, NULL, NULL, NULL, NULL, NULL), (0, 0, 0, 0, 0, 0), (7, -3, 1.005, 0.1, 2.5, 0.000000012),
        (-7, 3, -2.5, -300.5, -0.045, -1.5), (2147483647, 9223372036854775807, 1e10, 1e7, 9999999.999, 1e19BD),
        (-2147483648, -1, 1e-5, 1e-4, 200, 200.000000000000000001), (-1, 1709214330, 'NaN', 'Infinity', 1.2, 3);
"""

_TARGETS = [
    "boolean",
    "tinyint",
    "int",
    "bigint",
    "float",
    "double",
    "decimal(5,2)",
    "string",
    "char(3)",
    "varchar(3)",
    "date",
    "timestamp",
]

OF_WORDS = [
    *(f"CAST(s AS {target})" for target in _TARGETS),
    *_listed("""
    length(s) | upper(s) | lower(s) | trim(s) | reverse(s) | ascii(s) | hex(s) | md5(s) | hash(s) | murmur_hash(s)
    substr(s, 2) | substr(s, -3, 2) | substr(s, 0, 2) | substr(s, 2, -1) | lpad(s, 5, '中-') | rpad(s, 2, s)
    instr(s, 'b') | instr('abc', s) | locate('2', s) | replace(s, '', '$') | replace('abc', s, '-') | concat(s, 1.50)
    split(s, ',') | split(s, '') | str_to_map(s) | concat_ws(s, 'a', NULL, array(s, NULL)) | translate(s, 'aab', 'xy')
    s LIKE '_' | 'a_%b' LIKE s | s LIKE s | s RLIKE '^\\\\d+$' | regexp_extract(s, '(-)?(\\\\d*)') | find_in_set('b', s)
    regexp_extract(s, '(\\\\d*)(x)?', 1) | regexp_replace(s, '(\\\\d)', '<$1>') | substring_index(s, '-', -2)
    s = 1 | s < '2' | s IN ('1', NULL) | s BETWEEN NULL AND '1' | nullif(s, '') | greatest(s, 'a') | s + 1
    to_date(s) | year(s) | hour(s) | weekofyear(s) | dayofweek(s) | quarter(s) | date_add(s, 1) | last_day(s)
    datediff(s, '2024-01-01') | add_months(s, 1) | trunc(s, 'Q') | unix_timestamp(s) | date_format(s, 'EEE d MMM h a')
    unix_timestamp(concat('2024', substr(s, 5)), 'yyyyMMdd') | CAST(s AS TIMESTAMP) - INTERVAL '36' HOUR
    CAST(s AS DATE) + INTERVAL '1' YEAR | double(timestamp(s)) | bigint(timestamp(s)) | floor_week(timestamp(s))
    """),
]

OF_NUMBERS = [
    *(f"CAST({column} AS {target})" for column in "ibdfmw" for target in _TARGETS[:8]),
    *(f"{name}({column})" for column in "ibdfmw" for name in ("hash", "abs", "sign", "floor", "round", "negative")),
    *(f"{a} {operator} {b}" for a, b in ("ib", "ii", "df", "mi", "mw", "ww") for operator in "+-*/%<"),
    *_listed("""
    murmur_hash(i, b, d, f, smallint(i), tinyint(i)) | hash(array(i, i), struct(b, m)) | pmod(i, 3) | pmod(b, -4)
    pmod(m, 2) | pmod(d, 2) | round(d, 2) | round(m, 2) | round(i, -1) | bround(m, 2) | ceil(d) | ceil(m) | sqrt(d)
    ln(m) | log2(i) | log10(m) | log(m, i) | power(m, 2) | asin(d) | i DIV -1 | shiftleft(b, i) | i & b | ~i | bin(i)
    hex(i) | w < CAST(b AS DECIMAL(38,0)) | from_unixtime(i) | from_unixtime(abs(i * 1000L), 'yyyy/MM') | timestamp(m)
    array(1, 2)[i] | map(7, 'a')[i] | sort_array(array(d, NULL, 1D)) | CASE i WHEN 7 THEN m ELSE 1 END
    """),
]

QUERIES = [
    "SELECT sum(i), avg(i), sum(m), avg(m), avg(w), min(d), stddev(m), var_samp(i), count(DISTINCT i, b) FROM numbers",
    "SELECT sum(s), avg(s), sum(DISTINCT s), max(s), count(DISTINCT s) FROM words WHERE length(s) < 3",
    "SELECT i > 0, m > 1, GROUPING__ID, count(*), avg(m) FROM numbers GROUP BY i > 0, m > 1 WITH CUBE",
    "SELECT i, count(*) FROM numbers WHERE i = 12345 GROUP BY i WITH ROLLUP",
    """SELECT i, rank() OVER (ORDER BY m DESC), lag(m, 1, w) OVER (ORDER BY i), count(DISTINCT i > 0) OVER (),
        sum(m) OVER (ORDER BY i RANGE BETWEEN 7 PRECEDING AND 7 FOLLOWING), avg(m) OVER (ORDER BY i) FROM numbers""",
    "SELECT collect_list(i), collect_set(i > 0) FROM (SELECT * FROM numbers DISTRIBUTE BY 1 SORT BY m DESC) t",
    "SELECT a.i, b.i FROM numbers a FULL JOIN numbers b ON a.i = b.b AND a.m > 0",
    "SELECT i FROM numbers a WHERE i NOT IN (SELECT b FROM numbers c WHERE c.m < a.m)",
    "SELECT i, (SELECT max(b) FROM numbers) FROM numbers WHERE EXISTS (SELECT 1 FROM words WHERE s = string(m))",
    "SELECT i > 0, m > 1, grouping(i > 0), grouping(m > 1, i > 0) FROM numbers GROUP BY i > 0, m > 1 WITH CUBE",
    "SELECT i FROM numbers GROUP BY i WITH ROLLUP",
    "SELECT i, i IN (SELECT b FROM numbers) FROM numbers",
    "SELECT i, i NOT IN (SELECT b FROM numbers WHERE b IS NOT NULL) FROM numbers",
    "SELECT i, i IN (SELECT b FROM numbers WHERE b = 12345) FROM numbers",
    "SELECT i FROM numbers WHERE NOT (i = 7 OR i IN (SELECT b FROM numbers))",
    "SELECT a.i, b.i FROM numbers a LEFT JOIN numbers b ON nvl(a.i, 0.25 + rand() / 2) = b.b AND rand() < 2",
    "SELECT s, p, x FROM words LATERAL VIEW OUTER posexplode(split(s, ',')) v AS p, x",
    "SELECT i FROM numbers EXCEPT ALL SELECT b FROM numbers UNION SELECT 1",
]
