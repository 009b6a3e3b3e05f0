"""Translates between the wire and an `Experiment`: faults, edits, held requests and replay."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from webui.base.errors import ModelError, ToolError
from webui.dialects.failures import CallFailure
from webui.experiments.calls import ModelRequest, ToolCall
from webui.experiments.experiment import Experiment
from webui.experiments.faults import Fault
from webui.experiments.recording import API_CALLER, RecordedReply, RecordedResult
from webui.log import Note
from webui.log.content import FunctionCall
from webui.log.history import Speaker
from webui.runtime.models.call_context import ModelFault
from webui.runtime.models.injected import injected_failure
from webui.runtime.models.pacing import pace
from webui.runtime.models.settings import Endpoint
from webui.runtime.tools.base_tool import DEFAULT_TIMEOUT

from . import problems
from .calls import Call
from .conversation import Conversation
from .messages import BrokenConnectionError, Response
from .rebuilder import Placed
from .recorder import Recorder
from .replaying import ReplyFinder, compared_form, play
from .results import Replacement
from .swaps import Swaps, with_question


@dataclass(frozen=True, slots=True)
class Plan:
    """What becomes of a call. By default it goes to the provider, and its reply comes back."""

    answer: Callable[[], Awaitable[Response]] | None = None
    """Gives the response that takes the provider's place."""
    cuts: bool = False
    """True when the provider's reply is to break off."""


