"""Runs a turn again, and gives it the replies that the user gave the first time."""

from collections import deque
from collections.abc import Iterable, Sequence

from webui.experiments.recording import UserReply
from webui.hosting.running_turn import RunningTurn, TurnResult
from webui.hosting.services import Services
from webui.hosting.session import HostedSession
from webui.log import Event, PendingCalls
from webui.log.content import Content, FunctionResponse, Part
from webui.log.pending import subject_of
from webui.runtime.plugins import BasePlugin


class Rerun:
    def __init__(
        self,
        session: HostedSession,
        plugins: Sequence[BasePlugin],
        replies: Iterable[UserReply],
        services: Services | None = None,
    ) -> None:
        self.session = session
        self._plugins = plugins
        self._replies = deque(replies)
        self._services = services
        self._passed_over: list[UserReply] = []
        self._waiting = PendingCalls()
        self._turn: RunningTurn | None = None
        self._stopped = False

    @property
    def unused_replies(self) -> list[UserReply]:
        return [*self._passed_over, *self._replies]

    async def start(
        self,
        message: Content | None,
        *,
        invocation_id: str | None = None,
        state_delta: dict[str, object] | None = None,
    ) -> None:
        """Raises if the turn is refused."""
        self._turn = await self.session.start(
            message,
            invocation_id=invocation_id,
            state_delta=state_delta or None,
            plugins=self._plugins,
            services=self._services,
        )
        if self._stopped:
            self._turn.stop()

    def stop(self) -> None:
        self._stopped = True
        self.session.stop()

    async def finish(self) -> TurnResult:
        """Waits until the turn has ended, with no recorded reply left that fits a waiting call."""
        while True:
            assert self._turn is not None, "start comes first"
            result = await self._turn.wait()
            for entry in self._turn.entries:
                if isinstance(entry, Event):
                    self._waiting.add(entry)
            can_go_on = result.outcome in ("paused", "answered") and not self._stopped
            if not (can_go_on and (parts := self._next_replies())):
                return result
            await self.start(Content(role="user", parts=parts))

    def _next_replies(self) -> list[Part]:
        parts = []
        while self._replies:
            reply = self._replies.popleft()
            if response := self._answer(reply):
                parts.append(Part(function_response=response))
            else:
                self._passed_over.append(reply)
            if parts and not reply.with_next:
                break
        return parts

    def _answer(self, reply: UserReply) -> FunctionResponse | None:
        for call_id, pending in self._waiting.items():
            subject = subject_of(pending.call)
            if subject.name == reply.to and reply.args in (None, subject.args):
                del self._waiting[call_id]
                return FunctionResponse(id=call_id, name=pending.call.name, response=reply.response)
        return None
