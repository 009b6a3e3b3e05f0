"""Runs a turn again, and gives it the replies that the user gave the first time."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from webui.experiments.controls import Controls
from webui.experiments.recording import UserReply
from webui.experiments.setup import TurnSetup
from webui.hosting.running_turn import RunningTurn, TurnResult
from webui.hosting.session import HostedSession
from webui.log import Event, PendingCalls
from webui.log.content import Content, FunctionResponse, Part
from webui.log.pending import subject_of


class Rerun:
    turn: RunningTurn
    """The latest run, from `start` on."""

    def __init__(
        self, session: HostedSession, replies: Iterable[UserReply], controls: Controls | None = None
    ) -> None:
        self.session = session
        self._controls = controls
        self._replies = deque(replies)
        self._passed_over: list[UserReply] = []
        self._waiting = PendingCalls()

    @property
    def unused_replies(self) -> list[UserReply]:
        return [*self._passed_over, *self._replies]

    async def start(
        self,
        message: Content | None,
        setup: TurnSetup,
        *,
        invocation_id: str | None = None,
        state_delta: dict[str, object] | None = None,
    ) -> None:
        """Raises if the turn is refused."""
        async with self._stopped_if_cancelled():
            self.turn = await self.session.start(
                message,
                setup,
                controls=self._controls,
                invocation_id=invocation_id,
                state_delta=state_delta or None,
            )

    async def finish(self) -> TurnResult:
        """Waits until the turn has ended, with no recorded reply left that fits a waiting call.

        Cancelling the wait stops the turn.
        """
        async with self._stopped_if_cancelled():
            while parts := self._replies_after(result := await self.turn.wait()):
                replies = Content(role="user", parts=parts)
                self.turn = await self.session.go_on(self.turn, replies)
        return result

    async def resume(self) -> TurnResult:
        """Resumes the turn after it has failed, and waits as `finish` does."""
        async with self._stopped_if_cancelled():
            self.turn = await self.session.go_on(self.turn, None)
        return await self.finish()

    @asynccontextmanager
    async def _stopped_if_cancelled(self) -> AsyncIterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            await self.session.stop_and_wait()
            raise

    def _replies_after(self, result: TurnResult) -> list[Part]:
        for entry in self.turn.entries:
            if isinstance(entry, Event):
                self._waiting.add(entry)
        return self._next_replies() if result.outcome in ("paused", "answered") else []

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
