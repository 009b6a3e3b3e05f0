"""Reads the rows of promptfoo's CSV, and applies its assertions that need no code."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import NamedTuple, NoReturn

from pydantic import Field

from webui.base.errors import SettingsError
from webui.base.patterns import is_found
from webui.base.yaml_files import Section

from .matching import plain_typography

EXPECTED = "__expected"
_USED_COLUMNS = ("__description", "__prefix", "__suffix", "__threshold")

_ASSERTION = re.compile(r"(not-)?([a-z][a-z\d-]*)(?:\([\d.]+\))?(?::(.*))?", re.DOTALL)
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_OBJECT_START = re.compile(r'\{\s*["}]')
_OTHER_KINDS = re.compile(
    r"(?:is|contains|context|trace|model-graded|rouge|perplexity)-.+|answer-relevance|bleu|"
    r"classifier|conversation-relevance|cost|eval|factuality|file|finish-reason|fn|g-eval|gleu|"
    r"guardrails|javascript|latency|levenshtein|meteor|moderation|perplexity|pi|"
    r"python|ruby|similar|skill-used|tool-call-f1|trajectory|webhook|word-count"
)
"""These are promptfoo's kinds that we cannot apply. A cell of no known kind means `equals`."""


def _is_json(answer: str) -> bool:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    with suppress(ValueError, RecursionError):
        json.loads(answer, parse_constant=refuse)
        return True
    return False


def _contains_json(answer: str) -> bool:
    for start in _OBJECT_START.finditer(answer):
        with suppress(ValueError, RecursionError):
            json.JSONDecoder().raw_decode(answer, start.start())
            return True
    return False


_TEXT_TESTS: dict[str, Callable[[str, list[str]], bool]] = {
    "equals": lambda answer, items: answer in items,
    "starts-with": lambda answer, items: answer.startswith(tuple(items)),
    "contains": lambda answer, items: any(each in answer for each in items),
    "contains-any": lambda answer, items: any(each in answer for each in items),
    "contains-all": lambda answer, items: all(each in answer for each in items),
}
_IGNORING_CASE = ("icontains", "icontains-any", "icontains-all")
_JSON_TESTS = {"is-json": _is_json, "contains-json": _contains_json}
_JUDGED = ("llm-rubric", "grade")
_APPLIED_KINDS = (*_TEXT_TESTS, *_IGNORING_CASE, *_JSON_TESTS, *_JUDGED, "regex")


class Assertion(Section):
    kind: str
    value: str = ""
    negated: bool = False

    def __str__(self) -> str:
        return "not-" * self.negated + self.kind + (f": {self.value}" if self.value else "")

    @property
    def is_judged(self) -> bool:
        return self.kind in _JUDGED

    def passes(self, answer: str, met: Collection[str]) -> bool:
        if self.is_judged:
            found = self.value in met
        elif self.kind == "regex":
            found = is_found(self.value, answer)
        elif self.kind in _JSON_TESTS:
            found = _JSON_TESTS[self.kind](answer)
        else:
            is_list = self.kind.endswith(("-any", "-all"))
            items = self.value.split(",") if is_list else [self.value]
            texts = [plain_typography(each).strip() for each in (answer, *items)]
            if self.kind in _IGNORING_CASE:
                texts = [each.lower() for each in texts]
            found = _TEXT_TESTS[self.kind.removeprefix("i")](texts[0], [*filter(None, texts[1:])])
        return found != self.negated


class Assertions(Section):
    items: list[Assertion]
    threshold: float | None = Field(default=None, ge=0, le=1)
    """The share of the assertions that must pass. Without it, all must."""

    @property
    def rubrics(self) -> list[str]:
        return [each.value for each in self.items if each.is_judged]

    def failed(self, answer: str, met: Collection[str] = ()) -> list[Assertion]:
        """Returns the assertions that fail, or nothing if enough of them pass.

        `met` holds the rubrics that the judge found met.
        """
        failed = [each for each in self.items if not each.passes(answer, met)]
        share = (len(self.items) - len(failed)) / len(self.items)
        return failed if share < (self.threshold or 1) else []


class Row(NamedTuple):
    message: str
    description: str
    assertions: Assertions | None
    not_applied: list[str]


def is_used(column: str) -> bool:
    return column.startswith(EXPECTED) or column in _USED_COLUMNS


def variables_in(cell: str) -> list[str]:
    return _VARIABLE.findall(cell)


def read_row(cells: list[tuple[str, str]], message: str) -> Row:
    """`cells` pairs each column's title with the row's text in it."""
    row, applied, not_applied = dict(cells), [], []
    for title, cell in cells:
        if title.startswith(EXPECTED) and cell.strip():
            assertion = _parse(cell.strip(), row)
            if _can_apply(assertion):
                applied.append(assertion)
            else:
                not_applied.append(str(assertion))
    threshold = row.get("__threshold", "").strip().replace(",", ".")
    if threshold and not_applied:
        applied = []  # The share that passes cannot be known.
    return Row(
        row.get("__prefix", "") + message + row.get("__suffix", ""),
        row.get("__description", "").strip(),
        Assertions.model_validate({"items": applied, "threshold": threshold or None})
        if applied
        else None,
        not_applied,
    )


def _parse(cell: str, variables: Mapping[str, str]) -> Assertion:
    negated, kind, value = None, "equals", cell
    found = _ASSERTION.fullmatch(cell)
    if found and (found[2] in _APPLIED_KINDS or _OTHER_KINDS.fullmatch(found[2])):
        negated, kind, value = found.groups(default="")
    value = _VARIABLE.sub(lambda each: variables.get(each[1].casefold(), each[0]), value).strip()
    if kind in _APPLIED_KINDS and kind not in _JSON_TESTS and not value.strip(", "):
        raise SettingsError(f"`{cell}` has nothing to compare with.")
    if kind == "regex":
        is_found(value, "")  # A mistake in the pattern is reported before anything runs.
    return Assertion(kind=kind, value=value, negated=bool(negated))


def _can_apply(assertion: Assertion) -> bool:
    """A schema, a file and a template beyond `{{name}}` are left to promptfoo."""
    if assertion.kind in _JSON_TESTS:
        return not assertion.value
    is_literal = not re.search(r"\Afile://|\{[{%]", assertion.value)
    return assertion.kind in _APPLIED_KINDS and is_literal
