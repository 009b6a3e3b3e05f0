"""Reads `Thought: ...` and `Action: Tool[input]`, in the many ways that models write them."""

import json
import re
from dataclasses import dataclass

from webui.base.errors import UnreadableReplyError
from webui.base.plain import plain_text

from .reply_text import json_at, spoken, unfenced, unquoted


@dataclass(frozen=True, slots=True)
class ToolAction:
    thought: str
    tool: str
    input: str


@dataclass(frozen=True, slots=True)
class Finish:
    thought: str
    answer: str


class NoActionError(UnreadableReplyError):
    """The reply does not try to act. That is a fault only where an action is required."""


_LABEL = re.compile(
    r"^[ \t\u3000>#*_`-]{0,12}(?:\d{1,2}[.)] [*_]{0,2})?"
    r"(?:(?:(?P<input>action[ _]input|(?:行动|动作)输入)|(?P<action>action|行动|动作)"
    r"|(?P<thought>thought|思考|想法)|(?P<observation>observation|观察(?:结果)?)"
    r"|(?P<answer>final[ _]answer|最终答案|最终回答))"
    r" ?\d{0,3}(?:[*_]{1,2} ?[:：]| ?[:：](?:\*\*|__)?)"
    r"|(?P<finish>)(?=finish(?:[\[［【]|[(（] ?answer ?=)))",
    re.IGNORECASE | re.MULTILINE,
)
_ACTION_AFTER_A_SENTENCE = re.compile(r"(?<=[.!?。！？]) ?(?=\*{0,2}(?:Action|行动)\*{0,2}[:：])")
_ACTION_AFTER_A_WORD = re.compile(r"[ ，,](?=(?:Action|行动)[:：] ?\w++[\[［])")
_BARE_FINISH = re.compile(r"^(?=finish[(（])", re.IGNORECASE | re.MULTILINE)
_HEADING = re.compile(
    r"^(?:#{1,4} |\*\*|[【\[])(thought|action|observation|思考|行动|观察)(?:[】\]][:：]?|\*{0,2}$)",
    re.IGNORECASE | re.MULTILINE,
)
_FENCE = r"\s*+(?:```\w*+\n)?"
_NAME = re.compile(rf"""{_FENCE}[`*"“\s]*+(?P<name>(?i:final answer)|\w[\w.-]*+)[`* \t]*+""")
_OBJECT = re.compile(rf"{_FENCE}\s*+(?=\{{)")
_ENDS_ITS_LINE = re.compile(r"[ \t`*.。]{0,8}$", re.MULTILINE)
_BRACKETS = {"[": "[［]］", "［": "[［]］", "【": "【】", "(": "(（)）", "（": "(（)）"}
"""For each opening bracket, its kind's openers and then as many closers."""
_NAMED_ANSWER = re.compile(r"""answer ?= ?["'“]""")
_FINISH_NAMES = {"finish", "final_answer", "final answer", "完成", "结束"}
_NO_TOOL_NAMES = {"none", "null", "无"}
_PLACEHOLDER = re.compile(
    r"(?:your |the )?(?:final[ _])?answer(?: here)?|(?:你的)?(?:最终)?(?:答案|回答)|\.\.\.|…{0,2}",
    re.IGNORECASE,
)
_CUT_OFF = "It was cut off inside the action. Keep it shorter."
_FORM = "Write Action: tool_name[input], or Action: Finish[your answer]."


def parse_action(reply: str, *, cut: bool = False) -> ToolAction | Finish:
    """The reply's first action. What follows it, such as an invented Observation, is dropped.

    `cut` says that the token limit ended the reply, so that nothing left open is whole.
    """
    text = unfenced(spoken(reply))
    label = _first_action(text)
    if label is None:
        text = _with_plain_labels(text)
        label = _first_action(text)
    if label is None:
        raise NoActionError(f"It has no action. {_FORM}")
    thought, rest = _thought(text[: label.start()]), text[label.end() :]
    if label.lastgroup == "answer":
        answer = _unbracketed(rest, cut)
        is_in_bold = label[0].count("**") == 1
        return _finish(thought, answer.replace("**", "", 1) if is_in_bold else answer)
    name, argument = _call(rest, cut)
    if name.lower() in _FINISH_NAMES:
        return _finish(thought, argument)
    return ToolAction(thought, name, argument)


def _with_plain_labels(text: str) -> str:
    """Reads headings, `finish(` and an `Action:` in mid-line as labels. Mostly they are not."""
    text = _ACTION_AFTER_A_SENTENCE.sub("\n", _HEADING.sub(r"\1:", text))
    if _LABEL.match(text) or _BARE_FINISH.match(text):
        text = _BARE_FINISH.sub("Action: ", text)
    if _LABEL.match(text) and text.endswith(("]", "］")):
        return _ACTION_AFTER_A_WORD.sub("\n", text)
    return text


def _first_action(text: str) -> re.Match[str] | None:
    labels = _LABEL.finditer(text)
    return next((each for each in labels if each.lastgroup in ("action", "answer", "finish")), None)


