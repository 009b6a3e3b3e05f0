"""Reads the rows of a structured result: JSON, a Python literal, CSV or a Markdown table."""

import ast
import csv
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from .units import MONEY_WORD

Row = dict[str, list[str]]
"""The cells of each column. Nested fields are columns too, so a list in a row gives several."""

MOST_PARSED = 250_000
"""Parsing is one call, which holds the interpreter and makes an object of every value."""
_DEEPEST = 12
_BATCH = 200
_WIDEST = 200
_LINE = re.compile(r"[^\r\n]{1,20000}")
_NUMBER = re.compile(r"[$€£¥]?(-?\d{1,15}(?:\.\d+)?)(?: ?(?:[$€元]|EUR|USD|euros?))?")
_QUANTITY = re.compile(r"qty|quantity|count|units|数量")
_KIND = re.compile(r"source|type|kind|category|status|类|状态")
_MOST_GROUPED = 50
_RULE = re.compile(r"[-:| ]+")


@dataclass(frozen=True, slots=True)
class Total:
    """The sum of a column, or the count of a table's rows."""

    name: str
    """The column's or the table's. A result that is one table has none."""
    rows: int
    sum: float | None = None


def tables_in(text: str) -> Iterator[list[Row]]:
    for _, records in _record_lists(text):
        yield [row_of(each) for each in records]


def number_in(cell: str) -> float | None:
    return float(number[1]) if (number := _NUMBER.fullmatch(cell)) else None


def row_of(record: Any) -> Row:
    row: Row = defaultdict(list)
    for column, value in _cells(record, "", _DEEPEST):
        row[column].append(value)
    return dict(row)


@lru_cache(maxsize=64)
def _small_totals(text: str) -> list[Total]:
    return list(_totals(text))


def totals_in(text: str) -> list[Total]:
    """The count of each table's rows, and the sum of each of its columns of numbers."""
    return _small_totals(text) if len(text) <= MOST_PARSED else list(_delimited_totals(text))


def _totals(text: str) -> Iterator[Total]:
    for name, records in _record_lists(text):
        yield Total(name, len(records))
        sums: dict[str, list[float]] = defaultdict(lambda: [0, 0])
        for column, cell in _cells(records, "", _DEEPEST):
            if number := _NUMBER.fullmatch(cell):
                sums[column][0] += float(number[1])
                sums[column][1] += 1
        for column, (total, cells) in sums.items():
            if cells > 1:
                yield Total(column or name, int(cells), total)
        yield from _bill(records)
        yield from _subtotals(records) if len(records) <= _MOST_GROUPED else ()


def _subtotals(records: list[Any]) -> Iterator[Total]:
    """The amounts of the rows of one kind, such as the gift cards among ways to pay."""
    groups: dict[tuple[str, str], list[float]] = defaultdict(list)
    for record in (each for each in records if isinstance(each, dict)):
        kinds = [str(value) for key, value in record.items() if _KIND.search(str(key).lower())]
        for column, value in record.items():
            if MONEY_WORD.search(str(column).lower()) and (amount := number_in(str(value))):
                for kind in kinds:
                    groups[column, kind].append(amount)
    for (column, kind), amounts in groups.items():
        if 1 < len(amounts) < len(records):
            yield Total(f"{column}, {kind[:40]}", len(amounts), sum(amounts))


def _bill(records: list[Any]) -> Iterator[Total]:
    """The total of an order, whose rows have a price and a quantity."""
    if not (records and all(isinstance(each, dict) for each in records)):
        return
    price, quantity = (
        next((key for key in records[0] if pattern.search(str(key).lower())), None)
        for pattern in (MONEY_WORD, _QUANTITY)
    )
    cells = [
        [_NUMBER.fullmatch(str(each.get(key))) for key in (price, quantity)] for each in records
    ]
    lines = [float(a[1]) * float(b[1]) for a, b in cells if a and b]
    if len(lines) == len(records):
        yield Total(f"{price} × {quantity}", len(lines), sum(lines))


def _delimited_totals(text: str) -> Iterator[Total]:
    """A batch of lines at a time, since the file may be huge."""
    lines, count = _delimited(text), 0
    header = next(lines, [])
    sums = dict.fromkeys(range(len(header)), 0.0)
    while batch := list(islice(lines, _BATCH)):
        count += len(batch)
        for index in list(sums):
            try:
                sums[index] += math.fsum(float(line[index] or 0) for line in batch)
            except (ValueError, OverflowError):  # It is not a column of numbers.
                del sums[index]
    if count:
        yield Total("", count)
        yield from (Total(header[index].strip(), count, total) for index, total in sums.items())


def _record_lists(text: str) -> Iterator[tuple[str, list[Any]]]:
    if len(text) <= MOST_PARSED:
        yield from _lists(text, "", _DEEPEST)


def _lists(value: Any, name: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if not depth:
        return
    if isinstance(value, str):
        if (data := _parsed(value)) is not None:
            yield from _lists(data, name, depth - 1)
        elif "\n" in value and len(lines := list(_delimited(value))) > 2:
            yield name, [dict(zip(lines[0], line, strict=True)) for line in lines[1:]]
    elif isinstance(value, dict):
        if len(value) > 1 and all(isinstance(each, dict) for each in value.values()):
            yield name, [{"": key, **each} for key, each in value.items()]
        for key, member in value.items():
            yield from _lists(member, str(key), depth - 1)
    elif isinstance(value, list | tuple):
        yield name, [_by_position(each) for each in value]
        for member in value:
            if not isinstance(member, int | float):
                yield from _lists(member, name, depth - 1)


def _by_position(row: Any) -> Any:
    """A database's row has no names for its columns, so they are numbered."""
    if not isinstance(row, list | tuple) or not any(isinstance(each, str) for each in row):
        return row
    return {f"#{place}": cell for place, cell in enumerate(row, 1)}


def _parsed(text: str) -> Any:
    """None for anything but a list or a dictionary."""
    if text.lstrip()[:1] not in ("[", "{"):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if len(text) > MOST_PARSED // 10:  # Python's parser takes far more time and memory.
            return None
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _delimited(text: str) -> Iterator[list[str]]:
    """The header and the rows. Lines of another width, such as a title, are passed over."""

    def lines() -> Iterator[str]:
        found = (each[0] for each in _LINE.finditer(text))
        return (each for each in found if each[0] != "#" and not _RULE.fullmatch(each))

    sample = list(islice(lines(), 8))
    for delimiter in "\t|,;":
        widths = [len(each) for line in sample for each in csv.reader([line], delimiter=delimiter)]
        width = max(widths, key=widths.count, default=0)
        if 1 < width <= _WIDEST and widths.count(width) >= max(len(widths) * 0.6, 3):
            for line in lines():
                quoted = '"' in line
                cells = (
                    next(csv.reader([line], delimiter=delimiter))
                    if quoted
                    else line.split(delimiter)
                )
                if len(cells) == width:
                    yield cells
            return


def _cells(value: Any, column: str, depth: int) -> Iterator[tuple[str, str]]:
    if not depth or value is None or isinstance(value, bool):
        return
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _cells(each, f"{column}.{key}".strip(". "), depth - 1)
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _cells(each, column, depth - 1)
    else:
        yield column, str(value).strip()
