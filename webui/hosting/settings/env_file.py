"""Finds and reads a `.env`."""

import codecs
import io
import os
import re
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream

from webui.base.errors import SettingsError
from webui.base.keys import remember_keys
from webui.patches.environment import seeing_only

_NAME = re.compile(r"[\w.-]+")
_ESCAPED_PATH = re.compile(r"[C-Hc-h]:(?:\\.*)?[\a-\r]")
"""A drive, and then a control character: what is left of a path such as "C:\\temp"."""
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
            is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
            for binding in parse_stream(io.StringIO(text, newline=None)):
                remember_keys({binding.key or "": binding.value})


def read_env_file(path: Path) -> dict[str, str]:
    """The file's variables. A line that would be skipped or misread is refused by its number."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise _not_utf8(path) from error
    if "\0" in text:
        raise _not_utf8(path)
    for binding in parse_stream(io.StringIO(text)):
        if problem := _problem_in(binding):
            written = binding.original.string
            blank_lines = written[: len(written) - len(written.lstrip())].count("\n")
            # The line itself is not quoted, since it may hold a key.
            raise SettingsError(
                f"Line {binding.original.line + blank_lines} of {path} {problem}.",
                # In double quotes, the \t of C:\temp would be a tab.
                remedy="Write it as NAME=value or NAME='value', or start it with #.",
            )
    with seeing_only({}):  # So that ${NAME} is never another app's.
        values = dotenv_values(stream=io.StringIO(text))
    return {name: value for name, value in values.items() if value is not None}


def _not_utf8(path: Path) -> SettingsError:
    return SettingsError(
        f"{path} is not UTF-8 text.",
        remedy="Save it as UTF-8. (Windows PowerShell's > writes UTF-16.)",
    )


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
