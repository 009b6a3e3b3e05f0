"""Recognises a structured source, and totals its columns: JSON, a Python literal or a table."""

import ast
import csv
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from .units import MONEY_WORD

_LONGEST_PARSED = 250_000
"""Parsing JSON is one call, which holds up other threads and makes an object of every value."""
_DEEPEST = 12
_BATCH = 500
_OPENS = re.compile(r"""\s*(?:\{\s*["']|\[\s*["'\[{(\d-])""")
_LINE = re.compile(r"[^\r\n]{1,20000}")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?![\d.]))")
_NUMBER = re.compile(r" *[$€£¥]?(-?\d{1,15}(?:,\d{3})*(?:\.\d+)?) ?(?:[$€元]|EUR|USD)? *")
_QUANTITY = re.compile(r"qty|quantity|count|units|数量")


class Total(NamedTuple):
    """The sum of a column or, when `sum` is None, the count of a table's rows."""

    name: str
    rows: int
    sum: float | None = None


def is_json(text: str) -> bool:
    """Whether the text looks like JSON or a Python literal."""
    return bool(_OPENS.match(text)) and text[-20:].rstrip().endswith(("]", "}"))


def delimiter_of(text: str) -> str | None:
    """The character that divides the first lines of a table into equally many cells."""
    lines = [each[0] for each in islice(_LINE.finditer(text), 5)]
    if len(lines) < 2 or is_json(text):
        return None
    header = _THOUSANDS.sub("", lines[0]).replace(", ", "")  # Prose has commas too.
    for delimiter in (each for each in "\t|,;" if each in header):
        if len({len(row) for row in csv.reader(lines, delimiter=delimiter)}) == 1:
            return delimiter
    return None


def column_at(text: str, delimiter: str, place: int) -> str:
    """The heading of the table's column that holds this place."""
    header = next(_LINE.finditer(text))[0]
    before = re.split("[\r\n]", text[max(place - 2000, 0) : place])[-1]
    names, cells = (next(csv.reader([each], delimiter=delimiter)) for each in (header, before))
    index = max(len(cells) - 1, 0)
    return names[index].strip() if index < len(names) else ""


def totals_in(text: str) -> list[Total]:
    if delimiter := delimiter_of(text):
        return list(_table_totals(text, delimiter))
    if not is_json(text) or len(text) > _LONGEST_PARSED:
        return []
    for parse in (json.loads, ast.literal_eval):
        try:
            data = parse(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue  # The text only looks like this notation, so it has no columns.
        return [total for name, rows in _lists(data) for total in _list_totals(name, rows)]
    return []


def _table_totals(text: str, delimiter: str) -> Iterator[Total]:
    lines = (each[0] for each in _LINE.finditer(text) if each[0].strip("|-: "))
    rows = (next(csv.reader([line], delimiter=delimiter)) for line in lines)
    header, count = next(rows, []), 0
    sums: dict[int, float] = defaultdict(float)
    filled: Counter[int] = Counter()
    while batch := list(islice(rows, _BATCH)):
        count += len(batch)
        for index, column in enumerate(zip_longest(*batch, fillvalue="")):
            numbers = _numbers(column)
            sums[index] += sum(numbers)
            filled[index] += len(numbers)
    yield Total("", count)
    for index, name in enumerate(header):
        if filled[index] > 1:
            yield Total(name.strip(), filled[index], sums[index])


def _lists(data: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    """Yields each list under its field's name. A mapping of records is a list too."""
    if depth > _DEEPEST:
        return
    if isinstance(data, dict):
        if data and all(isinstance(each, dict) for each in data.values()):
            yield name, list(data.values())
        for key, value in data.items():
            yield from _lists(value, str(key), depth + 1)
    elif isinstance(data, list | tuple):
        yield name, list(data)
        for each in data:
            yield from _lists(each, name, depth + 1)


def _list_totals(name: str, rows: list[Any]) -> Iterator[Total]:
    yield Total(name, len(rows))
    cells: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for key, value in _fields(row):
            cells[key or name].append(str(value))
    columns = {key: numbers for key in cells if len(numbers := _numbers(cells[key])) > 1}
    yield from (Total(key, len(numbers), sum(numbers)) for key, numbers in columns.items())
    whole = [key for key in columns if len(columns[key]) == len(rows)]
    price = next((key for key in whole if MONEY_WORD.search(key.lower())), None)
    quantity = next((key for key in whole if _QUANTITY.search(key.lower())), None)
    if price and quantity:
        lines = zip(columns[price], columns[quantity], strict=True)
        yield Total(f"{price} × {quantity}", len(rows), sum(a * b for a, b in lines))


def _fields(row: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(row, dict) and depth < _DEEPEST:
        for key, value in row.items():
            yield from _fields(value, f"{name}.{key}".lstrip("."), depth + 1)
    elif isinstance(row, str | int | float):
        yield name, row


def _numbers(cells: Iterable[str]) -> list[float]:
    return [float(each[1].replace(",", "")) for each in map(_NUMBER.fullmatch, cells) if each]
