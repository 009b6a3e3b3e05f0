"""The rows of a table: saved tests, a stored turn, typed lines, or a spreadsheet's rows."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError

from webui.base.errors import SettingsError
from webui.base.limits import MAX_UPLOAD_BYTES
from webui.base.records import Record
from webui.base.text import clip
from webui.base.yaml_files import first_problem
from webui.experiments.setup import ForkPoint
from webui.log.turns import Turn

from .case import SOUND_ANSWER, EvalCase, EvalTurn, Expectation

_LISTS = ("answer_contains", "answer_lacks", "answer_matches", "calls", "never_calls", "verdict")
_NAME_LISTS = ("calls", "never_calls", "verdict")
COLUMNS = ("message", "name", *_LISTS, "grounded", "no_tool_failure", "max_tokens")

_DELIMITERS = ",;\t"
_NO_DELIMITER = "\x1f"
_HEADER_WITHIN = 20
"""Lines. A title and notes may come before the header."""
_NAME_CHARS = 80
_THOUSANDS = re.compile(r"(?<=\d)[,. ](?=\d{3}(?!\d))")
_FENCED = re.compile(r"\A\s*```\w*\r?\n(.*)\n```\s*\Z", re.DOTALL)
"""As a chat model gives a table."""


class Case(Record):
    """One row of a table. It has one of `file`, `test`, `turn` and `problem`."""

    name: str
    file: str | None = None
    """A saved test's name in the evals folder."""
    test: EvalCase | None = None
    turn: ForkPoint | None = None
    problem: str | None = None
    """Why it cannot be run."""
    adk_file: str | None = None
    """The path of the ADK eval file that it is from. Such a case runs only live."""
    not_applied: list[str] = Field(default_factory=list)
    """What ADK would check of it, and a run here does not."""

    @classmethod
    def asking(cls, message: str, expect: Expectation = SOUND_ANSWER, name: str = "") -> Self:
        test = EvalCase(turns=[EvalTurn(user=message, expect=expect)])
        return cls(name=name or _short(message), test=test)

    @classmethod
    def repeating(cls, session_id: str, turn: Turn) -> Self:
        """All of the turn happens anew, after the same history."""
        message = turn.message
        point = ForkPoint(session_id=session_id, seq=message.seq if message else turn.started.seq)
        name = _short(message.text) if message else ""
        return cls(name=name or f"#{point.seq}", turn=point)


def cases_in(files: Iterable[Path]) -> list[Case]:
    return [Case(name=path.stem, file=path.name) for path in files]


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
        first = _short(next(iter(text.strip().splitlines()), ""))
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
    cases = [_case(f"{name}, line {line}", header, cells) for line, cells in rows]
    ignored = [title.strip() for title in titles if _column(title) not in ("", *COLUMNS)]
    return Sheet(cases, ignored)


def _find_header(lines: list[str]) -> tuple[int, str] | None:
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            cells = line.split(delimiter)
            if "message" in map(_column, cells):
                # With one column, nothing tells which sign its writer would have put in quotes.
                return index, delimiter if len(cells) > 1 else _NO_DELIMITER
    return None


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
        if title not in COLUMNS and (near := get_close_matches(title, absent, 1, 0.8)):
            raise SettingsError(
                f"{name} has a column `{title}`.",
                remedy=f"Did you mean `{near[0]}`?",
                case="misspelt_column",
            )


def _case(place: str, header: list[str], cells: list[str]) -> Case:
    titled = max(index for index, title in enumerate(header) if title) + 1
    if any(map(str.strip, cells[titled:])):
        raise SettingsError(
            f"{place} has more cells than the header.",
            remedy="Put quotes around text that holds the separator.",
            case="extra_cells",
        )
    row = {title: cell.strip() for title, cell in zip(header, cells, strict=False)}
    given = {title: cell for title, cell in row.items() if title in COLUMNS and cell}
    message, name = given.pop("message", ""), given.pop("name", "")
    if not message:
        raise SettingsError(
            f"{place} has no message.", remedy="Fill it in, or delete the row.", case="no_message"
        )
    try:
        checks = {title: _value(title, cell) for title, cell in given.items()}
        return Case.asking(message, Expectation(**checks) if checks else SOUND_ANSWER, name)
    except ValidationError as error:
        raise SettingsError(f"{place}: {first_problem(error)[1]}") from error


def _value(title: str, cell: str) -> Any:
    if title == "max_tokens":
        return _THOUSANDS.sub("", unicodedata.normalize("NFKC", cell))
    if title not in _LISTS:
        return cell
    values = re.split(r"[\s,;，、]+" if title in _NAME_LISTS else "\n", cell)
    return [each.strip() for each in values if each.strip()]


def _short(text: str) -> str:
    return clip(" ".join(text.split()), _NAME_CHARS)
