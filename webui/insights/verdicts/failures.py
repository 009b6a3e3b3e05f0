"""Decides what became of a turn's failed and empty calls. The answer's words play no part."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal

from webui.base.escapes import unescaped
from webui.base.text import clip
from webui.log import Observation
from webui.log.observation import TOOL_EMPTY, TOOL_ERROR

from .history import Call
from .origins import place_of, values_in
from .verdict import Excerpt, Problem

Fate = Literal["failed_call", "worked_around", "stood_in"]

_LOOK_AHEAD = 50
"""How many of a tool's later calls are searched for the thing that it failed on."""
_SAME_WORD = 0.75
"""How alike a misspelt word and its correction are at least, as "Olso" and "Oslo"."""
_CAUSES = {
    "rejected": r"user rejected this call|tool call is rejected",
    "timeout": r"timed? ?out|deadline exceeded|超时",
    "unknown_tool": r"(?:unknown|no such|no) tool|not a valid tool|tool \S+ (?:is )?not found",
    "arguments": r"(?:invalid|missing|unexpected|required)\b[^.]{0,40}?(?:argument|parameter)"
    r"|validation ?error|参数",
    "access": r"\b40[13]\b|unauthori[sz]ed|forbidden|api[ _]?key|credentials|权限|密钥|未授权",
    "limit": r"\b429\b|rate.?limit|quota|too many requests|限流|频繁|配额",
    "network": r"\b50[234]\b|connect(?:ion)? ?(?:error|refused|reset)|unreachable|连接|网络",
}
"""What a failure's words suggest of its cause. The first that fits chooses the remedy."""


def cause_of(seen: Observation) -> str:
    """Returns the key of the remedy for a failed or empty call."""
    if seen.origin == "injected":
        return "held_back" if seen.injection == "held_back" else "injected"
    if seen.outcome == "empty":
        return "empty"
    words = seen.text[:1000].lower()
    guessed = next((cause for cause, sign in _CAUSES.items() if re.search(sign, words)), None)
    return guessed or ("raised" if seen.traceback else "error")


def fates(calls: Sequence[Call], asked: str) -> list[tuple[Call, Fate]]:
    """Returns each failure that no retry made good. `asked` is the user's words, in lower case."""
    worked: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        if call.worked:
            worked[call.tool].append(call)
    later: dict[str, list[Call]] = defaultdict(list)
    retried, found = set[str](), list[tuple[Call, Fate]]()
    for call in reversed(calls):
        same_call = json.dumps([call.tool, call.seen.args], sort_keys=True, default=str)
        if call.worked:
            later[call.tool].append(call)
            retried.add(same_call)
        elif same_call not in retried:
            others = (worked if call.seen.outcome == "empty" else later).get(call.tool, [])
            stand_ins = [
                e for tool in call.seen.stand_ins for e in worked.get(tool, ())[:_LOOK_AHEAD]
            ]
            found.append((call, _fate(call, others[-_LOOK_AHEAD:], stand_ins, asked)))
    return found[::-1]


def _fate(failure: Call, others: list[Call], stand_ins: list[Call], asked: str) -> Fate:
    if not (others or stand_ins):
        return "failed_call"
    values = (each.text.lower() for each in values_in(failure.seen.args))
    # A number below 100 is more often a page or a limit than a name.
    named = [v for v in values if len(v) > (2 if v.isascii() else 1) and place_of(v, asked)]
    if stand_ins and all(any(_covers(each, value) for each in stand_ins) for value in named):
        return "stood_in"
    is_covered = all(any(_covers(each, value) for each in others) for value in named)
    return "worked_around" if others and is_covered else "failed_call"


def _covers(call: Call, value: str) -> bool:
    """Whether the call was about that thing too: "Paris, FR" covers Paris, but 1004 not 1003."""
    for other in (each.text.lower() for each in values_in(call.seen.args)):
        is_prefixed = re.sub(r"^\D+", "", other) == value  # As #W1003 is to 1003.
        if is_prefixed or place_of(value, other) or (len(other) > 2 and place_of(other, value)):
            return True
        if (value + other).isalpha() and SequenceMatcher(a=value, b=other).ratio() >= _SAME_WORD:
            return True
    return False


def as_problems(
    found: Sequence[tuple[Call, Fate]], fate: Fate, calls: Sequence[Call]
) -> list[Problem]:
    """Returns one problem for each tool that has failures with this fate."""
    by_tool: dict[str, list[Call]] = defaultdict(list)
    for call, its_fate in found:
        if its_fate == fate:
            by_tool[call.tool].append(call)
    working = dict.fromkeys(each.tool for each in reversed(calls) if each.worked)
    return [
        Problem(
            "worked_around" if fate == "worked_around" else "failed_call",
            tuple(map(excerpt_of, failed)),
            tool,
            cause_of(failed[-1].seen),
            tuple(
                other
                for other in working
                if other != tool and (other in failed[-1].seen.stand_ins) == (fate == "stood_in")
            ),
        )
        for tool, failed in by_tool.items()
    ]


def excerpt_of(call: Call) -> Excerpt:
    args = ", ".join(f"{each.name}={each.text}" for each in values_in(call.seen.args))
    text = f"{call.tool}({clip(' '.join(args.split()), 80)})"
    if not call.worked:
        words = unescaped(call.seen.text[:2400]).removeprefix(TOOL_ERROR).removeprefix(TOOL_EMPTY)
        text += f" → {clip(' '.join(words.split()), 160) or '∅'}"
    return Excerpt(text, call.seq, call.seen.call_id)
