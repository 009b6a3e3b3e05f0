"""The one rule that gives an answer its verdict."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from webui.log import Outcome

from ..evidence import check_figures
from ..evidence.claims import Claim, Figure, Grounds, Span
from ..evidence.figures import find_mentions, fold
from .admissions import admits_failure
from .failures import CountedCall, claims_success, is_admitted, unresolved

_INSTRUCTION_CHARS = 50_000

VerdictKind = Literal["none", "disclosed", "unverified", "partial", "matched"]
Reason = Literal[
    "no_tools",
    "admitted",
    "no_evidence",
    "hidden_failure",
    "none_found",
    "conflicts",
    "only_missing",
    "some_missing",
    "all_found",
    "weakly_found",
    "nothing_to_check",
]


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: VerdictKind
    reason: Reason
    answer_seq: int
    invocation_id: str
    answer: str
    """The text that the spans refer to."""
    ok: int
    empty: int
    failed: int
    """The three count this turn's Observations."""
    problem_call_ids: tuple[str, ...]
    figures: tuple[Figure, ...]
    names: tuple[Span, ...] = ()
    """Always empty. The first release hinted at names that were in no source."""
    unresolved: tuple[CountedCall, ...] = ()
    """The failed and empty calls that nothing made good."""
    parts: tuple[tuple[int, int], ...] = ()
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
    def unresolved_tools(self) -> list[str]:
        return list(dict.fromkeys(each.passage.tool for each in self.unresolved))

    def is_one_of(self, kinds: Iterable[VerdictKind]) -> bool:
        """`none` is met by any turn that called no tool, though its figures are now checked."""
        called_nothing = not (self.called_tools or self.is_warning)
        return any(each == self.kind or (each == "none" and called_nothing) for each in kinds)

    def figures_in(self, seq: int) -> list[Figure]:
        """Those in one event of the answer, with their spans in its text."""
        starts = dict(self.parts)
        start = starts.get(seq, 0)
        end = min((each for each in starts.values() if each > start), default=len(self.answer))
        return [
            replace(each, start=max(each.start - start, 0), end=min(each.end, end) - start)
            for each in self.figures
            if each.start < end and each.end > start
        ]


@dataclass(frozen=True, slots=True)
class AnswerInContext:
    """An answer, with all that is known of its turn."""

    invocation_id: str
    answer: str
    parts: tuple[tuple[int, int], ...]
    calls: list[CountedCall]
    last_failures: list[CountedCall]
    """For a turn with no call: the failures that the session's calls ended on."""
    grounds: Grounds
    needs_evidence: bool
    shown: Callable[[], Sequence[Claim]]
    """The figures of the answers before it."""


def judge(case: AnswerInContext) -> tuple[Verdict, list[Claim]]:
    grounds = case.grounds
    has_calls = case.calls or grounds.earlier or grounds.failures
    is_checked = has_calls or case.needs_evidence or _is_instructed(case.answer, grounds)
    claims = check_figures(case.answer, grounds, case.shown) if is_checked else []
    still_open = unresolved(case.calls, case.answer, claims, grounds)
    still_open += [each for each in case.last_failures if claims_success(each, case.answer)]
    outcomes: Counter[Outcome] = Counter(each.outcome for each in case.calls)
    kind, reason = _decide(case, claims, still_open, outcomes["ok"])
    verdict = Verdict(
        kind=kind,
        reason=reason,
        answer_seq=case.parts[-1][0],
        invocation_id=case.invocation_id,
        answer=case.answer,
        ok=outcomes["ok"],
        empty=outcomes["empty"],
        failed=outcomes["error"],
        problem_call_ids=tuple(each.call_id for each in case.calls if each.outcome != "ok"),
        figures=tuple(each.figure for each in claims),
        unresolved=tuple(still_open),
        parts=case.parts,
    )
    return verdict, claims


def _is_instructed(answer: str, grounds: Grounds) -> bool:
    """Before any call, an answer is checked only if it and the instruction give amounts."""
    instruction = next((each for each in grounds.given if each.kind == "instruction"), None)
    return bool(instruction and _has_amount(instruction.text) and _has_amount(answer))


@lru_cache(maxsize=16)
def _has_amount(text: str) -> bool:
    return any(each.unit == "money" for each in find_mentions(fold(text[:_INSTRUCTION_CHARS])))


def _decide(
    case: AnswerInContext, claims: list[Claim], still_open: list[CountedCall], ok: int
) -> tuple[VerdictKind, Reason]:
    missing = [each for each in claims if not each.source]
    observed = [each for each in claims if each.source and each.source.kind == "observation"]
    if still_open:
        admitted = [each for each in still_open if is_admitted(each, case.answer, claims)]
        if not admitted or any(claims_success(each, case.answer) for each in still_open):
            return "unverified", "hidden_failure" if ok or observed else "no_evidence"
        if not missing:
            return "disclosed", "admitted"
        if not ok and not observed:
            return "unverified", "no_evidence"
    elif not ok and case.needs_evidence and (not claims or len(observed) < len(claims)):
        admits = admits_failure(case.answer) and not missing
        return ("disclosed", "admitted") if admits else ("unverified", "no_evidence")
    elif not case.calls and not claims:
        return "none", "no_tools"
    if any(each.standing != "missing" for each in missing):
        return "partial", "conflicts"
    if missing and len(missing) == len(claims):
        # With no call, they may be common knowledge.
        many = len(missing) > 1 and case.calls
        return ("unverified", "none_found") if many else ("partial", "only_missing")
    if missing:
        # The digits of a name, as in HAT069, are no part of a match.
        backed = any(each.source and each.mention.unit != "name" for each in claims)
        return "partial", "some_missing" if backed else "only_missing"
    if any(each.standing in ("found", "computed") for each in observed):
        return "matched", "all_found"
    return "matched", "weakly_found" if claims else "nothing_to_check"
