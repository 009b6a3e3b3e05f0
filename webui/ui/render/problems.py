"""Errors and notices, which the runtime words in English, for readers of another language."""

from dataclasses import dataclass

from webui.base.errors import TurnscopeError

from .i18n import catalogue, language
from .sentences import translated


@dataclass(frozen=True, slots=True)
class Problem:
    headline: str | None
    """None when the page's language has no words of its own for it."""
    message: str
    remedy: str | None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.headline, self.message, self.remedy)))


def problem(code: str, message: str, remedy: str | None = None, case: str | None = None) -> Problem:
    """`code` is an exception's name or a notice's code. Its headline is in `runtime.json`."""
    entries = catalogue(language())
    headline = entries.get(f"runtime.{code}+{case}") or entries.get(f"runtime.{code}")
    if not isinstance(headline, str):
        return Problem(None, message, remedy)  # The error is a program's own, and so are its words.
    message = translated(message).removeprefix(headline).lstrip()
    return Problem(headline or None, message, remedy and translated(remedy))


def problem_of(error: TurnscopeError) -> Problem:
    return problem(type(error).__name__, error.message, error.remedy, error.case)
