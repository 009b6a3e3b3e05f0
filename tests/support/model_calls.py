"""Calls a model directly, and keeps all that the call gave."""

import json
from dataclasses import dataclass, field, replace

from tests.support.provider import Raw
from webui.log import ModelCall
from webui.runtime.errors import TurnscopeError
from webui.runtime.models import LlmRequest, LlmResponse, OpenAILlm, use_settings
from webui.runtime.models.call_context import CallContext, use_call
from webui.runtime.types import Content, GenerateContentConfig


@dataclass
class Outcome:
    request: LlmRequest
    record: ModelCall = field(default_factory=lambda: ModelCall(model=""))
    notes: list = field(default_factory=list)
    partials: list = field(default_factory=list)
    response: LlmResponse | None = None
    error: TurnscopeError | None = None

    @property
    def text(self):
        assert self.error is None
        return self.response.content.text

    @property
    def calls(self):
        assert self.error is None
        return [part.function_call for part in self.response.content.parts if part.function_call]


async def ask(
    provider, *contents, llm=None, config=None, settings=None, faults=(), **request_fields
):
    """`config` and `settings` are mappings of what differs from the defaults."""
    request = LlmRequest(
        contents=[Content.from_text(c) if isinstance(c, str) else c for c in contents or ["Hi"]],
        config=GenerateContentConfig(**config or {}),
        **request_fields,
    )
    outcome = Outcome(request)

    async def report(note):
        outcome.notes.append(note)

    context = CallContext(outcome.record, report, iter(faults))
    with use_settings(replace(provider.settings, **settings or {})), use_call(context):
        try:
            async for response in (llm or OpenAILlm()).generate_content_async(request, stream=True):
                if response.partial:
                    outcome.partials.append(response.content.parts[0])
                else:
                    outcome.response = response
        except TurnscopeError as error:
            outcome.error = error
    return outcome


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def sse(*chunks):
    """A stream of these chunks. A string is sent as the line that it is."""
    lines = (each if isinstance(each, str) else f"data: {json.dumps(each)}" for each in chunks)
    return Raw("".join(f"{line}\n\n" for line in lines))
