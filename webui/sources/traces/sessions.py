"""Puts stored traces into sessions.

The spans are the truth of a traced session. A new turn is appended to its log. When more arrives
for a turn that is in the log already, the session is written anew from its spans.
"""

import asyncio
import hashlib
import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from webui.log import Entry, Notice, TurnEnded, TurnStarted
from webui.log.storage import SessionKey, traces
from webui.log.storage.database import Database
from webui.log.storage.requests import RequestWriter
from webui.log.storage.traces import SessionState, SessionWrite, StoredTrace

from . import problems
from .trace import Trace
from .turn import TracedTurn, read_turn

PATIENCE_SECONDS = 8.0
"""How long an incomplete trace waits for more. The SDKs send a batch every five seconds."""
_LONG_PATIENCE_SECONDS = 600.0
"""How long a trace that has only log records, or other spans, waits for those of an agent."""
_ROUND_RECORDS = 256
"""About this many records are read in one transaction, which bounds the memory that it takes."""
_USABLE_ID = re.compile(r"[\w.-]{1,100}")
_UNREAD = "otel-unread-"


@dataclass(eq=False, slots=True)
class _Member:
    stored: StoredTrace
    trace: Trace | None
    """None if reading it raised."""
    problem: Notice | None = None


@dataclass(slots=True)
class Round:
    """What one call of `read_due` did."""

    traces: int = 0
    written: list[SessionKey] = field(default_factory=list)
    next_size: int = _ROUND_RECORDS
    """How many records the next round should take.

    Traces that come newest first have their session written anew in each round. Rounds that grow
    with the session keep that from costing the square of its length.
    """


async def read_due(
    database: Database, app_name: str, *, is_final: bool = False, size: int = _ROUND_RECORDS
) -> Round:
    """Reads about `size` of the records that are due. With `is_final`, none waits for more.

    Raises `StaleSessionError` if another process has changed one of the sessions meanwhile.
    """
    now = time.time()
    due = await database.read(partial(traces.due, now=now, is_final=is_final, most=size))
    members = await asyncio.to_thread(_parse, due)
    left = {each.stored.key(app_name) for each in members if each.stored.session}
    wanted = {e.trace.follows for e in members if e.trace and e.trace.follows}
    _place(members, await database.read(partial(traces.with_endings, endings=wanted)))
    groups: dict[SessionKey, list[_Member]] = defaultdict(list)
    for member in members:
        groups[member.stored.key(app_name)].append(member)
    states = await database.read(partial(traces.states, keys=[*groups, *left]))
    taken = {each.stored.id for each in members}
    plans, reread = [], 0
    for key in sorted(dict.fromkeys([*groups, *left]), key=is_unread, reverse=True):
        state, group = states[key], groups[key]
        is_anew = state.is_only_traced and not is_unread(key)
        is_anew = is_anew and (key in left or _changes_past(group, state))
        if is_anew or (state.has_waiting(taken) and not is_unread(key)):
            others = await database.read(partial(traces.of_session, key=key, with_read=is_anew))
            reread += sum(len(each.packed) for each in others)
            group += await asyncio.to_thread(_parse, [e for e in others if e.id not in taken])
        plans.append(partial(_plan, key, state, group, is_anew, None if is_final else now))
    writes = await asyncio.to_thread(lambda: [plan() for plan in plans])
    await database.write(partial(traces.write, writes=writes, writer=RequestWriter(database)))
    written = [each.key for each in writes if each.rows or each.replaces]
    return Round(len(members), written, max(_ROUND_RECORDS, 2 * reread))


def is_unread(key: SessionKey) -> bool:
    """Whether this is a service's session for the traces that hold nothing of an agent."""
    return key.session_id.startswith(_UNREAD)


def _parse(stored: list[StoredTrace]) -> list[_Member]:
    members = []
    for each in stored:
        try:
            trace = Trace(each.id, each.take_bodies())
            each.began, each.ending = trace.began, trace.ending
            members.append(_Member(each, trace))
        except Exception as error:  # One trace must not keep the others from being read.
            members.append(_Member(each, None, problems.unreadable(each.id, error)))
    return members


