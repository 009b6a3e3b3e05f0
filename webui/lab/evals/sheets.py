"""Reads cases from a spreadsheet's rows or from typed lines."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from webui.base.errors import SettingsError
from webui.base.limits import MAX_UPLOAD_BYTES
from webui.base.yaml_files import first_problem

from . import promptfoo
from .case import Expectation
from .cases import Case, short

_NAME_LISTS = ("calls", "never_calls", "verdict")
_LISTS = ("answer_contains", "answer_lacks", "answer_matches", *_NAME_LISTS, "judge")
COLUMNS = ("message", "name", *_LISTS, "grounded", "no_tool_failure", "max_tokens")

_DELIMITERS = ",;\t"
_NO_DELIMITER = "\x1f"
_HEADER_WITHIN = 20
"""Lines. A title and notes may come before the header."""
_THOUSANDS = re.compile(r"(?<=\d)[,. ](?=\d{3}(?!\d))")
_FENCED = re.compile(r"\A\s*```\w*\r?\n(.*)\n```\s*\Z", re.DOTALL)
"""As a chat model gives a table."""


@dataclass(frozen=True, slots=True)
class Sheet:
    cases: list[Case]
    ignored: list[str] = field(default_factory=list)
    """The columns that mean nothing here."""


def refuse_workbook(name: str, data: bytes) -> None:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise SettingsError(f"{name} is a workbook.", remedy="Save it as CSV.", case="workbook")


def read_sheet(name: str, text: str) -> Sheet:
    """A `.txt` file may be bare messages. Any other needs a header."""
    sheet = read_lines(name, text) if name.lower().endswith(".txt") else _read_table(name, text)
    if sheet is None:
        first = short(next(iter(text.strip().splitlines()), ""))
        raise SettingsError(
            f"{name} has no column named `message`: "
            + (f"it begins with {first!r}." if first else "it is empty."),
            remedy=f"Give it a header row. The columns are: {', '.join(COLUMNS)}.",
            case="no_header",
        )
    if not sheet.cases:
        raise SettingsError(
            f"{name} holds no case.", remedy="Put one message in each row.", case="no_cases"
        )
    return sheet


def read_lines(name: str, text: str) -> Sheet:
    """One message a line, unless the text is a table, as when cells are pasted."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return _read_table(name, text) or Sheet([Case.asking(line) for line in lines])


def _read_table(name: str, text: str) -> Sheet | None:
    text = _FENCED.sub(r"\n\1", text.removeprefix("\ufeff"))
    lines = io.StringIO(text, newline=None).readlines()
    if not (found := _find_header(lines)):
        return None
    start, delimiter = found
    rows = _rows(name, lines, start, delimiter)
    _, titles = next(rows)
    header = [*map(_column, titles)]
    _check_header(name, header)
    body = list(rows)
    used = _promptfoo_variables(header, [cells for _, cells in body])
    message = "message" if "message" in header else _message_column(name, header, used)
    cases = [_case(f"{name}, line {line}", header, cells, message) for line, cells in body]
    ignored = [
        title.strip()
        for title, column in zip(titles, header, strict=True)
        if column not in ("", message, *COLUMNS, *used) and not promptfoo.is_used(column)
    ]
    return Sheet(cases, ignored)


def _find_header(lines: list[str]) -> tuple[int, str] | None:
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            cells = line.split(delimiter)
            if any(map(_marks_header, map(_column, cells))):
                # With one column, nothing tells which sign its writer would have put in quotes.
                return index, delimiter if len(cells) > 1 else _NO_DELIMITER
    return None


def _marks_header(column: str) -> bool:
    return column == "message" or column.startswith(promptfoo.EXPECTED)


def _promptfoo_variables(header: list[str], rows: list[list[str]]) -> set[str]:
    """Returns the columns that promptfoo's assertions quote."""
    return {
        variable.casefold()
        for cells in rows
        for title, cell in zip(header, cells, strict=False)
        if title.startswith(promptfoo.EXPECTED)
        for variable in promptfoo.variables_in(cell)
    }


