"""A turn while it is being rebuilt: the steps that serve one question, and how they went."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from webui.base.errors import TurnscopeError
from webui.log import Entry, Event, Failure, TurnOutcome
from webui.log.content import Content, Part
from webui.log.notes import StepStarted

from .problems import ProgramFailedError
from .prompts import numbers_in, telling_passages, without_model_words
from .tracing import Tracing
from .turn_queue import QueuedEntry, QueuedTurn, TurnQueue

if TYPE_CHECKING:
    from .conversation import Conversation

_BUSY_SECONDS = 60
"""How long a turn that waits for a tool or a reply may keep later turns out of the log."""


@dataclass(eq=False, slots=True)
class Step:
    """What one conversation does with one prompt, up to its answer."""

    conversation: Conversation
    kind: tuple[object, ...]
    """What tells its agent from others: the instruction, the tools and the template."""
    instruction: str
    prompt: str
    question: str
    """The question within the prompt, or else the whole prompt."""
    began: float
    past: list[str] = field(default_factory=list)
    """What the request held before the prompt, apart from the model's own messages."""
    media: list[Part] = field(default_factory=list)
    fed_by: list[Step] = field(default_factory=list)
    opening: list[Entry] = field(default_factory=list)
    """The entries that stand for the prompt. They are written anew if it joins another turn."""
    answer: str = ""
    answered: float = 0
    answer_event: Event | None = None
    passages: list[str] = field(default_factory=list)
    """The parts of the answer by which it is known in a later prompt."""
    quotes_model: bool = False
    """True when the instruction holds a model's words."""
    tracing: Tracing = field(default_factory=Tracing)

    @property
    def text(self) -> str:
        return "\n".join([self.instruction, *self.past, self.prompt])

    def set_answer(self, answer: str, at: float) -> None:
        self.answer, self.answered = answer.strip(), at
        self.passages = telling_passages(self.answer, self.text)


