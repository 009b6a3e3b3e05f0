"""Finds the conversation that a request goes on with, and what it adds to it."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, islice

from webui.dialects import Message, ModelRequest

from .conversation import Conversation
from .text_loops import CODE, Observed, observed_in_prompt

_SUMMARISE = re.compile(r"summar|condense|compress|recap|摘要|总结|概括|压缩", re.IGNORECASE)
_IS_A_SUMMARY = re.compile(
    r"summary of (?:the |our )?(?:earlier|previous|prior|conversation|chat|history)"
    r"|(?:conversation|chat|history|previous|earlier) summary|summary so far|conversation so far"
    r"|^\W{0,3}summary\W{0,2}:|(?:对话|历史|此前|之前|前文).{0,6}(?:摘要|总结)|^\W{0,3}摘要[:：]",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED_CHARS = 60
"""So much of a message, found in a prompt, shows that the prompt quotes it."""
_RECENT = 32
"""A summary is looked for among so many of the latest conversations."""
_IN_TEXT, _MAYBE_IN_TEXT = object(), object()
"""The keys of the conversations whose result is due in text, and of those where it may be."""


@dataclass(slots=True)
class Summarised:
    text: str
    writer: Conversation | None
    """The call that wrote it, if one was seen."""


@dataclass(slots=True)
class Sequel:
    """How a request follows on from a conversation's last."""

    conversation: Conversation
    news: list[Message] = field(default_factory=list)
    """What comes after the last reply."""
    observed: Observed | None = None
    """The result inside a rebuilt prompt."""
    is_retry: bool = False
    is_rewritten: bool = False
    """True when the earlier messages are not as they were."""
    summary: Summarised | None = None


class Conversations:
    """The conversations that a request could go on with, indexed so that their number is no cost.

    One that waits for a reply is removed, and added again when the reply has come.
    """

    def __init__(self) -> None:
        self._keys: dict[Conversation, list[Hashable]] = {}
        self._index: dict[Hashable, dict[Conversation, None]] = {}

    def add(self, conversation: Conversation) -> None:
        self.remove(conversation)
        history, reply = conversation.history, conversation.reply
        keys = [_history_key(history.messages, len(history.messages))]
        keys += [("named", name) for name in (conversation.reply_id, history.continues) if name]
        keys += [("reply", _reply_key(reply))] if reply else []
        if conversation.waits_in_text:
            keys.append(_IN_TEXT)
        elif conversation.open_calls or any(
            CODE not in e.args for e in conversation.possible_calls
        ):
            keys.append(_MAYBE_IN_TEXT)
        self._keys[conversation] = keys
        for key in keys:
            self._index.setdefault(key, {})[conversation] = None

    def remove(self, conversation: Conversation) -> None:
        for key in set(self._keys.pop(conversation, ())):
            del self._index[key][conversation]
            if not self._index[key]:
                del self._index[key]

    def named(self, name: str) -> Conversation | None:
        """The conversation that a provider knows by this id, when it keeps the history itself."""
        return next(iter(self._with(("named", name))), None)

    def find_sequel(self, history: ModelRequest) -> Sequel | None:
        messages = history.messages
        if history.continues:
            named = self.named(history.continues)
            if named and named.has_failed and named.history.messages == messages:
                return Sequel(named, is_retry=True)
            return Sequel(named, list(messages)) if named else None
        if sequel := (
            self._retried(history)
            or self._extended(messages)
            or _rebuilt(history, [*self._with(_IN_TEXT), *self._grown_into(history)])
        ):
            return sequel
        recent = list(islice(reversed(self._keys), _RECENT))
        at = max((i for i, each in enumerate(messages) if each.role == "assistant"), default=None)
        if at is not None:
            answered = self._with(("reply", _reply_key(messages[at])))
            sequel = _rewritten(history, at, answered, recent)
        return sequel or _summarised(history, recent)

    def _with(self, key: Hashable) -> list[Conversation]:
        """The newest comes first."""
        return [each for each in reversed(self._index.get(key, {})) if not each.is_asking]

    def _grown_into(self, history: ModelRequest) -> list[Conversation]:
        """The latest conversations that may have made a call, if only their prompt has changed."""
        latest = islice(reversed(self._index.get(_MAYBE_IN_TEXT, {})), _RECENT)
        shape = len(history.messages), history.tool_names
        return [
            each
            for each in latest
            if not each.is_asking and (len(each.history.messages), each.history.tool_names) == shape
        ]

    def _retried(self, history: ModelRequest) -> Sequel | None:
        def text_of(request: ModelRequest) -> tuple[object, ...]:
            return request.instruction, request.messages, request.tool_names

        same = self._with(_history_key(history.messages, len(history.messages)))
        failed = (e for e in same if e.has_failed and text_of(e.history) == text_of(history))
        return next((Sequel(each, is_retry=True) for each in failed), None)

    def _extended(self, messages: Sequence[Message]) -> Sequel | None:
        """The usual case: the last request, its reply, and more."""
        best = None
        for count in range(len(messages) - 1, 0, -1):
            for each in self._with(_history_key(messages, count)):
                is_certain = each.reply and messages[count].repeats(each.reply)
                if (is_certain or not best) and messages[:count] == each.history.messages:
                    best = Sequel(each, _after_reply(messages[count:]))
                    if is_certain:
                        return best
        return best


