"""Finds the user's question in a trace, and what each step's prompt adds to the turn."""

from dataclasses import dataclass, field

from webui.dialects import Message

from ..watch.prompts import (
    holds,
    labelled_question,
    numbers_in,
    telling_passages,
    without_model_words,
)
from .spans import Span
from .values import words_in

_QUESTION_FIELDS = (
    *("question", "query", "task", "user_msg", "user_input", "input", "prompt", "message"),
    *("request", "topic", "inputs", "input_args", "kwargs", "args", "description"),
)
_MOST_STEPS = 50
"""A prompt is searched for the answers of this many of the latest steps."""


def question_of(wrappers: list[Span], first_model: Span | None) -> Message:
    """What the outermost span was given, or else what its first model call was asked."""
    asked = _last_from_user(first_model.prompt if first_model else [])
    for span in wrappers:
        if given := _last_from_user(span.prompt):
            return given
        if words := words_in(span.input, _QUESTION_FIELDS):
            return Message("user", words, media=asked.media if asked else ())
    if asked is None:
        return Message("user", "")
    return asked._replace(text=labelled_question(asked.text) or asked.text)


def _last_from_user(messages: list[Message]) -> Message | None:
    return next((each for each in reversed(messages) if each.role == "user"), None)


@dataclass(slots=True)
class Novelty:
    """What is new in the first prompt of a step."""

    lines: str
    context: str
    """What the program itself put into the prompt, which may be a source for the answer."""
    fed_by: list[str]


@dataclass
class Prompts:
    """Keeps what a turn's models have been given and have said, in order of time."""

    question: str
    _lines: set[str] = field(default_factory=set)
    _answers: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    _numbers: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._lines = set(map(str.strip, self.question.splitlines()))

    def hear(self, step_id: str, model: Span) -> None:
        if reply := model.reply:
            self._numbers |= numbers_in(" ".join([reply.text, *(e.arguments for e in reply.calls)]))
        if reply and reply.text and not reply.calls:
            self._answers.pop(step_id, None)
            self._answers[step_id] = reply.text, telling_passages(reply.text, _text_of(model))

    def quotes_model(self, instruction: str) -> bool:
        return bool(self._answers) and self._own_words(instruction) != instruction

    def read(self, step_id: str, model: Span) -> Novelty:
        asked, whole = _last_from_user(model.prompt), _text_of(model)
        lines = [
            e for e in (asked.text if asked else "").splitlines() if e.strip() not in self._lines
        ]
        self._lines.update(map(str.strip, lines))
        new = "\n".join(lines).strip()
        instruction = instruction_of(model)
        given = f"{instruction}\n{new}" if self.quotes_model(instruction) else new
        context = self._own_words(given.replace(self.question, "") if self.question else given)
        fed_by = [
            id
            for id, (_, passages) in list(self._answers.items())[-_MOST_STEPS:]
            if id and id != step_id and any(holds(whole, each) for each in passages)
        ]
        return Novelty(new, context.strip() if any(map(str.isdigit, context)) else "", fed_by)

    def _own_words(self, text: str) -> str:
        answers = [answer for answer, _ in list(self._answers.values())[-_MOST_STEPS:]]
        return without_model_words(text, answers, self._numbers)


def instruction_of(model: Span) -> str:
    return "\n".join(each.text for each in model.prompt if each.role == "system")


def _text_of(model: Span) -> str:
    return "\n".join(each.text for each in model.prompt)
