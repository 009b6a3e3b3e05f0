"""The one replay: recorded replies and results stand in for the model and the tools."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from webui.base.errors import ContextFullError, ModelError
from webui.base.plain import plain
from webui.insights.requests import Request
from webui.log.history import Speaker

from .comparing import sharing_with, without_keys
from .recording import SUMMARISER, RecordedReply, RecordedResult, Recording

_RENUMBERED = re.compile(r"_\d+_\d+$")
"""The suffix that a call's id gains when a rewound turn of the session has used that id."""


@dataclass(frozen=True, slots=True)
class AskedRequest:
    agent: str
    request: Request
    reply: RecordedReply | None
    """The reply that was given, or None when the recording had no more."""
    adapted_forms: Iterable[Request] = ()
    """What the request may have become on its way to the provider that was recorded."""


class Replay:
    """Each agent gets its recorded replies in order, and then the live model.

    A tool call gets the results recorded for its arguments in order, and then the last again.
    `spare` results serve only arguments that the recording lacks. The results from before
    `live_from` are history. An `offline` replay never goes on to the live model, and keeps the
    requests that it was asked, unless they are the recorded ones to the letter.
    """

    def __init__(
        self,
        recording: Recording,
        *,
        spare: Iterable[RecordedResult] = (),
        live_from: int = 0,
        offline: bool = False,
    ) -> None:
        self.branch_order = recording.branch_order
        self.asked: list[AskedRequest] = []
        self.is_offline = offline
        contents = [each.response.content for each in recording.replies if each.response.content]
        parts = [part for content in contents for part in content.parts]
        # The model's own call ids come back with its replies. Those that an agent makes up do not.
        self._lasting_ids = {part.function_call.id for part in parts if part.function_call}
        self._replies: dict[Speaker, deque[RecordedReply]] = defaultdict(deque)
        for reply in recording.replies:
            lane = self._lane(Speaker(reply.agent, reply.branch, reply.parent_call_id))
            response = reply.response.model_copy(deep=True)
            self._replies[lane].append(reply.model_copy(update={"response": response}))
        recorded: dict[str, deque[RecordedResult]] = defaultdict(deque)
        for result in recording.results:
            # A callback, or the user while stepping, may have changed the model's arguments.
            for key in {
                _key_of(result),
                _key(result.call.name, result.call.args, result.confirmed),
            }:
                recorded[key].append(result)
        self._results = {_key_of(each): deque([each]) for each in spare} | recorded
        self._history = {id(each) for each in recording.results if each.seq < live_from}

    @property
    def unused_replies(self) -> list[RecordedReply]:
        return [reply for lane in self._replies.values() for reply in lane]

    def will_reply(self, speaker: Speaker) -> bool:
        """Whether this agent's next call stays away from the live model."""
        return self.is_offline or bool(self._replies[self._lane(speaker)])

    def reply(
        self, speaker: Speaker, request: Request, adapted_forms: Iterable[Request] = ()
    ) -> RecordedReply:
        """Raises a `ModelError` where the model did, or where there is no reply left."""
        replies = self._replies[self._lane(speaker)]
        if replies and replies[0].overflowed:
            replies[0].overflowed = False
            raise ContextFullError("The context was full here in the recording.")
        reply = replies.popleft() if replies else None
        if self.is_offline and not (reply and reply.sent == request):
            asked, adapted = without_keys(request), map(without_keys, adapted_forms)
            asked = sharing_with(reply.sent, asked) if reply and reply.sent else asked
            self.asked.append(AskedRequest(speaker.author, asked, reply, adapted))
        if reply is None:
            agent = speaker.author or "the summariser"
            raise ModelError(f"The recording holds no more replies for {agent}.")
        return reply

    def result(
        self, tool: str, args: dict[str, Any], confirmed: bool | None
    ) -> RecordedResult | None:
        results = self._results.get(_key(tool, args, confirmed), deque())
        result = results.popleft() if len(results) > 1 else next(iter(results), None)
        self._history.discard(id(result))
        return result

    def next_result(
        self, tool: str, args: dict[str, Any], confirmed: bool | None
    ) -> RecordedResult | None:
        """What `result` would give, without using it up."""
        return next(iter(self._results.get(_key(tool, args, confirmed), ())), None)

    def is_history(self, tool: str, args: dict[str, Any], confirmed: bool | None) -> bool:
        """Whether this call's result is one from before the fork point, not given yet."""
        return id(self.next_result(tool, args, confirmed)) in self._history

    def skip(self, done: Recording) -> None:
        """Passes over what the earlier runs of a resumed turn have used."""
        self.branch_order = []
        for reply in done.replies:
            speaker = Speaker(reply.agent, reply.branch, reply.parent_call_id)
            if replies := self._replies[self._lane(speaker)]:
                replies.popleft()
        for result in done.results:
            self.result(result.call.name, result.call.args, result.confirmed)

    def _lane(self, speaker: Speaker) -> Speaker:
        """The key of this agent's recorded replies, which is the same in every run."""
        if speaker.author == SUMMARISER:
            return Speaker(SUMMARISER)
        if (call_id := speaker.parent_call_id) and call_id not in self._lasting_ids:
            call_id = _RENUMBERED.sub("", call_id)
        return speaker._replace(parent_call_id=call_id if call_id in self._lasting_ids else None)


def _key_of(result: RecordedResult) -> str:
    ran_with = result.observation or result.call
    return _key(result.call.name, ran_with.args, result.confirmed)


def _key(tool: str, args: dict[str, Any], confirmed: bool | None) -> str:
    return json.dumps([tool, plain(args), confirmed], sort_keys=True)
