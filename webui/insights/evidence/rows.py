"""Notices a real figure that is given for the wrong row, such as one flight's price for another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from .claims import Claim, Grounds, Term
from .figures import Date, find_mentions, fold
from .prose import clause_at, sentence_at
from .sources import Passage, Wanted
from .tables import Row, row_of, tables_in

_MOST_CHARS = 60_000
_MOST_PASSAGES = 20
_LINES_UP = 8
_DATE = re.compile(r"([12]\d{3})-(\d\d)-(\d\d)(?!\d)")
_NAME = re.compile(r"(?=.*[^\W\d_])[^\n]{2,40}")
_CODE = re.compile(r"[A-Za-z]+[-_]?\d[A-Za-z\d_]*")
"""Such a name picks out a row better than a word does."""
_FIGURE_CELL = re.compile(r"[-$€£¥]{0,2}\d[\d.,:]*(?: ?[^\d\s]{1,8})?")
_OF_SEVERAL_ROWS = re.compile(
    r"\b(?:between|rang\w+|respectively|unlike|instead of|compared (?:to|with))"
    r"|\bfrom .{1,30} to \S*\d|\d(?:st|nd|rd|th)? and \d|分别|之间|相比"
)
_NOT_OF_ONE_ROW = re.compile(
    r"\b(?:than|other|others|another|instead|except|compared|versus|vs|rest|next|previous"
    r"|total|average|overall|since|until|before|after|following|later|earlier)\b"
    r"|比|其他|其余|另|除|共|总|合计|平均|之[后前]"
)
_NAMES_THE_ITEM = re.compile(rf"[^\d$€£¥]*{_CODE.pattern}[^$€£¥元]*\Z")
"""A line such as "- Flight number: HAT041", which gives no price of its own."""
_ITEM = re.compile(r"( *)[-*•] ")


@dataclass(frozen=True, slots=True)
class _Table:
    rows: list[Row]
    labels: list[dict[str | Date, str]]
    """For each row, what it goes by: in the form that is sought, and as it is written."""

    def has_only_figures_in(self, column: str) -> bool:
        """Unlike the `value` of a list of names and values, whose rows cannot be compared."""
        cells = [cell for row in self.rows for cell in row.get(column, ()) if cell]
        return all(map(_FIGURE_CELL.fullmatch, cells))

    @property
    def has_codes(self) -> bool:
        return any(map(_CODE.fullmatch, self.labels[0].values()))

    @property
    def is_dated(self) -> bool:
        return any(isinstance(each, Date) for each in self.labels[0])


def check_rows(claims: Sequence[Claim], grounds: Grounds) -> None:
    """Refuses each figure that other rows hold, but none of those that the answer names."""
    passages = [each for each in grounds.observed[:_MOST_PASSAGES] if len(each.text) <= _MOST_CHARS]
    tables: dict[Passage, list[_Table]] = {}

    def tables_of(passage: Passage) -> list[_Table]:
        if passage not in tables:
            tables[passage] = [*_tables(passage.text), *_calls_as_table(passage, grounds.fresh)]
        return tables[passage]

    for claim in claims:
        if not (claim.hit and claim.hit.passage in passages and _is_a_cell(claim)):
            continue
        home = claim.hit.passage
        if not tables_of(home) or _speaks_of_several_rows(claim):
            continue
        alike = [table for each in passages if each.tool == home.tool for table in tables_of(each)]
        named = [(label, t.rows[n], t) for t in alike for n, label in _named(claim, t).items()]
        if not (instead := _instead(claim, tables_of(home), named)):
            continue
        label, column, cell = instead
        # A fee in the instruction may equal some row's price, unless the answer calls it that.
        says_column = any(word in claim.clause for word in _column_words(column))
        if not says_column and claim.find(grounds.given):
            continue
        if not any(_allows(claim, each, tables_of(each)) for each in passages):
            claim.refuse("wrong_row", Term(f"{label}: "), place_of(label, cell, passages))


def _is_a_cell(claim: Claim) -> bool:
    """Unlike a date, the digits of a name, or the 3 of "a 3-hour total"."""
    mention = claim.mention
    is_part = mention.unit == "name" or claim.answer.startswith("-", mention.end)
    return claim.written[0].isdigit() and not (mention.dates or is_part)


def _speaks_of_several_rows(claim: Claim) -> bool:
    return bool(_NOT_OF_ONE_ROW.search(claim.clause) or _OF_SEVERAL_ROWS.search(claim.sentence))


def _column_words(column: str) -> list[str]:
    return [each.removesuffix("s") for each in re.findall(r"[a-z]{4,}", column.lower())]


def named_rows(claim: Claim, passages: list[Passage]) -> Iterator[tuple[Passage, str, Row]]:
    """The rows that the words around a figure name, each with its name."""
    for passage in passages[:_MOST_PASSAGES]:
        tables = _tables(passage.text) if len(passage.text) <= _MOST_CHARS else []
        rows = {
            label: (passage, label, table.rows[index])
            for table in tables
            for index, label in _named(claim, table, skip=1).items()
        }
        yield from rows.values()


def _instead(
    claim: Claim, tables: list[_Table], named: list[tuple[str, Row, _Table]]
) -> tuple[str, str, str] | None:
    """A named row, the column in which another has the figure, and its own cell there."""
    if not named or any(_column(claim, row) or _is_cut_short(claim, row) for _, row, _ in named):
        return None
    if len(named) > 1 and _DATE.match(named[0][0]) and "." not in claim.written:
        return None  # A round figure for a day of many readings is a summary of them.
    for table in tables:
        column = next(filter(None, (_column(claim, row) for row in table.rows)), None)
        if column is not None and table.has_only_figures_in(column):
            for label, row, its_table in named:
                if (cells := row.get(column)) and its_table.has_only_figures_in(column):
                    return label, column, cells[0]
    return None


def _is_cut_short(claim: Claim, row: Row) -> bool:
    """Whether the figure is one of the row's with its decimals dropped."""
    return any(cell.startswith(f"{claim.written}.") for cells in row.values() for cell in cells)