def _rebuilt(history: ModelRequest, loops: Sequence[Conversation]) -> Sequel | None:
    """One prompt, made anew at each step with one more Observation in it."""
    prompt, found = history.text if loops else "", []
    for each in reversed(loops):
        assert each.reply
        observed = observed_in_prompt(each.history.text, prompt, each.reply.text)
        if observed and each.takes_as_result(observed):
            call = each.open_calls[0].call if each.open_calls else each.possible_calls[0]
            asked = all(str(value) in prompt for value in call.args.values())
            # Another case of a batch loses the question, and repeats no call.
            if (
                not each.waits_in_text
                and observed.rewritten
                and not (asked and call.name in prompt)
            ):
                continue
            found.append(((not asked, observed.rewritten), Sequel(each, observed=observed)))
    return min(found, key=lambda each: each[0])[1] if found else None


def _rewritten(
    history: ModelRequest,
    at: int,
    answered: Iterable[Conversation],
    known: Sequence[Conversation],
) -> Sequel | None:
    """The last reply is there, `at` its place, but what came before was trimmed or summarised."""
    messages = history.messages
    for each in answered:
        if not (each.reply and messages[at].repeats(each.reply)):
            continue
        summary = _summary_in(history, each, known)
        # A batch's worked examples may end in the same words as a reply, but not to that question.
        asked = each.history.messages[-3 if each.has_failed else -1 :]
        is_kept = at == 0 or any(messages[at - 1].text in one.text for one in asked)
        if summary or is_kept or each.reply.calls:
            heard = each.history.messages if each.has_failed else []
            news = [one for one in messages[at + 1 :] if one not in heard]
            is_retry = each.has_failed and not news
            return Sequel(each, news, is_retry=is_retry, is_rewritten=True, summary=summary)
    return None


def _summarised(history: ModelRequest, known: Sequence[Conversation]) -> Sequel | None:
    """Nothing is left of the history but a summary."""
    if any(each.role == "assistant" for each in history.messages[2:]):
        return None
    candidates = [
        each for each in known if each.reply and each.history.tool_names == history.tool_names
    ]
    summaries = [(each, _summary_in(history, each, known)) for each in candidates[:8]]
    writers = [summary.writer for _, summary in summaries if summary]
    for each, summary in summaries:
        assert each.reply
        if summary is None or (each in writers and summary.writer is not each):
            continue
        if summary.writer or history.instruction.startswith(each.history.instruction):
            last = history.messages[-1:]
            is_new = last and last[0].text != summary.text and last[0] not in each.history.messages
            return Sequel(each, last if is_new else [], is_rewritten=True, summary=summary)
    return None


def _summary_in(
    history: ModelRequest, conversation: Conversation, known: Sequence[Conversation]
) -> Summarised | None:
    """Text that is new, that stands where the old messages stood, and that sums them up."""
    old = conversation.history
    seen = {*old.messages, conversation.reply}
    if not any(each not in history.messages for each in old.messages):
        return None
    last_reply = max(
        (i for i, m in enumerate(history.messages) if m == conversation.reply), default=-1
    )
    texts = [each.text for each in history.messages[:last_reply] if each not in seen]
    if history.instruction != old.instruction and history.instruction:
        texts.append(history.instruction.removeprefix(old.instruction).strip())
    last = history.messages[-1].text if history.messages else ""
    labelled = [text for text in (*texts, last) if _IS_A_SUMMARY.search(text[:300])]
    for writer in known[:8]:
        written = writer.reply.text.strip() if writer.reply else ""
        holds_it = written and any(written in text for text in (*texts, *labelled))
        if holds_it and _was_asked_to_summarise(writer, conversation):
            return Summarised(written, writer)
    first = next((text for text in labelled if text is not last or len(old.messages) > 1), None)
    return Summarised(first, None) if first and first not in old.text else None


def _was_asked_to_summarise(writer: Conversation, subject: Conversation) -> bool:
    asked = writer.history
    if writer is subject:
        return bool(asked.messages and _SUMMARISE.search(asked.messages[-1].text))
    return is_asked_to_summarise(asked.text, subject)


def is_asked_to_summarise(prompt: str, subject: Conversation) -> bool:
    """Whether the prompt asks for a summary, and quotes the subject's messages."""
    openings = (each.text.strip()[:_QUOTED_CHARS] for each in subject.history.messages)
    return bool(_SUMMARISE.search(prompt)) and any(each and each in prompt for each in openings)


def _after_reply(messages: Iterable[Message]) -> list[Message]:
    return list(dropwhile(lambda each: each.role == "assistant", messages))


def _history_key(messages: Sequence[Message], count: int) -> Hashable:
    return count, messages[count - 1] if count else None


def _reply_key(reply: Message) -> Hashable:
    return tuple(each.name for each in reply.calls) or reply.text.strip()
