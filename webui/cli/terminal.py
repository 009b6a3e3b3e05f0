"""Exit statuses, and text that cannot drive the terminal."""

import json
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

import click

# Control characters but tab and newline, and those that reverse the direction of what follows.
_ACTIVE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class ExitStatus(IntEnum):
    ANSWERED = 0
    FAILED = 1
    USAGE = 2
    DOUBTFUL = 3
    PAUSED = 4
    STOPPED = 130


def inert(text: str) -> str:
    """The text with its control characters spelt out, as JSON spells them."""
    return _ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def echo_json(value: object) -> None:
    click.echo(inert(json.dumps(value, ensure_ascii=False, indent=2)))


def table(rows: Iterable[Sequence[str]]) -> str:
    """Lays the rows out in columns, in which a Chinese character counts as two cells wide."""
    from tabulate import tabulate  # It is imported here to keep `--help` quick.

    return tabulate(rows, tablefmt="plain", disable_numparse=True)


def _status_of(error: BaseException) -> ExitStatus:
    from webui.base.errors import LimitExceededError, SessionNotFoundError, SettingsError
    from webui.hosting.errors import AppLoadError, AppNotFoundError, UnsupportedError

    wrong_usage = (
        AppLoadError,
        AppNotFoundError,
        LimitExceededError,
        SessionNotFoundError,
        SettingsError,
        UnsupportedError,
    )
    return ExitStatus.USAGE if isinstance(error, wrong_usage) else ExitStatus.FAILED


def report_error(error: BaseException) -> ExitStatus:
    from webui.base.errors import TurnscopeError
    from webui.base.keys import redact
    from webui.hosting.errors import AppLoadError

    if isinstance(error, AppLoadError) and error.failure.file and error.failure.traceback:
        click.echo(inert(error.failure.traceback), err=True)
    kind = "Error" if isinstance(error, TurnscopeError) else type(error).__name__
    click.echo(click.style(f"{kind}: ", fg="red", bold=True) + inert(redact(str(error))), err=True)
    return _status_of(error)
