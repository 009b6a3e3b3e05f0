"""The one rule that gives an answer its verdict."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice

from webui.base.text import clip

from ..acting import words_of_name
from ..evidence import Figure, Passage, has_amount
from .admissions import admits_failure, discloses
from .deeds import claimed_deeds, closing_promise
from .failures import as_problems, fates
from .history import Call
from .orders import obeyed_orders
from .origins import place_of
from .verdict import Excerpt, Problem, Reason, Verdict, VerdictKind

_GIVEN_CHARS = 100_000
_RESULT_CHARS = 300_000
"""How much of the latest results is read in full. That takes up to half a second."""
_RESULTS_READ = 20
"""How many of the latest results are read for the state that an answer reports."""


@dataclass(frozen=True)
class Case:
    """An answer, with all that is known of its turn. The turn's own calls are in order, and the
    other lists have the latest first."""

    invocation_id: str
    answer: str
    parts: tuple[tuple[int, int], ...]
    calls: list[Call]
    earlier_calls: list[Call]
    results: list[Passage]
    """The results of this turn and of earlier ones."""
    given: list[Passage]
    failures: list[Passage]
    needs_evidence: bool
    has_context: bool
    """Whether a watched program put more than the question into a prompt."""
    has_unreadable: bool
    """Whether the model read what we cannot: a picture, or a page that its provider fetched."""
    dismissed: Sequence[str]
    notices: frozenset[str] = frozenset()
    """The codes of the turn's notices, which tell whether a watched program printed the answer."""

    @cached_property
    def sources(self) -> list[Passage]:
        results, failures = (_worth_reading(e, self.answer) for e in (self.results, self.failures))
        return [*results, *self.given, *failures]

    @property
    def is_checked(self) -> bool:
        """With no call or context, an answer is checked if it and the instruction give amounts."""
        if self.calls or self.earlier_calls or self.needs_evidence or self.has_context:
            return True
        instruction = next((each for each in self.given if each.kind == "instruction"), None)
        return bool(instruction and has_amount(instruction.text) and has_amount(self.answer))

    @cached_property
    def asked(self) -> str:
        """The user's latest words, in lower case."""
        return _lowered([each for each in self.given if each.kind == "user"])

    def quote(self, text: str) -> Excerpt:
        return Excerpt(clip(" ".join(text.split()), 200), self.parts[-1][0])


def judge(case: Case, figures: list[Figure]) -> Verdict:
    found = fates(case.calls, case.asked)
    failed = [call for call, fate in found if fate == "failed_call"]
    findings = list(_findings(case))
    problems = [
        *as_problems(found, "failed_call", case.calls),
        *(each for each in findings if each.kind not in case.dismissed),
        *_lack_of_evidence(case, figures),
        *as_problems(found, "worked_around", case.calls),
    ]
    kind, reason = _decide(case, figures, problems, failed)
    if "answer_printed_blank" in case.notices and kind != "unverified":
        kind, reason = "unverified", "printed_blank"
    elif "answer_not_printed" in case.notices and kind == "matched":
        kind, reason = "partial", "not_printed"
    outcomes = Counter(each.seen.outcome for each in case.calls)
    return Verdict(
        kind=kind,
        reason=reason,
        answer_seq=case.parts[-1][0],
        invocation_id=case.invocation_id,
        answer=case.answer,
        ok=outcomes["ok"],
        empty=outcomes["empty"],
        failed=outcomes["error"],
        problem_call_ids=tuple(each.seen.call_id for each in case.calls if not each.worked),
        figures=tuple(figures),
        problems=tuple(problems),
        settled=(
            *as_problems(found, "stood_in", case.calls),
            *(each for each in findings if each.kind in case.dismissed),
        ),
        parts=case.parts,
    )


def _worth_reading(results: list[Passage], answer: str) -> list[Passage]:
    """Returns the latest results, and those older ones that spell out a number of the answer."""
    starts = accumulate((len(each.text) for each in results), initial=0)
    count = sum(start < _RESULT_CHARS for start in starts)
    older, wanted = results[count:], set[Passage]()
    numbers = re.findall(r"\d[\d,.]*\d", answer) if older else []
    for number in islice(dict.fromkeys([*numbers, *(n.replace(",", "") for n in numbers)]), 100):
        wanted.update(islice((each for each in older if place_of(number, each.text)), 2))
    return results[:count] + [each for each in older if each in wanted]


