"""Finds the recorded reply that a request is due, and gives its bytes again."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Hashable

from pydantic_core import to_json

from webui.dialects import Json
from webui.experiments.comparing import with_route
from webui.experiments.recording import API_CALLER, RecordedReply
from webui.experiments.replay import Replay
from webui.log.history import Speaker

from .calls import Call, failure_of
from .messages import BrokenConnectionError, Response, encode_headers

_GRACE_SECONDS = 2
"""A replay waits this much longer than the recording did for the program to hang up."""


class ReplyFinder:
    """A recording has a queue of replies for each conversation. This chooses among their heads."""

    def __init__(self, replay: Replay | None) -> None:
        self._is_offline = bool(replay and replay.is_offline)
        self._queues: dict[Speaker, deque[RecordedReply]] = {}
        for reply in replay.unused_replies if replay else ():
            speaker = Speaker(reply.agent, reply.branch, reply.parent_call_id)
            self._queues.setdefault(speaker, deque()).append(reply)
        self._heads: dict[Hashable, list[Speaker]] = {}
        """The queues, by a quick key of the request that their next reply answered."""
        self._expected: dict[Speaker, Json | None] = {}
        self._followed: dict[object, Speaker] = {}
        """The queue that each live conversation has drawn on."""
        self._begun: set[Speaker] = set()
        for speaker in self._queues:
            self._index(speaker)

    def is_recorded(self, call: Call) -> bool:
        return bool(self._exact(compared_form(call)))

    def find(self, call: Call, author: str, conversation: object = None) -> Speaker:
        """The queue whose next request is this one, or else the likeliest. It may be empty."""
        if not self._queues:
            return Speaker(author)
        asked, own = compared_form(call), self._followed.get(conversation)
        exact = self._exact(asked)
        if own in exact or (own in self._queues and not exact):
            return own
        if not exact and not self._is_offline and (own or author == API_CALLER):
            return Speaker(author)
        speaker = next(iter(exact), None) or self._nearest(asked, author) or Speaker(author)
        if conversation:
            self._followed[conversation] = speaker
        return speaker

    def use(self, speaker: Speaker) -> None:
        """Takes the queue's next reply off it."""
        self._begun.add(speaker)
        self._expected.pop(speaker, None)
        if queue := self._queues.get(speaker):
            self._heads[_key(queue.popleft().sent)].remove(speaker)
            self._index(speaker)

    def _index(self, speaker: Speaker) -> None:
        if queue := self._queues[speaker]:
            self._heads.setdefault(_key(queue[0].sent), []).append(speaker)
        else:
            del self._queues[speaker]

    def _exact(self, asked: Json) -> list[Speaker]:
        """The queues whose next request is this one. Equal requests keep their recorded order."""
        likely = self._heads.get(_key(asked), ())
        exact = (each for each in likely if self._queues[each][0].sent == asked)
        return sorted(exact, key=lambda each: self._queues[each][0].began)

    def _nearest(self, asked: Json, author: str) -> Speaker | None:
        """In a fork, only the same agent's reply is taken for a request that has changed."""
        queues = [
            each
            for each in self._queues
            if each.author == author
            or (self._is_offline and API_CALLER not in (each.author, author))
        ]
        fresh = [each for each in queues if each not in self._begun]
        queues = (fresh or queues) if self._is_offline else fresh
        if len(queues) < 2:
            return next(iter(queues), None)
        form = self._queues[queues[0]][0].form_of(asked)
        return min(queues, key=lambda each: _distance(form, self._expected_by(each)))

    def _expected_by(self, speaker: Speaker) -> Json | None:
        if speaker not in self._expected:
            self._expected[speaker] = self._queues[speaker][0].expected()
        return self._expected[speaker]


def compared_form(call: Call) -> Json:
    return with_route(call.sent_body, call.url)


async def play(reply: RecordedReply, call: Call) -> Response:
    """The recorded bytes. A recording from before they were kept has its reply written anew."""
    wire = reply.wire
    if wire is None:
        assert call.dialect
        kind, content = call.dialect.write_reply(reply.response, reply.model, call.asked.stream)
        return Response.whole(200, content, {"content-type": kind})
    broken = failure_of(wire)
    if broken is None:
        return Response.whole(wire.status or 502, wire.content, wire.headers)

    async def break_off() -> None:
        if wire.abandoned_after is not None:
            await asyncio.sleep(wire.abandoned_after + _GRACE_SECONDS)
        raise BrokenConnectionError(broken)

    async def body() -> AsyncGenerator[bytes, None]:
        yield wire.content
        await break_off()

    if wire.status is None:
        await break_off()
    return Response(wire.status or 502, encode_headers(wire.headers), body())


def _key(request: Json | None) -> Hashable:
    """Lists count by their length and last item, so the key costs little however long they are."""
    values = sorted((request or {}).items())
    return hash(to_json([[len(v), v[-1:]] if isinstance(v, list) else v for _, v in values]))


def _distance(asked: Json, recorded: Json | None) -> tuple[int, int]:
    """How many messages, and then how many lines, only one of the two requests has."""
    ours, theirs = asked["messages"], (recorded or {}).get("messages", [])
    unequal = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    lines = ({*a["content"].splitlines()} ^ {*b["content"].splitlines()} for a, b in unequal)
    return len(unequal) + abs(len(ours) - len(theirs)), sum(map(len, lines))
