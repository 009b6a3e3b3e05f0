"""Errors and notices, which the runtime words in English, for readers of another language."""

from dataclasses import dataclass

from webui.base.errors import TurnscopeError

from .i18n import catalogue, language


@dataclass(frozen=True, slots=True)
class Problem:
    headline: str | None
    """None when the page's language has no words of its own for it."""
    message: str
    """Never translated, since it holds the provider's own words."""
    remedy: str | None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.headline, self.message, self.remedy)))


def problem(code: str, message: str, remedy: str | None = None, case: str | None = None) -> Problem:
    """`code` is an exception's name or a notice's code: its words are in `runtime.json`."""
    entries = catalogue(language())
    words = entries.get(f"runtime.{code}+{case}") or entries.get(f"runtime.{code}")
    if not isinstance(words, dict):
        return Problem(None, message, remedy)
    # Another library's error of the same name has no remedy, and ours would not help it.
    return Problem(words["headline"], message, remedy and words.get("remedy", remedy))


def problem_of(error: TurnscopeError) -> Problem:
    return problem(type(error).__name__, error.message, error.remedy, error.case)
