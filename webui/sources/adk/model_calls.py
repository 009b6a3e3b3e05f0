"""Gives one model call to whoever is to answer it: a recording, our client, or ADK's class."""

from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass

from google.adk.models import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse

from webui.base.errors import ModelError
from webui.experiments.experiment import Experiment
from webui.experiments.faults import REFUSED_TEMPERATURE
from webui.log import Notice
from webui.log.history import Speaker
from webui.runtime import models
from webui.runtime.agents.loop.generation import generate
from webui.runtime.agents.prompt.stand_ins import stand_in_notices
from webui.runtime.models.injected import injected_failure
from webui.runtime.models.llm_request import ModelFault
from webui.runtime.models.pacing import pace
from webui.runtime.models.sent_forms import sent_forms
from webui.runtime.models.settings import Endpoint, current_settings
from webui.runtime.tools import google_search

from .calls import ModelCallWatch
from .own_models import Replies, is_replaced, lack_of
from .recorder import Recorder
from .search import SEARCH
from .translation import adk_response
from .wording import body_of, built_in_tools, client_of, expects_thoughts, our_request


def needs_relay(own: BaseLlm, experiment: Experiment) -> bool:
    """Otherwise ADK calls the app's model itself."""
    is_changed = experiment.replay or experiment.model_fault() or experiment.is_stepping
    is_tuned = experiment.setup.descriptions or experiment.setup.temperature is not None
    return bool(is_replaced() or is_changed or is_tuned or current_settings().rpm or lack_of(own))


@dataclass(frozen=True, slots=True)
class RelayedCall:
    """An agent's call, or the summariser's, whose speaker has no name."""

    own: BaseLlm
    speaker: Speaker
    watch: ModelCallWatch
    experiment: Experiment
    recorder: Recorder

    async def generate(self, request: LlmRequest, stream: bool) -> Replies:
        experiment, speaker = self.experiment, self.speaker
        if speaker.author:
            self._tune(request)
            if experiment.is_stepping and not experiment.will_replay(speaker):
                await experiment.before_model(
                    speaker.author, body_of(request, self.watch.record.client)
                )
            await experiment.order.wait_until_due(speaker.branch)
        self.watch.restart()
        if experiment.will_replay(speaker):
            yield self._replayed(request)
            return
        source = self._from_our_client if is_replaced() else self._from_own_model
        async with aclosing(source(request, stream)) as responses:
            async for response in responses:
                yield response

    def _tune(self, request: LlmRequest) -> None:
        """The declarations may be shared with other turns, so each is changed in a copy."""
        experiment, speaker, config = self.experiment, self.speaker, request.config
        if (temperature := experiment.temperature(speaker)) is not None:
            config.temperature = temperature
        for tool in config.tools or () if experiment.setup.descriptions else ():
            declarations = getattr(tool, "function_declarations", None) or []
            for at, each in enumerate(declarations):
                text = experiment.description(speaker, each.name, each.description)
                declarations[at] = each.model_copy(update={"description": text})

    def _replayed(self, request: LlmRequest) -> LlmResponse:
        """The request is worded as the recorded one was, so that only real changes differ."""
        replay, call = self.experiment.replay, self.watch.record
        assert replay
        recorded = (each for each in replay.unused_replies if each.agent == self.speaker.author)
        client = next((each.client for each in recorded), call.client)
        body = body_of(request, client, self._replayed_texts(request))
        reply = replay.reply(self.speaker, body, () if client else sent_forms(body))
        call.model, call.scripted, call.origin = reply.model, reply.scripted, "replayed"
        call.client, call.request = client, body | {"model": reply.model}
        self.watch.details = reply.response.turnscope
        with_thoughts = bool(client) or expects_thoughts(request, self.own)
        return adk_response(reply.response, with_thoughts=with_thoughts)

    def _replayed_texts(self, request: LlmRequest) -> dict[str | None, str]:
        """Where LiteLlm wrote a Python repr, since a recording holds only the JSON."""
        parts = (part for content in request.contents for part in content.parts or ())
        return {
            result.id: recorded.observation.text
            for result in filter(None, (part.function_response for part in parts))
            if (recorded := self.recorder.replayed.get(result.id))
            and recorded.response == result.response
            and recorded.observation
            and recorded.observation.text.startswith("{'")
        }

    async def _from_our_client(self, given: LlmRequest, stream: bool) -> Replies:
        experiment, author, llm = self.experiment, self.speaker.author, models.OpenAILlm()
        request = our_request(given)
        request.call, request.report = self.watch.record, self.watch.report
        if author:
            request.cache_key = experiment.cache_key(f"{self.recorder.session_id}/{author}")
            request.invocation_id = self.recorder.invocation_id
            request.previous_reply = self.recorder.latest_reply(author)
            if fault := experiment.model_fault():
                request.fault = experiment.fire_model_fault
                if fault.kind == "temperature" and request.config.temperature is None:
                    request.config.temperature = REFUSED_TEMPERATURE
        for notice in _stand_in_notices(given, request, llm):
            await self.recorder.note_once(notice, self.speaker)
        async with aclosing(generate(llm, request, stream=stream)) as responses:
            async for response in responses:
                self.watch.details = response.turnscope
                yield adk_response(response, with_thoughts=expects_thoughts(given, self.own))

    async def _from_own_model(self, request: LlmRequest, stream: bool) -> Replies:
        if lack := lack_of(self.own):
            raise lack
        if self.speaker.author and (fault := self.experiment.fire_model_fault()):
            self.watch.record.origin = "injected"
            raise _injected(fault, self.own)
        if rpm := current_settings().rpm:
            await pace(Endpoint(client_of(self.own), None, self.own.model), rpm, self.watch.report)
        async with aclosing(self.own.generate_content_async(request, stream)) as responses:
            async for response in responses:
                yield response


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
