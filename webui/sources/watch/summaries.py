"""Writes down what a program did to its own history."""

from webui.dialects import ModelRequest
from webui.log import Event, EventCompaction, SummaryDetails
from webui.log.content import Content
from webui.runtime.apps.ranges import CHARS_PER_TOKEN

from . import problems
from .conversation import Conversation
from .matching import Summarised


def note_rewrite(
    conversation: Conversation, history: ModelRequest, summary: Summarised | None
) -> None:
    kept = set(history.messages)
    if (reply := conversation.reply) and any(each.repeats(reply) for each in history.messages):
        kept.add(reply)
    dropped = [each for each in conversation.in_view if each[0] not in kept]
    conversation.in_view = [each for each in conversation.in_view if each[0] in kept]
    if summary and dropped:
        size = sum(len(message.text) for message, _ in dropped)
        _write_summary(conversation, summary, [event for _, event in dropped], size)
    elif dropped and not conversation.has_lost_history:
        conversation.has_lost_history = True  # A sliding window would say so at every call.
        conversation.write(problems.history_dropped(len(dropped)))


def _write_summary(
    conversation: Conversation, summary: Summarised, replaced: list[Event], size: int
) -> None:
    """A later summary stands for all that the earlier one did."""
    first = conversation.first_summarised = conversation.first_summarised or replaced[0]
    event = Event(author="user", branch=conversation.id)
    event.actions.compaction = EventCompaction(
        start_timestamp=first.timestamp,
        end_timestamp=replaced[-1].timestamp,
        compacted_content=Content.from_text(summary.text, role="model"),
    )
    if summary.writer and summary.writer is not conversation:
        _take_over_call(summary.writer, event)

    def with_range() -> Event:
        event.turnscope.summary = SummaryDetails(
            first_seq=first.seq,
            last_seq=replaced[-1].seq,
            event_count=len({each.id for each in replaced}),
            tokens_before=size // CHARS_PER_TOKEN,
            tokens_after=len(summary.text) // CHARS_PER_TOKEN,
            shared=False,
        )
        conversation.queue.tell(event)
        return event

    conversation.turn.add(with_range)


def _take_over_call(writer: Conversation, summary: Event) -> None:
    """The summariser's call is no turn of its own, unless it is in the log already."""
    turn = writer.turn
    calls = [e for e in turn.entries if isinstance(e, Event) and e.turnscope.model_call]
    if writer.queue.is_waiting(turn) and len(turn.steps) == len(calls) == 1:
        writer.queue.withdraw(turn)
        turn.steps = []
        summary.usage_metadata = calls[0].usage_metadata
        summary.turnscope.model_call = calls[0].turnscope.model_call
