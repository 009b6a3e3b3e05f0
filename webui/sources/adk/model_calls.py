"""Gives one model call to whoever is to answer it: a recording, our client, or ADK's class."""

from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import cast

from google.adk.models import BaseLlm
from google.adk.models.llm_request import LlmRequest

from webui.base.errors import ModelError
from webui.experiments.calls import ModelRequest, PromptChanges
from webui.experiments.experiment import Experiment
from webui.experiments.faults import Fault
from webui.experiments.recording import RecordedReply
from webui.log import Notice
from webui.log.history import Speaker
from webui.runtime import models
from webui.runtime.agents.loop.generation import generate
from webui.runtime.agents.prompt.stand_ins import stand_in_notices
from webui.runtime.models.call_context import ModelFault
from webui.runtime.models.injected import injected_failure
from webui.runtime.models.pacing import pace
from webui.runtime.models.sent_forms import sent_forms
from webui.runtime.models.settings import Endpoint, current_settings
from webui.runtime.tools import google_search

from .calls import ModelCallWatch
from .own_models import Replies, is_replaced, lack_of
from .recorder import Recorder
from .search import SEARCH
from .translation import adk_response
from .wording import Client, body_of, built_in_tools, client_of, expects_thoughts, our_request


def needs_relay(own: BaseLlm, experiment: Experiment) -> bool:
    """Whether a call must come through `RelayedCall`. If not, ADK calls the app's model itself."""
    return bool(is_replaced() or experiment.is_active or current_settings().rpm or lack_of(own))


@dataclass(frozen=True, slots=True)
class RelayedCall:
    """An agent's call, or the summariser's, whose speaker has no name."""

    own: BaseLlm
    speaker: Speaker
    watch: ModelCallWatch
    experiment: Experiment
    recorder: Recorder

    async def generate(self, request: LlmRequest, stream: bool) -> Replies:
        _apply(self.experiment.changes(self.speaker), request)
        record, client = self.watch.record, self._next_client()
        call = ModelRequest(
            self.speaker,
            record,
            lambda: body_of(request, client, self._replayed_texts(request)),
            lambda body: () if client else sent_forms(body),
            waits_for_branch=True,
        )
        self.watch.is_held = True
        answer = await self.experiment.on_model_call(call)
        self.watch.start()
        if isinstance(answer, RecordedReply):
            record.client, self.watch.details = client, answer.response.turnscope
            with_thoughts = bool(client) or expects_thoughts(request, self.own)
            yield adk_response(answer.response, with_thoughts=with_thoughts)
            return
        source = self._from_our_client if is_replaced() else self._from_own_model
        async with aclosing(source(request, stream, answer)) as responses:
            async for response in responses:
                yield response

    def _next_client(self) -> Client:
        """A replayed request is worded as the recorded one was, so that only real changes show."""
        replay, author = self.experiment.replay, self.speaker.author
        recorded = (
            (each for each in replay.unused_replies if each.agent == author) if replay else ()
        )
        return next((each.client for each in recorded), self.watch.record.client)

    def _replayed_texts(self, request: LlmRequest) -> dict[str | None, str]:
        """The replayed results that LiteLlm first sent as a Python repr, as it sent them."""
        parts = (part for content in request.contents for part in content.parts or ())
        return {
            result.id: recorded.observation.text
            for result in filter(None, (part.function_response for part in parts))
            if (recorded := self.recorder.replayed.get(result.id))
            and recorded.response == result.response
            and recorded.observation
            and recorded.observation.text.startswith("{'")
        }

    async def _from_our_client(
        self, given: LlmRequest, stream: bool, fault: Fault | None
    ) -> Replies:
        experiment, author, llm = self.experiment, self.speaker.author, models.OpenAILlm()
        request, context = our_request(given), self.watch
        if author:
            request.cache_key = experiment.cache_key(f"{self.recorder.session_id}/{author}")
            request.invocation_id = self.recorder.invocation_id
            request.previous_reply = self.recorder.latest_reply(author)
        if fault:
            experiment.inject(fault, request, context)
        for notice in _stand_in_notices(given, request, llm):
            await self.recorder.note_once(notice, self.speaker)
        async with aclosing(generate(llm, request, context, stream=stream)) as responses:
            async for response in responses:
                self.watch.details = response.turnscope
                yield adk_response(response, with_thoughts=expects_thoughts(given, self.own))

    async def _from_own_model(
        self, request: LlmRequest, stream: bool, fault: Fault | None
    ) -> Replies:
        if lack := lack_of(self.own):
            raise lack
        if fault:
            self.watch.record.origin = "injected"
            raise _injected(cast(ModelFault, fault.kind), self.own)
        if rpm := current_settings().rpm:
            await pace(Endpoint(client_of(self.own), None, self.own.model), rpm, self.watch.report)
        async with aclosing(self.own.generate_content_async(request, stream)) as responses:
            async for response in responses:
                yield response


def _apply(changes: PromptChanges, request: LlmRequest) -> None:
    """The declarations may be shared with other turns, so each is changed in a copy."""
    if changes.temperature is not None:
        request.config.temperature = changes.temperature
    for tool in request.config.tools or ():
        declarations = getattr(tool, "function_declarations", None) or []
        for at, each in enumerate(declarations):
            if (text := changes.descriptions.get(each.name)) is not None:
                declarations[at] = each.model_copy(update={"description": text})


def _injected(fault: ModelFault, own: BaseLlm) -> ModelError:
    failure = injected_failure(fault)
    return failure.error_type(
        f"{failure.words} It was raised in place of {client_of(own)}, "
        "so that class had no chance to retry.",
        remedy="To see retries and adaptations, pick a model at the top or add --model.",
    )


def _stand_in_notices(
    given: LlmRequest, request: models.LlmRequest, llm: models.BaseLlm
) -> Iterator[Notice]:
    if SEARCH in given.tools_dict.values():
        request.tools_dict = {SEARCH.name: google_search}
    yield from stand_in_notices(request, llm)
    if lost := built_in_tools(given):
        message = f"Not offered to the model, since they run inside Gemini: {', '.join(lost)}."
        yield Notice(code="built_in_not_offered", message=message)
