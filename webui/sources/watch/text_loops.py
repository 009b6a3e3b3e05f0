"""Reads the calls and the results that a program and its model pass as plain text.

One rule serves every library. When a reply makes a call, in whatever form, and the next request
brings no tool message, then the text that this request adds is the result. A reply that only looks
like a call counts as one once such a text follows with a label, such as `Observation:`.
"""

import ast
import builtins
import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from webui.base.errors import UnreadableReplyError
from webui.base.text import shared_length
from webui.dialects import ModelRequest
from webui.log.content import FunctionCall
from webui.runtime.agents.reasoning.parse_action import (
    Finish,
    ToolAction,
    is_in_protocol,
    parse_action,
)
from webui.runtime.agents.reasoning.reply_text import json_at

CODE = "code"
"""The argument that holds a block of code, and the call's name unless it runs just one tool."""

_LINE_START = r"(?:^[ \t*#>\[<-]{0,6}|(?<=\]) )"
_LABEL_END = r" ?\d{0,3}\**(?:[:：]\**\]?|[>\]][:：]?) ?\n?"
_OBSERVATION = re.compile(
    rf"{_LINE_START}(?:observation|观察(?:结果)?){_LABEL_END}", re.IGNORECASE | re.MULTILINE
)
_RESULT = re.compile(
    rf"{_LINE_START}(?:(?:tool|function|code|execution)(?:[ _]\S{{1,40}}?){{0,2}}?[ _]"
    r"(?:results?|output|response|returned)|results?(?: (?:of|from|for) \S{1,60}?)?|output"
    rf"|\w{{1,40}} returned|(?:工具.{{0,40}}?|执行|搜索|查询)?(?:结果|返回)){_LABEL_END}",
    re.IGNORECASE | re.MULTILINE,
)
_NAMES_A_TOOL = re.compile(
    r"observation|tool|function|execution|code|观察|工具|执行", re.IGNORECASE
)
_ERROR = re.compile(r"^(?=(?:error|错误)[:：])", re.IGNORECASE | re.MULTILINE)
_NEXT_THOUGHT = re.compile(r"\n\W{0,4}(?:thought|思考) ?\d{0,3}[:：]\s*\Z|\s*</\w+>\s*\Z", re.I)
_ACTION = re.compile(r"action|行动|动作", re.IGNORECASE)
_LABELLED = re.compile(r"action|thought|final.answer|finish|行动|动作|思考|最终", re.IGNORECASE)
_PROTOCOL = re.compile(r"(?:thought|observation|思考|观察) ?[:：]|finish\[", re.IGNORECASE)
_PLAIN_ANSWER = re.compile(r"^(?=Answer:)", re.MULTILINE)
_CODE_BLOCK = re.compile(r"(?:<code>|```(?:py|python|tool_code)\n)(.+?)(?:</code>|```|\Z)", re.S)
_LITERAL = re.compile(r"""(["'])([^"'\\\n]{12,})(?:\1|\\)""")
_BRACKETED = re.compile(
    r"\[(?:\w*(?i:tool|call)\w*[: ] ?)?([^\W\d][\w.-]{0,63})[:：(] ?([^\n\]]{0,2000}?)\)?\]"
    r"|(?<![\w.-])([^\W\d][\w.-]{0,63})[\[(]([^\n]{0,2000})[\])][`*.]{0,3}$"
    r"|^\W{0,3}(?i:action|行动)[:：] ?([\w.-]{1,64})[:： ] ?(.*)",
    re.MULTILINE,
)
"""A tool and its input, as in `[TOOL_CALL:name:input]`, `name[input]` or `Action: name: input`."""
_JSON_CALL = re.compile(r'\{\s*"(?:name|tool|tool_name|function|action|thought)"')
_NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
_ARGUMENT_KEYS = ("arguments", "args", "parameters", "input", "tool_input", "action_input")
_MOST_CALLS = 16

_MOST_REWRITTEN = 200
"""Characters that a rebuilt prompt may lose, such as a step counter or "History: none"."""


@dataclass(frozen=True, slots=True)
class Observed:
    """A result that stands in a request's text."""

    label: str
    text: str
    rewritten: int = 0
    """How many characters of the earlier prompt are gone. The fewer, the surer the match."""

    @property
    def is_marked(self) -> bool:
        return bool(self.label or _ERROR.match(self.text))

    def confirms(self, calls: Sequence[FunctionCall]) -> bool:
        """Whether it shows that a reply was a call. A person may paste a code block's `Output:`."""
        is_code = any(CODE in each.args for each in calls)
        return bool(calls and (_NAMES_A_TOOL.search(self.label) if is_code else self.label))


@dataclass(frozen=True, slots=True)
class TextAction:
    """What a reply does in a loop whose form the prompt has laid down."""

    thought: str
    call: FunctionCall | None = None
    answer: str = ""
    needs_evidence: bool = False


# Calls


