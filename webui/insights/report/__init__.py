"""A session as a short text or as data, for a terminal, a coding assistant and a judge."""

from .quoting import DATA_NOTICE, block, name_of, quoted
from .rows import Row, rows_of, whole_text
from .text import report_text
from .turns import SessionReport, TurnReport

__all__ = [
    "DATA_NOTICE",
    "Row",
    "SessionReport",
    "TurnReport",
    "block",
    "name_of",
    "quoted",
    "report_text",
    "rows_of",
    "whole_text",
]