def _allows(claim: Claim, passage: Passage, tables: list[_Table]) -> bool:
    """Whether a passage has the figure in a row that is named, or in no row at all."""
    if not claim.find([passage]):
        return False
    holding = [each for each in tables if any(_column(claim, row) for row in each.rows)]
    return not holding or any(
        _column(claim, table.rows[index]) for table in holding for index in _named(claim, table)
    )


def _column(claim: Wanted, row: Row) -> str | None:
    """The column in which a row has the figure."""
    cells = {Passage(cell): column for column, cells in row.items() for cell in cells}
    hit = claim.find(list(cells), loosely=True)
    return cells[hit.passage] if hit else None


def _named(claim: Claim, table: _Table, skip: int = 0) -> dict[int, str]:
    """The rows that the words nearest to the figure name, after `skip` of its `_scopes`."""
    for scope in _scopes(claim.answer, claim.mention.start, claim.mention.end)[skip:]:
        dates = _dates(scope) if table.is_dated else []
        by_code = table.has_codes and _CODE.search(scope)
        named = {
            index: written
            for index, labels in enumerate(table.labels)
            for label, written in labels.items()
            if (_has_name(scope, label) if isinstance(label, str) else _has_date(dates, label))
            and (not by_code or _CODE.fullmatch(written))
        }
        if named or by_code:
            return named
    return {}


@lru_cache(maxsize=8)
def _scopes(text: str, start: int, end: int) -> list[str]:
    """Its clause, its sentence so far, and then the lines of its list that name it."""
    clause, sentence = clause_at(text, start, end), sentence_at(text, start, end)
    scopes = [text[slice(*clause)], text[sentence[0] : end]]
    *above, line = text[max(start - 800, 0) : end].split("\n")
    if item := _ITEM.match(line):
        names = []
        for upper in takewhile(str.strip, reversed(above[-_LINES_UP:])):
            if not upper.startswith((item[0], f"{item[1]} ")):
                names.append(upper)
                break
            if _NAMES_THE_ITEM.match(upper):
                names.append(upper)
        scopes.append("\n".join(names))
    return scopes


def _has_name(scope: str, name: str) -> bool:
    return name in scope and (
        not name.isascii() or bool(re.search(rf"(?<![a-z\d]){re.escape(name)}s?(?![a-z\d])", scope))
    )


@lru_cache(maxsize=64)
def _dates(scope: str) -> list[Date]:
    dates = [date for each in find_mentions(scope) for date in each.dates]
    # Two dates are the ends of a period, and a figure may be of any day between.
    return dates if len(dates) == 1 else []


def _has_date(dates: list[Date], label: Date) -> bool:
    return any(all(a in (None, b) for a, b in zip(date, label, strict=True)) for date in dates)


@lru_cache(maxsize=32)
def _tables(text: str) -> list[_Table]:
    if "[" not in text and "\n" not in text and text.count("{") < 2:
        return []
    return [table for rows in tables_in(text) if (table := _labelled(rows, rows))]


def _calls_as_table(passage: Passage, fresh: list[Passage]) -> Iterator[_Table]:
    """Short results of one tool are rows too, which go by their arguments and codes."""
    calls = [each for each in fresh[:_MOST_PASSAGES] if each.tool == passage.tool]
    if len(calls) > 1 and passage in calls and all(len(each.text) < 400 for each in calls):
        rows = [_result_as_row(each.text) for each in calls]
        names = [_codes(row) | row_of(call.args) for row, call in zip(rows, calls, strict=True)]
        if table := _labelled(rows, names):
            yield table


def _codes(row: Row) -> Row:
    return {column: cells for column, cells in row.items() if all(map(_CODE.fullmatch, cells))}


def _result_as_row(text: str) -> Row:
    table = next(tables_in(f"[{text}]"), None)
    return table[0] if table else {"result": [text]}


def _labelled(rows: list[Row], names: list[Row]) -> _Table | None:
    """Rows go by the columns of words or dates that tell them apart best."""
    if len(rows) < 2:
        return None
    columns = {
        column: [{_label(cell): cell for cell in row.get(column, ())} for row in names]
        for column in names[0]
        if all(len(row.get(column, ())) == 1 and _label(row[column][0]) for row in names)
    }
    variety = {column: len({tuple(each) for each in cells}) for column, cells in columns.items()}
    best = max(variety.values(), default=0)
    chosen = [
        cells
        for column, cells in columns.items()
        if variety[column] > 1
        and (variety[column] == best >= len(rows) / 2 or any(isinstance(x, Date) for x in cells[0]))
    ]
    if not chosen:
        return None
    labels = [
        {label: cell for cells in chosen for label, cell in cells[index].items() if label}
        for index in range(len(rows))
    ]
    return _Table(rows, labels)


def _label(cell: str) -> str | Date | None:
    if date := _DATE.match(cell):
        return Date(*map(int, date.groups()))
    return fold(cell) if _NAME.fullmatch(cell) and not cell[0].isdigit() else None


def place_of(label: str, cell: str, passages: list[Passage]) -> Term:
    """The cell, linked to where it stands nearest to its label."""
    for passage in passages:
        if label in passage.text or label in str(passage.args):
            after = max(passage.text.find(label), 0)
            whole = re.compile(rf"(?<![\d.]){re.escape(cell)}(?!\d)")
            if match := whole.search(passage.text, after) or whole.search(passage.text):
                return Term(cell[:60], passage.source(*match.span()))
    return Term(cell[:60])
