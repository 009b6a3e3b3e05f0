"""The summariser that asks a model."""

from collections.abc import Callable
from contextlib import aclosing
from contextvars import ContextVar

from webui.log import Event, EventActions, EventCompaction, ModelCall

from ..agents.loop.generation import generate
from ..agents.prompt.transcript import transcript_lines
from ..models import BaseLlm, LlmRequest
from ..models.call_context import CallContext
from ..types import Content
from .base_events_summarizer import BaseEventsSummarizer

PLACEHOLDER = "{conversation_history}"
DEFAULT_PROMPT = f"""\
Summarise the conversation below. The summary will replace it, so keep all that a later answer \
may need: what the user wants, names, figures, decisions, open questions, and which tools failed \
or found nothing. Add nothing. Write in the conversation's language, and be brief.

{PLACEHOLDER}"""

_LONGEST_PAYLOAD = 2000
"""Characters of one tool call or result, as in ADK."""

prepare_call: ContextVar[Callable[[BaseLlm, CallContext], BaseLlm]] = ContextVar("prepare_call")
"""How a running turn ties the call to its plugins and log: ADK's interface passes no context."""


class LlmEventSummarizer(BaseEventsSummarizer):
    def __init__(self, llm: BaseLlm, prompt_template: str | None = None) -> None:
        if prompt_template is not None and PLACEHOLDER not in prompt_template:
            raise ValueError(f"prompt_template must hold {PLACEHOLDER}, where the events go.")
        self._llm = llm
        self._template = prompt_template or DEFAULT_PROMPT

    async def maybe_summarize_events(self, *, events: list[Event]) -> Event | None:
        lines = [
            line
            for event in events
            for line in transcript_lines(event, longest_payload=_LONGEST_PAYLOAD)
        ]
        if not lines:
            return None
        request = LlmRequest(
            model=self._llm.model or None,
            contents=[Content.from_text(self._template.replace(PLACEHOLDER, "\n".join(lines)))],
        )
        context = CallContext(ModelCall(model=self._llm.model))
        prepare = prepare_call.get(None)
        llm = prepare(self._llm, context) if prepare else self._llm
        async with aclosing(generate(llm, request, context, stream=False)) as responses:
            *_, reply = [response async for response in responses]
        assert reply.content is not None
        compaction = EventCompaction(
            start_timestamp=events[0].timestamp,
            end_timestamp=events[-1].timestamp,
            compacted_content=Content.from_text(reply.content.text, role="model"),
        )
        summary = Event(
            author="user",
            actions=EventActions(compaction=compaction),
            usage_metadata=reply.usage_metadata,
        )
        summary.turnscope.model_call = context.record
        summary.turnscope.cut = reply.turnscope.cut
        summary.turnscope.cache_writes = reply.turnscope.cache_writes
        return summary
