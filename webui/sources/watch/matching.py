"""Finds the conversation that a request goes on with, and what it adds to it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import TYPE_CHECKING

from .exchange import Exchange
from .history import History, WireMessage
from .text_loops import Observed, observed_in_prompt

if TYPE_CHECKING:
    from .conversation import Conversation

_SUMMARISE = re.compile(r"summar|condense|compress|recap|摘要|总结|概括|压缩", re.IGNORECASE)
_IS_A_SUMMARY = re.compile(
    r"summary of (?:the |our )?(?:earlier|previous|prior|conversation|chat|history)"
    r"|(?:conversation|chat|history|previous|earlier) summary|summary so far|conversation so far"
    r"|^\W{0,3}summary\W{0,2}:|(?:对话|历史|此前|之前|前文).{0,6}(?:摘要|总结)|^\W{0,3}摘要[:：]",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED_CHARS = 60
"""So much of a message, found in a prompt, shows that the prompt quotes it."""


@dataclass(slots=True)
class Summarised:
    text: str
    writer: "Conversation | None"
    """The call that wrote it, if the proxy saw one."""


@dataclass(slots=True)
class Sequel:
    """How a request follows on from a conversation's last."""

    conversation: "Conversation"
    news: list[WireMessage] = field(default_factory=list)
    """What comes after the last reply."""
    observed: Observed | None = None
    """The result inside a rebuilt prompt."""
    is_retry: bool = False
    is_rewritten: bool = False
    """True when the earlier messages are not as they were."""
    summary: Summarised | None = None


def find_sequel(exchange: Exchange, known: Sequence["Conversation"]) -> Sequel | None:
    """`known` is newest first, and holds none that waits for a reply."""
    history = exchange.history
    if name := exchange.body.get("previous_response_id") or exchange.body.get("conversation"):
        named = next((each for each in known if name in each.names), None)
        if named and named.has_failed and named.history.messages == history.messages:
            return Sequel(named, is_retry=True)
        return Sequel(named, history.messages) if named else None
    ways: list[Callable[[History, Sequence[Conversation]], Sequel | None]]
    ways = [_retried, _extended, _rebuilt, _rewritten, _summarised]
    return next(filter(None, (way(history, known) for way in ways)), None)


def _retried(history: History, known: Sequence["Conversation"]) -> Sequel | None:
    failed = (each for each in known if each.has_failed and each.history == history)
    return next((Sequel(each, is_retry=True) for each in failed), None)


def _extended(history: History, known: Sequence["Conversation"]) -> Sequel | None:
    """The usual case: the last request, its reply, and more."""
    messages = history.messages

    def begins_it(conversation: "Conversation") -> bool:
        old = conversation.history.messages
        return 0 < len(old) < len(messages) and messages[: len(old)] == old

    def certainty(conversation: "Conversation") -> tuple[bool, int]:
        count, reply = len(conversation.history.messages), conversation.reply
        return bool(reply and messages[count].repeats(reply)), count

    best = max(filter(begins_it, known), key=certainty, default=None)
    return Sequel(best, _after_reply(messages[len(best.history.messages) :])) if best else None


def _rebuilt(history: History, known: Sequence["Conversation"]) -> Sequel | None:
    """One prompt, made anew at each step with one more Observation in it."""
    loops = [each for each in known if each.waits_in_text]
    prompt, found = history.text if loops else "", []
    for each in reversed(loops):
        assert each.reply
        if observed := observed_in_prompt(each.history.text, prompt, each.reply.text):
            asked = all(str(value) in prompt for value in each.open_calls[0].call.args.values())
            found.append(((not asked, observed.rewritten), Sequel(each, observed=observed)))
    return min(found, key=lambda each: each[0])[1] if found else None


def _rewritten(history: History, known: Sequence["Conversation"]) -> Sequel | None:
    """The last reply is there, but what came before it was trimmed, edited or summarised."""
    messages = history.messages
    at = max((i for i, each in enumerate(messages) if each.role == "assistant"), default=None)
    if at is None:
        return None
    for each in known:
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


def _summarised(history: History, known: Sequence["Conversation"]) -> Sequel | None:
    """Nothing is left of the history but a summary."""
    if any(each.role == "assistant" for each in history.messages[2:]):
        return None
    candidates = [each for each in known if each.reply and each.history.tools == history.tools]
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
    history: History, conversation: "Conversation", known: Sequence["Conversation"]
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


def _was_asked_to_summarise(writer: "Conversation", subject: "Conversation") -> bool:
    asked = writer.history
    if writer is subject:
        return bool(asked.messages and _SUMMARISE.search(asked.messages[-1].text))
    prompt = asked.text
    openings = (each.text.strip()[:_QUOTED_CHARS] for each in subject.history.messages)
    return bool(_SUMMARISE.search(prompt)) and any(each and each in prompt for each in openings)


def _after_reply(messages: Iterable[WireMessage]) -> list[WireMessage]:
    return list(dropwhile(lambda each: each.role == "assistant", messages))
