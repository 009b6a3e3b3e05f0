"""Computes ADK's `tool_trajectory_avg_score` and `response_match_score` as ADK does."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Annotated, Any, Literal

import regex
from pydantic import BeforeValidator, Field

from webui.base.records import Record
from webui.log.content import FunctionCall
from webui.log.turns import Turn

from .adk_judged import JudgedCriterion, JudgedScore
from .checks import calls_in, describe_calls
from .results import Difference

TRAJECTORY, RESPONSE_MATCH = "tool_trajectory_avg_score", "response_match_score"

_CJK = r"\u4e00-\u9fff\u3040-\u30ff\uac00-\ud7af"
_UNSPACED = r"\u0e00-\u0eff\u1780-\u17ff\u1000-\u109f"
_TOKEN = regex.compile(
    rf"[{_CJK}&&[\p{{L}}\p{{N}}\p{{M}}]]|[{_UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*"
    rf"|(?:[[\p{{L}}\p{{N}}]--[{_CJK}{_UNSPACED}]]|[\p{{M}}--[{_CJK}]])+",
    regex.V1,
)
"""A token is a CJK character, a letter and its marks in a script like Thai, or else a word."""
_LONGEST_UNSTEMMED = 3


def _match_type(given: Any) -> Any:
    """ADK takes the number of a match type, or its name in any common spelling."""
    names = {"0": "EXACT", "1": "IN_ORDER", "2": "ANY_ORDER"}
    name = regex.sub("[- ]", "_", str(given).strip().upper())
    return names.get(name, name)


class Criterion(JudgedCriterion):
    """An entry of `criteria` in `test_config.json`. Only the trajectory has a match type."""

    match_type: Annotated[
        Literal["EXACT", "IN_ORDER", "ANY_ORDER"], BeforeValidator(_match_type)
    ] = "EXACT"
    ignore_args: bool = False


class Reference(Record):
    """What an eval file expects of one turn."""

    calls: list[FunctionCall]
    answer: str


class AdkScores(Record):
    """Each score is an average over the turns of a case, and must reach its threshold."""

    references: list[Reference]
    trajectory: Criterion | None = None
    response_match: Criterion | None = None
    judged: list[JudgedScore] = Field(default_factory=list)

    def check(self, turns: Sequence[Turn]) -> Iterator[Difference]:
        pairs = list(zip(self.references, turns, strict=True))
        if criterion := self.trajectory:
            calls = [(wanted.calls, calls_in(turn, nested=False)) for wanted, turn in pairs]
            scores = [float(calls_match(*each, criterion)) for each in calls]
            if (average := mean(scores)) < criterion.threshold:
                worst = scores.index(min(scores))
                expected, made = map(describe_calls, calls[worst])
                detail = f"- {expected}\n+ {made}"
                threshold, score = f"{criterion.threshold:g}", f"{average:.4g}"
                yield Difference(worst + 1, "trajectory_score", threshold, score, detail)
        if criterion := self.response_match:
            answers = [(wanted.answer, _final_response(turn)) for wanted, turn in pairs]
            scores = [rouge_1(*each) for each in answers]
            if (average := mean(scores)) < criterion.threshold:
                worst = scores.index(min(scores))
                detail = "- {}\n+ {}".format(*answers[worst])
                threshold, score = f"{criterion.threshold:g}", f"{average:.4g}"
                yield Difference(worst + 1, "response_score", threshold, score, detail)


def calls_match(
    expected: Sequence[FunctionCall], made: Sequence[FunctionCall], criterion: Criterion
) -> bool:
    wanted, seen = (
        [(call.name, None if criterion.ignore_args else call.args) for call in calls]
        for calls in (expected, made)
    )
    if criterion.match_type == "IN_ORDER":
        rest = iter(seen)
        return all(each in rest for each in wanted)
    if criterion.match_type == "ANY_ORDER":
        return all(wanted.count(each) <= seen.count(each) for each in wanted)
    return wanted == seen


def rouge_1(reference: str, answer: str) -> float:
    """Returns the F-measure of the stemmed words that the two texts share."""
    wanted, given = _tokens(reference), _tokens(answer)
    if not (shared := (wanted & given).total()):
        return 0
    precision, recall = shared / given.total(), shared / wanted.total()
    return 2 * precision * recall / (precision + recall)


def _tokens(text: str) -> Counter[str]:
    from nltk.stem.porter import PorterStemmer  # It takes a third of a second to load.

    stemmer = PorterStemmer()
    words = _TOKEN.findall(unicodedata.normalize("NFKC", text).lower())
    return Counter(
        stemmer.stem(word) if word.isascii() and len(word) > _LONGEST_UNSTEMMED else word
        for word in words
    )


def _final_response(turn: Turn) -> str:
    for event in reversed(turn.events):
        is_agents = event.author != "user" and not event.turnscope.parent_call_id
        if is_agents and event.content and event.text and event.is_final_response():
            return "\n".join(p.text for p in event.content.parts if p.text and not p.thought)
    return ""