def read_action(history: ModelRequest, reply: str, *, cut: bool) -> TextAction | None:
    """None unless the prompt asks for actions or for code to run, and the reply holds one.

    Raises `UnreadableReplyError` for a reply that begins as one, and is none.
    """
    if history.tools:
        return None
    if (block := _CODE_BLOCK.search(reply)) and "final_answer(" in history.instruction:
        thought = reply[: block.start()].strip().removeprefix("Thought:").strip()
        answer = _final_answer_in(block[1].strip())
        call = None if answer else _code_call(block[1].strip(), history.instruction)
        return TextAction(thought, call, answer or "")
    if not _LABELLED.search(reply):
        return None
    prompt = history.text
    asks_for_actions = bool(_ACTION.search(prompt) and _PROTOCOL.search(prompt))
    if not (asks_for_actions or is_in_protocol(reply)):
        return None
    try:
        action = parse_action(_PLAIN_ANSWER.sub("Final ", reply, count=1), cut=cut)
    except UnreadableReplyError:
        if asks_for_actions and is_in_protocol(reply) and len(reply.strip().splitlines()) == 1:
            raise
        return None
    if isinstance(action, Finish):
        must_act = asks_for_actions and not _PLAIN_ANSWER.search(reply)
        return TextAction(action.thought, None, action.answer, must_act)
    return TextAction(action.thought, _call_of(action)) if asks_for_actions else None


def possible_calls(history: ModelRequest, reply: str) -> list[FunctionCall]:
    """What looks like calls in a reply that was taken for an answer."""
    try:
        if _ACTION.search(reply) and isinstance(action := parse_action(reply), ToolAction):
            return [_call_of(action)]
    except UnreadableReplyError:
        pass  # It may hold a call in another form.
    if calls := list(_json_calls(reply)):
        return calls
    if block := _CODE_BLOCK.search(reply):
        return [_code_call(block[1].strip(), history.instruction)]
    found = islice(_BRACKETED.finditer(reply), _MOST_CALLS)
    parts = ([part for part in each.groups() if part is not None] for each in found)
    return [FunctionCall(name=name, args={"input": given}) for name, given in parts]


def texts_of(call: FunctionCall) -> list[str]:
    """The texts that a call passes on. Those of a block of code are its string literals."""
    texts = [each for each in call.args.values() if isinstance(each, str) and each]
    if isinstance(code := call.args.get(CODE), str):
        texts += [each[2] for each in _LITERAL.finditer(code)]
    return texts


def _call_of(action: ToolAction) -> FunctionCall:
    return FunctionCall(name=action.tool, args={"input": action.input})


def _json_calls(reply: str) -> Iterator[FunctionCall]:
    for opening in islice(_JSON_CALL.finditer(reply), _MOST_CALLS):
        data = json_at(reply, opening.start())
        if not isinstance(data, dict):
            continue
        name = next((data[key] for key in _NAME_KEYS if isinstance(data.get(key), str)), None)
        key = next((key for key in _ARGUMENT_KEYS if key in data), None)
        if name and key:
            given = data[key]
            yield FunctionCall(
                name=name, args=given if isinstance(given, dict) else {"input": given}
            )


def _code_call(code: str, instruction: str) -> FunctionCall:
    """The block is named after its tool, if it calls just one of those in the instruction."""
    called = set(re.findall(r"(?<![\w.])(\w+)\(", code)) - set(dir(builtins))
    tools = [each for each in called if f"def {each}(" in instruction]
    return FunctionCall(name=tools[0] if len(tools) == 1 else CODE, args={CODE: code})


def _final_answer_in(code: str) -> str | None:
    """What the code passes to `final_answer`: its text, or else the code that computes it."""
    try:
        statements = ast.parse(code).body if "final_answer(" in code else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    assigned: dict[str, ast.expr] = {}
    for statement in statements:
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=value):
                assigned[name] = value
            case ast.Expr(ast.Call(ast.Name("final_answer"), args, keywords)) if args or keywords:
                given = args[0] if args else keywords[0].value
                given = assigned.get(given.id, given) if isinstance(given, ast.Name) else given
                return str(given.value) if isinstance(given, ast.Constant) else ast.unparse(given)
    return None


# Results


def observed_in_message(text: str) -> Observed:
    label = _OBSERVATION.match(text) or _RESULT.match(text)
    return Observed(label[0], _result_after(label)) if label else Observed("", text)


def observed_in_prompt(before: str, after: str, reply: str) -> Observed | None:
    """The result that a rebuilt prompt has gained. None if it is not that prompt, rebuilt."""
    old, new = before.split("\n"), after.split("\n")
    start = shared_length(old, new)
    end = shared_length(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if sum(len(line) for line in set(old) - set(new)) > _MOST_REWRITTEN:
        return None
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    changed = [each for each in changes if each[0] != "equal"]
    rewritten = sum(len(line) for _, a, b, _, _ in changed for line in old[a:b])
    for pattern in (_OBSERVATION, _ERROR, _RESULT):
        # A model may go on to invent an Observation, and the program repeat its whole reply.
        invented = len(pattern.findall(reply)) if reply.strip() in after else 0
        for *_, first, last in reversed(changed):
            if labels := list(pattern.finditer("\n".join(new[first:last]))):
                label = labels[min(invented, len(labels) - 1)]
                return Observed(label[0], _result_after(label), rewritten)
    return None


def shared_out(observed: Observed, count: int) -> list[Observed]:
    """One text for several calls is split at its labels or its lines, if that gives each a part."""
    text = observed.text
    for pattern in (_OBSERVATION, _RESULT) if count > 1 else ():
        labels = [observed.label, *pattern.findall(text)]
        parts = [Observed(*each) for each in zip(labels, pattern.split(text), strict=True)]
        if len(parts := [each for each in parts if each.text.strip()]) == count:
            return [Observed(each.label, each.text.rstrip()) for each in parts]
    if count > 1 and len(lines := text.strip().split("\n")) == count:
        return [Observed("", line) for line in lines]
    return [observed] * count


def _result_after(label: re.Match[str]) -> str:
    return _NEXT_THOUGHT.sub("", label.string[label.end() :])