class Turn(QueuedTurn):
    def __init__(self, queue: TurnQueue, conversation: str, patience: float) -> None:
        """`patience` is the seconds for which an answered turn waits for a further step."""
        super().__init__(conversation)
        self._queue = queue
        self._patience = patience
        self.steps: list[Step] = []
        self.has_message = False
        self.errors: dict[object, TurnscopeError] = {}
        """The failures that no retry has made good, by what failed."""
        self.unconfirmed: dict[object, TurnscopeError] = {}
        """Failed calls of other kinds, which fail the turn unless they are repeated."""
        self.outcome: TurnOutcome | None = None
        """Set when a step was stopped, paused or lost."""
        self.is_over = False
        """True once the program has gone on to its next message."""
        self.likely_steps: list[Turn] = []
        """Turns that become steps of this one, unless they prove to be sub-agents or summaries."""
        self.model_numbers: set[str] = set()
        self._given_lines: set[str] = set()
        queue.touch(self)

    @property
    def question(self) -> str:
        return self.steps[0].question if self.steps else ""

    @property
    def conversations(self) -> list[Conversation]:
        """The conversations whose latest step is in this turn."""
        every = dict.fromkeys(step.conversation for step in self.steps)
        return [each for each in every if each.turn is self]

    @property
    def is_busy(self) -> bool:
        return any(each.is_busy for each in self.conversations)

    def add(self, entry: QueuedEntry) -> None:
        self.entries.append(entry)
        self._queue.touch(self)

    def touch(self) -> None:
        """Has the turn ended anew, if it has ended already."""
        self._queue.touch(self)

    def fail(self, cause: object, error: TurnscopeError, author: str) -> None:
        self.errors[cause] = error
        event = error_event(error)
        event.author = author
        self.add(event)
        self._queue.tell(event)

    def note_answer(self, event: Event) -> None:
        if self.answer is None or event.timestamp >= self.answer.timestamp:
            self.answer = event

    def add_step(self, step: Step, state: dict[str, object] | None = None) -> None:
        """The first step gives the turn its message. `state` goes with that message."""
        self.held_until = 0
        step.opening = self._opening(step, state)
        self.steps.append(step)
        self.began = min(self.began, step.began)
        step.conversation.turn = self
        for entry in step.opening:
            self.add(entry)

    def merge(self, other: Turn) -> None:
        """Makes the steps of a turn that is still waiting steps of this one."""
        openings = {id(entry): step for step in other.steps for entry in step.opening}
        self.model_numbers |= other.model_numbers
        added: set[Step] = set()
        for entry in self._queue.withdraw(other):
            if (step := openings.get(id(entry))) is None:
                self.add(entry)
            elif step not in added:
                added.add(step)
                self.add_step(step)
        for step in other.steps:
            if step not in added:
                self.add_step(step)
        self.errors |= other.errors
        self.unconfirmed |= other.unconfirmed
        self.likely_steps += other.likely_steps
        self.outcome, other.steps = self.outcome or other.outcome, []
        if other.answer:
            self.note_answer(other.answer)

    def deadline(self, *, is_blocking: bool) -> float | None:
        if not self.steps and not self.is_over:
            return None
        if self.is_busy:
            return self.last_active + _BUSY_SECONDS if is_blocking else None
        retries = (each.retry_due for each in self.conversations)
        return max([0 if self.is_over else self.last_active + self._patience, *retries])

    def wind_up(self) -> TurnOutcome | None:
        if self.is_busy:
            return "paused"
        likely, self.likely_steps = self.likely_steps, []
        if waiting := [each for each in likely if self._queue.is_waiting(each)]:
            for other in waiting:
                self.merge(other)
            return None
        for conversation in self.conversations:
            conversation.give_up()
        while self.unconfirmed:
            cause, error = self.unconfirmed.popitem()
            self.errors[cause] = error
            self.add(error_event(error))
        return "failed" if self.errors else self.outcome or "answered"

    def _opening(self, step: Step, state: dict[str, object] | None) -> list[Entry]:
        """The message or the step's note, and then what the program gave the model as context."""
        entries: list[Entry] = []
        branch, is_first = step.conversation.id, not self.steps
        if is_first and not self.has_message:
            self.has_message = True
            content = Content(role="user", parts=[Part(text=step.question), *step.media])
            entries.append(Event(author="user", content=content, state=state, branch=branch))
        if is_first:
            self._given_lines.update(map(str.strip, step.question.splitlines()))
        prompt = self._new_lines(step.prompt)
        if prompt or not is_first:
            note = StepStarted(author=step.conversation.author, branch=branch)
            note.fed_by = [*dict.fromkeys(each.conversation.id for each in step.fed_by)]
            note.prompt = prompt or None
            entries.append(note)
        answers = [each.answer for each in step.fed_by]
        numbers = self.model_numbers.union(*map(numbers_in, answers))
        instruction = without_model_words(step.instruction, answers, numbers)
        step.quotes_model = instruction != step.instruction
        given = "\n".join([*map(self._new_lines, step.past), prompt])
        context = without_model_words(given, answers, numbers)
        if context := f"{instruction if step.quotes_model else ''}\n{context}".strip():
            entries.append(Event(author="user", content=Content.from_text(context), branch=branch))
            entries[-1].turnscope.hidden = True  # type: ignore[union-attr]
        for entry in entries:
            entry.timestamp = min(step.began, time.time())
        return entries

    def _new_lines(self, text: str) -> str:
        lines = [line for line in text.splitlines() if line.strip() not in self._given_lines]
        self._given_lines.update(filter(None, map(str.strip, lines)))
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def error_event(error: TurnscopeError, partial_text: str = "") -> Event:
    failure = Failure.from_exception(error)
    failure.partial_text = partial_text or None
    failure.traceback = error.traceback if isinstance(error, ProgramFailedError) else None
    event = Event(error_code=failure.error_type, error_message=failure.message)
    event.turnscope.failure = failure
    return event
