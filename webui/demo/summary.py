"""The demo's answer to the compaction prompt. Like any summary, it loses things."""

import re

from webui.runtime.apps.llm_event_summarizer import DEFAULT_PROMPT, PLACEHOLDER

from .language import Text, language_of, pick
from .request import DemoRequest

_HEADING: Text = {"en": "So far:", "zh": "此前的对话："}
_USER: Text = {"en": "- User: ", "zh": "- 用户："}
_AGENT: Text = {"en": "- Agent: ", "zh": "- 智能体："}

_MAX_LINES = 12
"""A rolling summary reads the one before it, and must not grow for ever."""

_SPEECH = re.compile(r"^\[([^\]\n]+)\] said: (.*?)(?=^\[\w+\] |\Z)", re.MULTILINE | re.DOTALL)
_FIRST_SENTENCE = re.compile(r".{1,200}?(?:[.!?](?=\s)|[。！？]|$)|.{200}", re.MULTILINE)


def summarize(request: DemoRequest) -> str | None:
    """The first sentence of each message, or None if the request asks for no summary."""
    opening = DEFAULT_PROMPT.partition(PLACEHOLDER)[0]
    if not request.question.startswith(opening):
        return None
    transcript = request.question.removeprefix(opening)
    language = language_of(transcript)
    lines: list[str] = []
    for author, text in _SPEECH.findall(transcript):
        first, *rest = text.strip().split("\n")
        if first in _HEADING.values():
            lines += rest
        elif sentence := _FIRST_SENTENCE.match(first):
            lines.append(pick(_USER if author == "user" else _AGENT, language) + sentence[0])
    return "\n".join([pick(_HEADING, language), *lines[-_MAX_LINES:]])
