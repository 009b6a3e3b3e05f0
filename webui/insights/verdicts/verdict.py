"""A verdict and its problems, as plain data."""

import json
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, get_args

from webui.base.paths import STATIC_DIR

from ..evidence import Figure
from ..flags import Finding

VerdictKind = Literal["none", "disclosed", "unverified", "partial", "matched"]
Reason = Literal[
    "no_tools",
    "hidden_failure",
    "no_evidence",
    Finding,
    "conflicts",
    "admitted",
    "none_found",
    "worked_around",
    "printed_blank",
    "not_printed",
    "unreadable",
    "only_missing",
    "some_missing",
    "all_found",
    "weakly_found",
    "nothing_to_check",
]
ProblemKind = Literal[
    "failed_call", "worked_around", Finding, "skipped_tools", "different", "untraced"
]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """One row of evidence: a piece of the log, and where it stands."""

    text: str
    seq: int
    call_id: str | None = None


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing that stands against an answer."""

    kind: ProblemKind
    evidence: tuple[Excerpt, ...] = ()
    tool: str = ""
    cause: str = ""
    """For a failed call, the cause that chooses the remedy. See `cause_of`."""
    other_tools: tuple[str, ...] = ()
    """For a failed call, the tools that worked in the turn; once settled, those that stood in."""

    @property
    def is_finding(self) -> bool:
        return self.kind in get_args(Finding)

    @property
    def is_about_figures(self) -> bool:
        return self.kind in ("different", "untraced")

    @property
    def message(self) -> str:
        return in_english(f"problem.{self.kind}", tool=self.tool)

    @property
    def remedy_key(self) -> str:
        return f"remedy.{self.cause or self.kind}"

    @property
    def remedy(self) -> str:
        return in_english(self.remedy_key)

    def to_json(self) -> dict[str, object]:
        rows = [{"text": e.text, "seq": e.seq, "call_id": e.call_id} for e in self.evidence]
        words = {"message": self.message, "remedy": self.remedy}
        return {"kind": self.kind, "tool": self.tool or None, "evidence": rows, **words}


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: VerdictKind
    reason: Reason
    answer_seq: int
    invocation_id: str
    answer: str
    """The text that the figures' spans refer to."""
    ok: int
    empty: int
    failed: int
    """`ok`, `empty` and `failed` count this turn's Observations."""
    problem_call_ids: tuple[str, ...]
    """The ids of all failed and empty calls, including those that a retry made good."""
    figures: tuple[Figure, ...]
    problems: tuple[Problem, ...]
    settled: tuple[Problem, ...]
    """The findings that the user dismissed, and the failures for which another tool stood in."""
    parts: tuple[tuple[int, int], ...]
    """For each event of the answer, its sequence number and where its text starts in `answer`.
    There are several after Stop and Resume."""

    @property
    def found(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.source]

    @property
    def missing(self) -> list[Figure]:
        return [figure for figure in self.figures if not figure.source]

    @property
    def is_warning(self) -> bool:
        return self.kind in ("unverified", "disclosed")

    @property
    def called_tools(self) -> bool:
        return self.ok + self.empty + self.failed > 0

    @property
    def failed_calls(self) -> list[Excerpt]:
        """The failed and empty calls that nothing made good."""
        return [
            row for each in self.problems if each.kind == "failed_call" for row in each.evidence
        ]

    @property
    def failed_tools(self) -> list[str]:
        return [each.tool for each in self.problems if each.kind == "failed_call"]

    @property
    def label(self) -> str:
        """The word to show a reader. It is "matched" only when a result confirms a figure."""
        return "unchecked" if self.kind == "matched" and self.reason != "all_found" else self.kind

    @property
    def summary(self) -> str:
        return in_english(f"reason.{self.reason}")

    def figures_in(self, seq: int) -> list[Figure]:
        """Returns the figures in one event of the answer, with their spans in its text."""
        starts = dict(self.parts)
        start = starts.get(seq, 0)
        end = min((each for each in starts.values() if each > start), default=len(self.answer))
        return [
            replace(each, start=max(each.start - start, 0), end=min(each.end, end) - start)
            for each in self.figures
            if each.start < end and each.end > start
        ]


def in_english(key: str, **values: str) -> str:
    """Returns a line of the page's English catalogue, which the terminal and scripts share."""
    return _catalogue()[key].format(**values)


@cache
def _catalogue() -> dict[str, str]:
    words: dict[str, str] = json.loads((STATIC_DIR / "locales/en/verdict.json").read_bytes())
    return words
