"""Finds and reads a `.env`."""

import codecs
import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream

from webui.base.errors import SettingsError
from webui.base.keys import remember_keys
from webui.patches.environment import seeing_only
from webui.runtime.models.settings import ModelSettings

_NAME = re.compile(r"[\w.-]+")
_ESCAPED_PATH = re.compile(r"[C-Hc-h]:(?:\\.*)?[\a-\r]")
"""A drive, and then a control character: what is left of a path such as "C:\\temp"."""
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CURLY_QUOTES = ("“", "”", "‘", "’")


def env_candidates(folder: Path) -> list[Path]:
    """Where an app's `.env` may be, nearest first."""
    return [each / ".env" for each in (folder, *folder.parents)]


def remember_env_keys(folder: Path) -> None:
    """Learns the secrets of each `.env` that a program in the folder may load or print.

    The files are the program's own, so lines that we would refuse are passed over.
    """
    for path in [*env_candidates(folder.resolve()), *folder.glob(".env.*")]:
        if path.is_file() and os.access(path, os.R_OK):
            data = path.read_bytes()
            is_utf16 = data.startswith(_UTF16_MARKS)
            text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
            for binding in parse_stream(io.StringIO(text, newline=None)):
                remember_keys({binding.key or "": binding.value})


def read_env_file(path: Path) -> dict[str, str]:
    """The file's variables. A line that would be skipped or misread is refused by its number."""
    text = _read_text(path)
    for binding in parse_stream(io.StringIO(text)):
        if problem := _problem_in(binding):
            # The line itself is not quoted, since it may hold a key.
            raise SettingsError(
                f"Line {_line_of(binding)} of {path} {problem}.",
                # In double quotes, the \t of C:\temp would be a tab.
                remedy="Write it as NAME=value or NAME='value', or start it with #.",
            )
    with seeing_only({}):  # So that ${NAME} is never another app's.
        values = dotenv_values(stream=io.StringIO(text))
    return {name: value for name, value in values.items() if value is not None}


def settings_of(variables: Mapping[str, str | None], path: Path | None) -> ModelSettings:
    """The model settings in these variables. A bad value from the `.env` is named by its line."""
    try:
        return ModelSettings.from_env(variables)
    except SettingsError as error:
        name = error.message.partition(" ")[0]
        if path and path.is_file() and read_env_file(path).get(name, 0) == variables.get(name):
            bindings = parse_stream(io.StringIO(_read_text(path)))
            line = max(_line_of(each) for each in bindings if each.key == name)
            message = f"Line {line} of {path}: {error.message}"
            raise SettingsError(message, remedy=error.remedy, case=error.case) from None
        raise


def _read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    if data.startswith(_UTF16_MARKS) or data.count(0) > len(data) / 4:
        raise SettingsError(
            f"{path} is UTF-16 text.",
            remedy="Save it as UTF-8. (Windows PowerShell's > writes UTF-16.)",
        )
    lines = []
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if 0 in line:
            raise SettingsError(
                f"Line {number} of {path} holds a NUL character.", remedy="Type the line again."
            )
        try:
            lines.append(line.decode() + "\n")
        except UnicodeDecodeError as error:
            raise SettingsError(
                f"Line {number} of {path} is not UTF-8 text.", remedy="Save it as UTF-8."
            ) from error
    return "".join(lines)


def _line_of(binding: Binding) -> int:
    written = binding.original.string
    return binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")


def _problem_in(binding: Binding) -> str | None:
    if binding.error:
        return "is not a setting, or has a quote that is not closed"
    if binding.key is None:
        return None
    if "＝" in binding.key:
        return "has a full-width ＝"
    if not _NAME.fullmatch(binding.key):
        return "does not start with a variable's name and ="
    if binding.value and binding.value.startswith(_CURLY_QUOTES):
        return "has curly quotes around its value"
    if binding.value and _ESCAPED_PATH.match(binding.value):
        return "has a Windows path in double quotes, where \\t, \\n and the like are escapes"
    return None