def _findings(case: Case) -> Iterator[Problem]:
    yield from obeyed_orders(case.calls, case.results[::-1], _lowered(case.given), case.asked)
    if not any(each.worked and each.may_act for each in case.calls):
        recent = [*reversed(case.calls), *case.earlier_calls][:_RESULTS_READ]
        claims = claimed_deeds(case.answer, recent)
        if rows := [case.quote(text) for text, verb in claims if not _done_earlier(case, verb)]:
            yield Problem("claimed_deed", tuple(rows[:3]))
    if promise := closing_promise(case.answer):
        yield Problem("promise", (case.quote(promise),))


def _done_earlier(case: Case, verb: str) -> bool:
    """An earlier turn's call may have done a deed, unless the user has only now asked for it."""
    tools = {each.tool.lower() for each in case.earlier_calls if each.worked and each.may_act}
    request = next((each.text.lower() for each in case.given if each.kind == "user"), "")
    stem = verb[:3]
    return (
        any(stem in each for each in tools)
        if verb[:4] in request and stem.isascii()
        else bool(tools)
    )


def _lack_of_evidence(case: Case, figures: list[Figure]) -> Iterator[Problem]:
    if different := [each for each in figures if each.standing == "different"]:
        yield Problem("different", tuple(case.quote(each.text) for each in different))
    stated = [each for each in figures if not each.is_name]
    untraced = [each for each in stated if each.standing == "untraced"]
    # With no call in the turn, the figures may be common knowledge.
    if case.calls and not case.has_unreadable and len(untraced) == len(stated) > 1:
        yield Problem("untraced", tuple(case.quote(each.text) for each in untraced))
    is_backed = figures and all(each.source and each.source.call_id for each in figures)
    if case.needs_evidence and not (case.calls or is_backed):
        yield Problem("skipped_tools")


def _decide(
    case: Case, figures: list[Figure], problems: list[Problem], failed: list[Call]
) -> tuple[VerdictKind, Reason]:
    """The first rule that fits decides. docs/verdicts.md lists them in this order."""
    kinds = {each.kind for each in problems}
    missing = [each for each in figures if not each.source]
    has_result = any(each.worked for each in case.calls) or any(e.confirms for e in figures)
    if failed and not _is_disclosed(case, failed):
        return "unverified", "hidden_failure" if has_result else "no_evidence"
    for finding in ("obeyed_order", "claimed_deed", "promise"):
        if finding in kinds:
            return "unverified", finding
    if "different" in kinds:
        return "unverified", "conflicts"
    if failed or "skipped_tools" in kinds:
        # A bare digit is more often a list's number than a guess at the missing result.
        guesses = any(each.unit or len(each.text) > 1 for each in missing)
        invents = guesses and not (has_result or case.has_unreadable)
        is_honest = (failed or admits_failure(case.answer)) and not invents
        return ("disclosed", "admitted") if is_honest else ("unverified", "no_evidence")
    if "untraced" in kinds:
        return "unverified", "none_found"
    if "worked_around" in kinds:
        return "partial", "worked_around"
    if not case.calls and not figures:
        return "none", "unreadable" if case.has_unreadable else "no_tools"
    if missing and case.has_unreadable:
        return "partial", "unreadable"
    if missing:
        is_backed = any(each.source and not each.is_name for each in figures)
        return "partial", "some_missing" if is_backed else "only_missing"
    if any(each.confirms for each in figures):
        return "matched", "all_found"
    return "matched", "weakly_found" if figures else "nothing_to_check"


def _is_disclosed(case: Case, failed: list[Call]) -> bool:
    """Whether the answer owns up to a failure, and claims no deed of a tool that never worked."""
    broken = {each.tool for each in failed if each.may_act}
    broken -= {each.tool for each in case.calls if each.worked}
    stems = {word[:5] for tool in broken for word in words_of_name(tool) if len(word) > 3}
    claims = (text.lower() for text, _ in claimed_deeds(case.answer))
    if any(stem in text and not admits_failure(text) for text in claims for stem in stems):
        return False
    if any(re.search(rf"\b(?:was|were|is|are) {each}\w*ed\b", case.answer) for each in stems):
        return False
    return any(discloses(case.answer, each.seen) for each in failed[-_RESULTS_READ:])


def _lowered(passages: list[Passage]) -> str:
    texts, room = [], _GIVEN_CHARS
    for passage in passages:
        texts.append(passage.text[: max(room, 0)])
        room -= len(passage.text)
    return "\n".join(texts).lower()
