"""Reads the files that people write by hand: tests, lessons, demo scripts and about.yaml."""

from .editing import with_items, with_value
from .files import FileFormatError, first_problem, parse_yaml, read_text
from .readable_yaml import dump_yaml
from .schema import Data, Keyword, NotBlank, OneOrMany, Section, Versioned, check_version

__all__ = [
    "Data",
    "FileFormatError",
    "Keyword",
    "NotBlank",
    "OneOrMany",
    "Section",
    "Versioned",
    "check_version",
    "dump_yaml",
    "first_problem",
    "parse_yaml",
    "read_text",
    "with_items",
    "with_value",
]