class Tamperer:
    """Changes, holds or answers the calls of a program that runs its own tools."""

    def __init__(self, experiment: Experiment, recorder: Recorder) -> None:
        self.experiment = experiment
        self._recorder = recorder
        self._replies = ReplyFinder(experiment.replay)
        self._swaps: dict[Conversation, Swaps] = defaultdict(Swaps)
        self.checks_replay = False
        """Whether to note where the program departs from a recording. A test compares itself."""
        self.has_departed = False
        """True once the program has done other than it did in the recording."""
        self.rpm: float | None = None
        """The most calls a minute to pass on."""
        self.edited_question: tuple[str, str] | None = None
        """The question that the program asks, and the one that the model is to read instead."""
        self.fired: set[str] = set()
        """The tools whose results a fault has replaced."""

    @property
    def is_active(self) -> bool:
        """False while a request can go on before it is read."""
        return bool(self.experiment.is_active or self.rpm or self._swaps)

    @property
    def is_offline(self) -> bool:
        return self.experiment.replay is not None and self.experiment.replay.is_offline

    async def prepare(self, call: Call) -> Plan:
        """Writes the request as the model is to read it, and returns when it may go."""
        self._recorder.take_over(call)
        conversation = speaker = None
        with self._recorder.interpreting(call):
            call.remember_keys()
            if not call.dialect:
                return self._plan_api_call(call)
            conversation, speaker = await self._edit(call)
        if conversation and speaker:
            return await self._plan_model_call(call, conversation, speaker)
        words = "The request cannot be read, so it cannot be replayed."
        return _answering(Response.error(400, words)) if self.is_offline else Plan()

    def check_unused(self) -> None:
        """Notes the recorded replies that the program has ended without asking for."""
        replay = self.experiment.replay
        if self.checks_replay and replay and (unused := replay.unused_replies):
            self.has_departed = True
            self._recorder.rebuilder.note(problems.replies_unused(len(unused)))

    async def replacement(self, call: FunctionCall) -> Replacement | None:
        """What the model is to read in place of the result that the program's tool gave."""
        is_fork = self.experiment.replay is not None and not self.is_offline
        tool_call = ToolCall("", call.name, dict(call.args), "due" if is_fork else "finished")
        match await self.experiment.on_tool_call(tool_call):
            case Fault() as fault:
                self.fired.add(call.name)
                return broken_result(fault)
            case RecordedResult() as recorded if not recorded.is_genuine:
                return self.recorded_result(recorded)
        return None

    def recorded_result(self, recorded: RecordedResult) -> Replacement | None:
        if (seen := recorded.observation) is None:
            return None
        # An edit is flagged in the log, and reaches the model as it was typed.
        text = self.experiment.setup.results.get(seen.call_id, seen.text)
        failed = seen.outcome == "error"
        return Replacement(text, seen.origin or "replayed", seen.injection, failed, seen.from_agent)

    def speaker(self, call: Call, conversation: Conversation) -> Speaker:
        """Whose recorded reply is due. Conversations that overlap never keep the same order."""
        return self._replies.find(call, conversation.author, conversation)

    def note_replaced(self, placed: Placed) -> None:
        for each in placed.results:
            if each.replacement:
                placed.conversation.write(problems.real_tool_ran(each.waiting.call.name))

    async def _edit(self, call: Call) -> tuple[Conversation, Speaker]:
        rebuilder = self._recorder.rebuilder
        if self.edited_question and not self._replies.is_recorded(call):
            call.reword(with_question(call.body, *self.edited_question))
        placed = rebuilder.place(call)
        conversation = placed.conversation
        for result in placed.results:
            result.replacement = await self.replacement(result.waiting.call)
            if result.replacement:
                self._swaps[conversation].add(call, result, result.replacement)
        rebuilder.write_request(placed)
        self.note_replaced(placed)
        if conversation in self._swaps:
            call.change(self._swaps[conversation].apply(call))
        if self.is_offline:  # The recording holds the request as it was after the changes.
            self._apply_changes(call, Speaker(conversation.author))
        speaker = self.speaker(call, conversation)
        if not self.is_offline:
            self._apply_changes(call, speaker)
        return conversation, speaker

    def _apply_changes(self, call: Call, speaker: Speaker) -> None:
        assert call.dialect
        if changes := self.experiment.changes(speaker):
            dialect, body, url = call.dialect, call.sent_body, call.request.url
            if changes.instruction is not None:
                body = dialect.with_instruction(body, changes.instruction)
            body = dialect.with_settings(
                body, changes.model, changes.temperature, changes.descriptions
            )
            call.change(body, dialect.url_with_model(url, changes.model) if changes.model else url)

    async def _plan_model_call(
        self, call: Call, conversation: Conversation, speaker: Speaker
    ) -> Plan:
        async def report(note: Note) -> None:
            conversation.write(note)

        assert call.dialect
        is_replayed = self.experiment.will_replay(speaker)
        body = partial(compared_form, call) if is_replayed else lambda: call.sent_body
        try:
            answer = await self.experiment.on_model_call(
                ModelRequest(speaker, call.record, body, caller_retries=True)
            )
        except ModelError as error:
            return self._refuse(call, error)
        if isinstance(answer, RecordedReply):
            return self._replay(call, speaker, answer, conversation.write)
        if self.rpm and not is_replayed:
            await pace(Endpoint(call.dialect.base_url(call.url), None, ""), self.rpm, report)
        call.restart_clock()
        if answer is None:
            return Plan()
        call.record.origin = "injected"
        failure = injected_failure(cast(ModelFault, answer.kind))
        if failure.status:
            return _answering(Response.error(failure.status, failure.words, call.dialect))
        if is_replayed:  # The recorded reply is kept for the next attempt.
            headers = {"content-type": call.dialect.stream_type}
            return _answering(cut_short(Response.whole(200, b"\n" * 3, headers)))
        return Plan(cuts=True)

    def _plan_api_call(self, call: Call) -> Plan:
        replay, speaker = self.experiment.replay, self._replies.find(call, API_CALLER)
        if not (replay and replay.will_reply(speaker)):
            return Plan()
        try:
            reply = replay.reply(speaker, compared_form(call))
        except ModelError as error:
            return self._refuse(call, error)
        call.record.origin = "replayed"
        return self._replay(call, speaker, reply, self._recorder.rebuilder.note)

    def _replay(
        self, call: Call, speaker: Speaker, reply: RecordedReply, write: Callable[[Note], None]
    ) -> Plan:
        self._replies.use(speaker)
        # One changed line is in every later request too, so only the first is worth reading.
        is_checked = self.checks_replay and not self.has_departed
        if is_checked and (diff := reply.difference(compared_form(call))):
            self.has_departed = True
            write(problems.departed(diff))
        return Plan(partial(play, reply, call))

    def _refuse(self, call: Call, error: ModelError) -> Plan:
        error.remedy = "The program asks more than it did when it was recorded. Record it again."
        call.refusal, call.record.origin = error, "replayed"
        return _answering(Response.error(400, error.message, call.dialect))


def broken_result(fault: Fault) -> Replacement:
    """Some providers refuse a blank result, so an empty one is an empty list."""
    result = Replacement("[]", "injected", fault.injection)
    try:
        return replace(result, text=fault.result(DEFAULT_TIMEOUT) or result.text)
    except (ConnectionError, ToolError) as error:
        return replace(result, text=f"Error: {error}", is_error=True)


def cut_short(response: Response) -> Response:
    async def body() -> AsyncGenerator[bytes, None]:
        whole = b"".join([data async for data in response.body])
        yield whole[: len(whole) // 3]
        words = "The stream was cut (an injected fault)."
        raise BrokenConnectionError(CallFailure(words, cause="broken_stream"))

    return replace(response, body=body())


def _answering(response: Response) -> Plan:
    async def answer() -> Response:
        return response

    return Plan(answer)