def _until_label(text: str, start: int = 0) -> str:
    label = _LABEL.search(text, start + 1)
    return text[: label.start()] if label else text


def _thought(text: str) -> str:
    label = next((each for each in _LABEL.finditer(text) if each.lastgroup == "thought"), None)
    if label is None and _LABEL.match(text):
        return ""
    thought = _until_label(text[label.end() if label else 0 :]).strip()
    before, _, last_line = thought.rpartition("\n")
    opens_a_fence = last_line.startswith("```") and thought.count("```") % 2
    return before.strip() if opens_a_fence else thought


def _finish(thought: str, answer: str) -> Finish:
    answer = unquoted(answer.strip()).strip()
    if _PLACEHOLDER.fullmatch(answer.strip("<>{}[]")):
        raise UnreadableReplyError("Finish holds no answer. Write the answer itself inside it.")
    return Finish(thought, answer)


def _call(text: str, cut: bool) -> tuple[str, str]:
    """The name and the input of the action that `text` begins with."""
    if (opening := _OBJECT.match(text)) and (call := json_at(text, opening.end())):
        name, given = call.get("action"), call.get("action_input", "")
        if isinstance(name, str):
            given = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            return plain_text(name), plain_text(given)
    named = _NAME.match(text)
    if named is None or named["name"].lower().rstrip(".") in _NO_TOOL_NAMES:
        raise NoActionError(f"Its action names no tool. {_FORM}")
    name, rest = named["name"], text[named.end() :]
    if rest[:1] in _BRACKETS:
        is_answer = name.lower() in _FINISH_NAMES
        inside = _bracketed(rest, is_answer=is_answer, cut=cut).strip()
        is_call = rest[0] in "(（" or _NAMED_ANSWER.match(inside)
        return name, _only_value(inside) if is_answer and is_call else inside
    if name.lower() in _FINISH_NAMES and rest.startswith((":", "：")):
        return name, _unbracketed(rest[1:], cut)
    label = _LABEL.search(rest)
    if label is None or label.lastgroup not in ("input", "answer"):
        raise NoActionError(f"Its action has no input. {_FORM}")
    if label.lastgroup == "answer":
        name = "finish"
    given = unfenced(_unbracketed(rest[label.end() :], cut))
    return name, given[1:-1] if re.fullmatch(r"`[^`]+`", given) else given


def _unbracketed(text: str, cut: bool) -> str:
    """An input or an answer that only the next label ends."""
    inside = _until_label(text)
    if cut and inside == text:
        raise UnreadableReplyError(_CUT_OFF)
    # A stop string can leave the first letters of "Observation" behind.
    before, _, last_line = inside.strip().rpartition("\n")
    is_leftover = before and len(last_line) > 2 and "Observation".startswith(last_line)
    return (before if is_leftover else inside).strip()


def _bracketed(text: str, *, is_answer: bool, cut: bool) -> str:
    """What stands between the bracket that opens `text` and the one that closes it."""
    kind = _BRACKETS[text[0]]
    openers, closers = kind[: len(kind) // 2], kind[len(kind) // 2 :]
    own_lines = _until_label(text)
    # An answer may hold lines that look like labels, but only until its bracket has closed.
    limit = len(text) if is_answer else len(own_lines)
    depth, lowest, end, line_end = 0, 1, None, len(text)
    for bracket in re.finditer(f"[{re.escape(kind)}]", text):
        if bracket.start() >= limit:
            break
        depth += 1 if bracket[0] in openers else -1
        if depth < lowest:  # Below 0, the earlier closer was part of the text: "(0, 5]".
            lowest = depth
            if end is None:
                limit = len(_until_label(text, bracket.start()))
                line_end = f"{text}\n".index("\n", bracket.start())
            # On a later line, it may as well belong to a remark that follows the action.
            if bracket.start() < line_end or (
                is_answer and _ENDS_ITS_LINE.match(text, bracket.end())
            ):
                end = bracket.start()
    if end is not None:
        return text[1:end]
    if cut:
        raise UnreadableReplyError(_CUT_OFF)
    inside = own_lines[1:].rstrip()
    bare = inside.rstrip("`*\n")
    if bare.endswith(tuple(closers)) and not re.search(r"\[\d{1,3}\]\Z", bare):
        return bare[:-1]  # An opener inside was part of the text: "[0, 5)".
    if is_answer:
        return inside
    raise UnreadableReplyError(f"The action's bracket is never closed. {_FORM}")


def _only_value(text: str) -> str:
    """The answer in a call such as `finish(answer="x")`."""
    name, _, value = map(str.strip, text.partition("="))
    is_named = name == "answer" or (name.isidentifier() and unquoted(value) != value)
    return value if is_named else text


def is_in_protocol(reply: str) -> bool:
    """Whether the reply begins with `Thought:` or `Action:`."""
    label = _LABEL.match(unfenced(spoken(reply)))
    return label is not None and label.lastgroup in ("thought", "action")