def _message_column(name: str, header: list[str], quoted: set[str]) -> str:
    """promptfoo's columns have any names, and a template that we do not have joins them."""
    variables = [each for each in header if each and not each.startswith("__")]
    candidates = [each for each in variables if each not in (*quoted, *COLUMNS)] or variables
    if len(candidates) != 1:
        raise SettingsError(
            f"{name} does not say which column is the message: "
            + (f"it has {', '.join(candidates)}." if candidates else "it has only assertions."),
            remedy="Name the column to send `message`.",
            case="promptfoo_variables",
        )
    return candidates[0]


def _rows(
    name: str, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """Each with the line on which it begins. Empty rows are left out."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_UPLOAD_BYTES))
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise SettingsError(
            f"{name}, line {line}: {error}.",
            remedy='Close each quote, and write " in a cell as "".',
            case="open_quote",
        ) from error


def _column(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.strip().strip('"').strip().casefold())


def _check_header(name: str, header: list[str]) -> None:
    """A check under a misspelt title would never be made, and every run would seem to pass."""
    for title in filter(None, header):
        if title in COLUMNS and header.count(title) > 1:
            raise SettingsError(
                f"{name} has two columns named `{title}`.",
                remedy="Keep one. A cell may hold several values, one a line.",
                case="column_twice",
            )
        absent = [each for each in COLUMNS if each not in header]
        if "message" in absent:
            absent.remove("message")  # promptfoo's variable may have any name.
        if title.startswith("_") and not title.startswith(promptfoo.EXPECTED):
            absent.append(promptfoo.EXPECTED)
        if title not in COLUMNS and (near := get_close_matches(title, absent, 1, 0.8)):
            raise SettingsError(
                f"{name} has a column `{title}`.",
                remedy=f"Did you mean `{near[0]}`?",
                case="misspelt_column",
            )


def _case(place: str, header: list[str], cells: list[str], message_column: str) -> Case:
    titled = max(index for index, title in enumerate(header) if title) + 1
    if any(map(str.strip, cells[titled:])):
        raise SettingsError(
            f"{place} has more cells than the header.",
            remedy="Put quotes around text that holds the separator.",
            case="extra_cells",
        )
    row = {title: cell.strip() for title, cell in zip(header, cells, strict=False)}
    given = {title: cell for title, cell in row.items() if title in COLUMNS and cell}
    given.pop(message_column, None)
    message, name = row.get(message_column, ""), given.pop("name", "")
    if not message:
        raise SettingsError(
            f"{place} has no message.", remedy="Fill it in, or delete the row.", case="no_message"
        )
    try:
        checks = {title: _value(title, cell) for title, cell in given.items()}
        theirs = promptfoo.read_row(list(zip(header, cells, strict=False)), message)
        assertions = theirs.assertions.items if theirs.assertions else []
        # A judge's word alone must not pass an answer that would fail with no check at all.
        if not (checks.keys() - {"judge"} or theirs.not_applied) and all(
            each.is_judged for each in assertions
        ):
            checks["grounded"] = True
        expect = Expectation(**checks, promptfoo=theirs.assertions)
    except ValidationError as error:
        raise SettingsError(f"{place}: {first_problem(error)[1]}") from error
    except SettingsError as error:
        raise SettingsError(f"{place}: {error.message}", remedy=error.remedy) from error
    case = Case.asking(theirs.message, expect, name or theirs.description)
    case.not_applied = theirs.not_applied
    if message.startswith("file://") and any(map(promptfoo.is_used, header)):
        case.test, case.problem = None, "Its message is a file, which promptfoo alone loads."
    return case


def _value(title: str, cell: str) -> Any:
    if title == "max_tokens":
        return _THOUSANDS.sub("", unicodedata.normalize("NFKC", cell))
    if title not in _LISTS:
        return cell
    values = re.split(r"[\s,;，、]+" if title in _NAME_LISTS else "\n", cell)
    return [each.strip() for each in values if each.strip()]
