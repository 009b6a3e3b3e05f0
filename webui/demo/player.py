"""Chooses the reply to a request. Nothing is remembered, so forks and retries just work."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .language import Text, is_text, pick
from .request import DemoRequest
from .script import Conditions, Refusal, Rule, Script
from .summary import summarize

OFF_SCRIPT: Text = {
    "en": "I am a scripted demo, not a language model, and my script has no answer to that. "
    "Try one of the suggested prompts, or connect a model: open the model menu at the top of "
    "the page, or set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL_ID.",
    "zh": "我只是按脚本回答的演示，不是语言模型，脚本里没有这个问题的答案。"
    "可以试试推荐的问题，也可以连接一个模型：打开页面顶部的模型菜单，"
    "或者设置 LLM_BASE_URL、LLM_API_KEY 和 LLM_MODEL_ID。",
}
_QUOTE: Text = {"en": "The tool returned: {result}", "zh": "工具返回的结果是：{result}"}
_ADMIT: Text = {
    "en": "I could not do that: the tool failed or found nothing, and I will not guess.",
    "zh": "抱歉，我无法完成：工具调用失败或没有查到结果，我不能凭空猜测。",
}

Groups = dict[str, str]


@dataclass(frozen=True, slots=True)
class ScriptedReply:
    text: str = ""
    reasoning: str = ""
    calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    refusal: Refusal | None = None
    wait: float = 0


def play(script: Script, request: DemoRequest) -> ScriptedReply:
    if (summary := summarize(request)) is not None:
        return ScriptedReply(text=summary)
    return _Player(request).reply(script)


class _Player:
    def __init__(self, request: DemoRequest) -> None:
        self._request = request
        self._offered = set(request.chat.tool_names)
        self._made = Counter(call.name for message in request.turn for call in message.calls)

    def reply(self, script: Script) -> ScriptedReply:
        request = self._request
        groups = {"asked": request.question, "result": next(iter(request.results), "")}
        fallback = {"none": OFF_SCRIPT, "ok": _QUOTE}.get(request.outcome, _ADMIT)
        return self._first(script.rules, groups) or ScriptedReply(text=self._fill(fallback, groups))

    def _first(self, rules: list[Rule], inherited: Groups) -> ScriptedReply | None:
        for rule in rules:
            found = self._match(rule)
            if found is None or (rule.unless and self._match(rule.unless) is not None):
                continue
            if reply := self._act(rule, inherited | found):
                return reply
        return None

    def _match(self, conditions: Conditions) -> Groups | None:
        """The named groups, or None if a condition does not fit."""
        request = self._request
        if conditions.outcome and request.outcome not in conditions.outcome:
            return None
        groups: Groups = {}
        for pattern, texts in (
            (conditions.asked, [request.question]),
            (conditions.instruction, [request.instruction]),
            (conditions.result, request.results),
            (conditions.last, [request.messages[-1].text]),
            (conditions.history, [request.history]),
        ):
            if pattern:
                match = next(filter(None, map(pattern.search, texts)), None)
                if match is None:
                    return None
                groups |= {name: text for name, text in match.groupdict().items() if text}
        return groups

    def _act(self, rule: Rule, groups: Groups) -> ScriptedReply | None:
        if rule.then:
            return self._first(rule.then, groups)
        if rule.refuse:
            return (
                ScriptedReply(refusal=rule.refuse, wait=rule.wait) if self._refuses(rule) else None
            )
        calls = [
            (name, self._fill(args, groups))
            for each in rule.call or ()
            for name, args in each.items()
            if self._is_due(name)
        ]
        if rule.call and not calls:
            return None
        return ScriptedReply(
            text=self._fill(rule.say or "", groups),
            reasoning=self._fill(rule.think or "", groups),
            calls=calls,
        )

    def _refuses(self, rule: Rule) -> bool:
        if rule.refuse == "temperature":
            return self._request.options.temperature not in (None, 1)
        return self._request.attempt <= rule.times

    def _is_due(self, tool: str) -> bool:
        """Each call that was made uses up one in the script, whatever its arguments became."""
        self._made[tool] -= 1
        return self._made[tool] < 0 and tool in self._offered

    def _fill(self, value: Any, groups: Groups) -> Any:
        """The value in the question's language, with each `{name}` filled in."""
        if is_text(value):
            return self._fill(pick(value, self._request.language), groups)
        if isinstance(value, dict):
            return {key: self._fill(each, groups) for key, each in value.items()}
        if isinstance(value, list):
            return [self._fill(each, groups) for each in value]
        if isinstance(value, str):
            return re.sub(r"\{(\w+)\}", lambda slot: groups.get(slot[1], slot[0]), value)
        return value
