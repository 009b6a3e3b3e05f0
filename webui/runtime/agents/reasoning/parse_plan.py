"""Reads a plan, and the result of one of its steps."""

import re
from itertools import islice
from typing import Any

from webui.base.errors import UnreadableReplyError
from webui.base.plain import plain_text

from .reply_text import MAX_CANDIDATES, QUOTED, json_at, spoken, unquoted

_OPENING = r"""(?P<list>[\[［])\s*+["'“‘{]"""
_LIST_THAT_IS_THE_PLAN = re.compile(
    rf"""(?:^(?:```\w{{0,10}})?|(?:steps|plan|计划|步骤)["']? ?[:：=])[ \t]*+{_OPENING}""",
    re.IGNORECASE | re.MULTILINE,
)
_ANY_LIST = re.compile(rf"(?<![A-Za-z0-9_\])]){_OPENING}")
_GAP = r"(?:[\s,，、]|#[^\n]*+|//[^\n]*+)*+"
_NEXT_STRING = re.compile(rf"{_GAP}(?:({QUOTED})|[\]］])", re.DOTALL)
_NUMBER = (
    r"(?:(?:step|步骤) ?[\d一二三四五六七八九十]{1,3}|第[\d一二三四五六七八九十]{1,3}步)"
    r"\*{0,2}(?: ?[.:：、，)-]|(?<=步) )"
    r"|\d{1,3}(?:[.．:：](?!\d)|[)）、])|[(（]\d{1,3}[)）]|[一二三四五六七八九十]{1,3}、|[①-⑳]"
)
_NUMBERED = re.compile(rf"(?:[-*] |#{{1,4}} )?(?:\*\*(?:{_NUMBER})\*\*|(\*\*)?(?:{_NUMBER}))", re.I)
_PLAN_HEADING = re.compile(
    r"(?:^|[.。] ?)[#* ]{0,6}(?:(?:here is )?(?:my|the) |执行|解题|行动)?"
    r"(?:plan|steps|计划|步骤)(?: is| are|如下)?[:：*]{0,5}[ \t]*+$",
    re.IGNORECASE | re.MULTILINE,
)
_BULLETED = re.compile(r"[-*+] |[•·]")
_NOTES_HEADING = re.compile(
    r"[#* ]{0,6}(?:notes?|assumptions|caveats|tips|注意(?:事项)?|备注|说明|提示)[:：*]{0,5}", re.I
)
_STEP_KEYS = ("description", "task", "action", "step", "content", "title", "name", "描述", "步骤")
_RESULT_PREFIX = re.compile(
    r"(?:#{1,4} |> )?(?P<bold>\*\*|__)?"
    r"(?:(?:the )?(?:final |step \d{1,3} )?(?:answer|result)(?: of step \d{1,3})?(?: is)?"
    r"|(?:最终|计算|执行|(?:步骤 ?\d{1,3} ?|第.{1,3}步|(?:本|当前)步骤?)的?)?"
    r"(?:结果|答案|回答)[是为]?)"
    r"(?(bold)(?:(?P=bold) ?[:：]| ?[:：](?:(?P=bold)|(?P<left_open>)))| ?[:：])"
    r"|【(?:最终)?(?:结果|答案)】[:：]?",
    re.IGNORECASE,
)


def parse_plan(reply: str, *, cut: bool = False) -> list[str]:
    """The steps of a JSON, Python, numbered or bulleted list. A plan cut short is no plan."""
    text = spoken(reply)
    if cut:
        raise UnreadableReplyError("The plan was cut off. Keep it shorter.")
    # A list before the heading holds facts or data. One inside a step is that step's own.
    heading = _PLAN_HEADING.search(text)
    start = heading.end() if heading and not _is_in_a_list(text, heading.start()) else 0
    steps = _any_list(text[start:]) or _any_list(text)
    if not steps:
        raise UnreadableReplyError("It holds no complete list of steps.")
    return steps


def parse_result(reply: str) -> str:
    """A step's result, without a label such as `Answer:`. Empty if it was only the label."""
    text = spoken(reply)
    prefix = _RESULT_PREFIX.match(text)
    if prefix is None:
        return text
    result = text[prefix.end() :]
    if prefix["left_open"] is not None:
        result = result.replace(prefix["bold"], "", 1)
    return result.strip()


def _is_in_a_list(text: str, position: int) -> bool:
    line = text[text.rfind("\n", 0, position) + 1 :]
    return line[0].isspace() or bool(_NUMBERED.match(line) or _BULLETED.match(line))


def _any_list(text: str) -> list[str]:
    return (
        _bracketed_list(text, _LIST_THAT_IS_THE_PLAN)
        or _written_list(text, _NUMBERED)
        or _written_list(text, _BULLETED)
        or _bracketed_list(text, _ANY_LIST)
    )


def _bracketed_list(text: str, opening: re.Pattern[str]) -> list[str]:
    for match in islice(opening.finditer(text), MAX_CANDIDATES):
        start = match.start("list")
        items = json_at(text, start) or _strings(text, start + 1)
        steps = [_step_text(item) for item in items]
        if None not in steps and any(steps):
            return [step for step in steps if step]
    return []


def _strings(text: str, position: int) -> list[str]:
    """The strings up to the closing bracket, whatever their quotes; none if it never closes."""
    strings: list[str] = []
    while match := _NEXT_STRING.match(text, position):
        if match[1] is None:
            return strings
        strings.append(unquoted(match[1]))
        position = match.end()
    return []


def _step_text(item: Any) -> str | None:
    if isinstance(item, dict):
        item = next((item[key] for key in _STEP_KEYS if isinstance(item.get(key), str)), None)
    return plain_text(item).strip() if isinstance(item, str) else None


def _written_list(text: str, marker: re.Pattern[str]) -> list[str]:
    """One step for each marked line. Lines indented below it belong to it."""
    steps: list[list[str]] = []
    margin = len(text)
    for line in text.split("\n"):
        words = line.strip()
        indent = len(line) - len(line.lstrip())
        if indent <= margin + 1 and (match := marker.match(words)):
            margin = indent
            step = words[match.end() :]
            steps.append([(step.replace("**", "", 1) if match.lastindex else step).strip()])
        elif steps and words and (indent > margin or steps[-1] == [""]):
            steps[-1].append(words)
        elif steps and _NOTES_HEADING.fullmatch(words):
            break
    return [step for lines in steps if (step := "\n".join(lines).strip())]