def _place(members: list[_Member], earlier: list[StoredTrace]) -> None:
    """A trace goes with its conversation's id, or else with the trace whose reply it repeats."""
    by_ending: dict[str | None, list[StoredTrace]] = defaultdict(list)
    taken = {each.stored.id for each in members}
    for each in earlier:
        if each.id not in taken:
            by_ending[each.ending].append(each)
    for member in sorted(members, key=lambda each: each.stored.began):
        stored, trace = member.stored, member.trace
        stored.follows = trace.follows if trace and not trace.conversation_id else None
        alike = reversed(by_ending[stored.follows] if stored.follows else ())
        own = (each for each in alike if each.user_id == stored.user_id)
        if trace and not trace.is_of_agent:
            stored.session_id = _UNREAD + _usable(trace.service or "service")
        elif trace and trace.conversation_id:
            stored.session_id = f"otel-{_usable(trace.conversation_id)}"
        elif before := next((each for each in own if each.began <= stored.began), None):
            stored.session_id = before.session_id
        else:
            stored.session_id = f"otel-{stored.id}"
        by_ending[stored.ending].append(stored)


def _usable(name: str) -> str:
    """The name, if it is safe in a URL and on a command line, and otherwise its hash."""
    is_usable = _USABLE_ID.fullmatch(name) and not name.startswith("unread-")
    return name if is_usable else hashlib.sha256(name.encode()).hexdigest()[:16]


def _changes_past(group: list[_Member], state: SessionState) -> bool:
    """Whether one of the traces belongs before, or inside, the session's last turn."""
    return any(
        trace.ended < state.began or (trace.continues_turn and trace.follows == state.ending)
        for each in group
        if (trace := each.trace)
    )


def _plan(
    key: SessionKey, state: SessionState, group: list[_Member], is_anew: bool, now: float | None
) -> SessionWrite:
    """Turns the traces that need wait no longer into entries. With no `now`, none waits."""
    write = SessionWrite(key, state, replaces=is_anew)
    unread: list[Trace] = []
    conversation = None if is_anew else state.conversation
    for turn in _turns(group):
        last = turn[-1]
        if (due := _due(last, now)) and not any(each.stored.session for each in turn if is_anew):
            write.postpone([each.stored for each in turn], due)
            continue
        if last.trace and is_unread(key):
            unread.append(last.trace)
        else:
            first = turn[0].trace
            conversation = (first and first.follows and conversation) or turn[0].stored.id
            _add_turn(write, turn, conversation)
        write.settle([each.stored for each in turn], conversation)
    unread = [each for each in unread if not each.is_only_set_up]
    if unread and not state.info:
        write.add([problems.unread(unread)])
        write.title = key.session_id
    return write


def _turns(group: list[_Member]) -> list[list[_Member]]:
    turns: list[list[_Member]] = []
    by_ending: dict[str | None, list[_Member]] = {}
    for member in sorted(group, key=lambda each: each.stored.began):
        trace = member.trace
        follows = trace.follows if trace and trace.continues_turn else None
        if not (follows and (turn := by_ending.pop(follows, None))):
            turns.append(turn := [])
        turn.append(member)
        by_ending[member.stored.ending] = turn
    return turns


def _due(last: _Member, now: float | None) -> float | None:
    """Until when the turn that ends with this trace waits for more, if it does."""
    if not (last.trace and last.trace.may_grow):
        return None
    if not (last.trace.is_of_agent or last.trace.has_root):
        due = last.stored.arrived + _LONG_PATIENCE_SECONDS
        return due if due > time.time() else None
    due = last.stored.arrived + PATIENCE_SECONDS
    return due if now and due > now else None


def _add_turn(write: SessionWrite, members: list[_Member], conversation: str) -> None:
    problem = members[0].problem
    if not problem:
        try:
            return _add_entries(
                write, read_turn([e.trace for e in members if e.trace]), conversation
            )
        except Exception as error:  # One turn must not keep the others from being read.
            problem = problems.unreadable(members[0].stored.id, error)
    id = members[0].stored.id
    started = TurnStarted(author="agent", invocation_id=id, number=0)
    ended = TurnEnded(author="agent", invocation_id=id, outcome="interrupted")
    problem.invocation_id = id
    return _add_entries(write, TracedTurn(started, [problem], ended, None, id), conversation)


def _add_entries(write: SessionWrite, turn: TracedTurn, conversation: str) -> None:
    turn.started.number, turn.started.conversation = write.turns + 1, conversation
    entries: list[Entry] = [turn.started, *turn.entries, turn.ended]
    if turn.answer:
        place = next(at for at, each in enumerate(entries, 1) if each is turn.answer)
        turn.ended.answer_seq = write.last_seq + place
    write.add(entries)
    write.title = write.title or (turn.title if write.turns == 0 else None)
    write.turns += 1
