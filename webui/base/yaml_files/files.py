"""Reads a file into its schema, or says on which line it is wrong."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import TurnscopeError
from .readable_yaml import Document, Place, YamlError

M = TypeVar("M", bound=BaseModel)

_PROBLEMS = {
    "extra_forbidden": "unknown key",
    "missing": "this key is missing",
    "model_type": "expected `key: value` lines",
    "dict_type": "expected `key: value` lines",
    "string_type": "expected text. Put quotes around text that holds a colon or a bracket",
    "string_pattern_mismatch": "the text is blank",
    "too_short": "this is empty, or too short",
}


class FileFormatError(TurnscopeError, ValueError):
    def __init__(self, path: Path, problem: str, *, line: int | None = None) -> None:
        place = f"{path.parent.name}/{path.name}" + (f", line {line}" if line else "")
        super().__init__(f"{place}: {problem}")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FileFormatError(path, "it must be saved as UTF-8.") from error
    except OSError as error:
        raise FileFormatError(path, f"it cannot be read: {error.strerror}.") from error


def parse_yaml(schema: type[M], text: str, path: Path, *, after_line: int = 0) -> M:
    """`after_line` is the line of `path` that `text` follows, when it is only part of the file."""
    try:
        document = Document("\n" * after_line + text)
        return schema.model_validate(document.data)
    except YamlError as error:
        raise FileFormatError(path, f"{error}.", line=error.line) from error
    except ValidationError as error:
        place, problem = first_problem(error)
        raise FileFormatError(path, problem, line=document.line_of(place)) from error


def first_problem(error: ValidationError) -> tuple[Place, str]:
    # A misspelt key is also a missing one, and the misspelling is what to point at.
    first = min(error.errors(), key=lambda each: each["type"] == "missing")
    place = first["loc"]
    problem = _PROBLEMS.get(first["type"], first["msg"].removeprefix("Value error, "))
    if place:
        keys = (str(key + 1) if isinstance(key, int) else key for key in place)
        problem = f"{' > '.join(keys)}: {problem}"
    if first["type"] == "unknown_key":
        place += (first["ctx"]["key"],)
    return place, problem.rstrip(".") + "."
