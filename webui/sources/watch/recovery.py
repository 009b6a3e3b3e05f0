"""Reads the calls that were stored, but not yet interpreted, when Turnscope was killed."""

import asyncio
from contextlib import suppress

from webui.base.errors import SessionBusyError
from webui.log import Entry, Event, TurnStarted
from webui.log.answers import is_answer
from webui.log.storage import SessionKey, SessionStore
from webui.log.writer import ending

from . import problems
from .calls import Call
from .rebuilder import FirstTurn, Rebuilder
from .recorder import ExchangeWriter
from .turn_queue import TurnQueue


async def recover(store: SessionStore, key: SessionKey) -> bool:
    """Adds their turns to the log. Returns False if another process is still recording them."""
    with suppress(SessionBusyError):
        async with store.claim(key, ends_open_turn=False):
            await _end_answered_turn(store, key)
        async with store.claim(key):
            await _interpret(store, key)
        return True
    return False


async def _end_answered_turn(store: SessionStore, key: SessionKey) -> None:
    """A turn that only waited for a further step had its answer, and was not interrupted."""
    info = await store.info(key)
    if not (info and info.open_turn_seq):
        return
    entries = await store.read(key, after=info.open_turn_seq - 1)
    started, events = entries[0], [each for each in entries if isinstance(each, Event)]
    last_of_steps = {each.branch: each for each in events}.values()
    if isinstance(started, TurnStarted) and events and all(map(is_answer, last_of_steps)):
        ended = ending(started, events, "answered")
        ended.timestamp = events[-1].timestamp
        await store.append(key, ended, after=None, committed=lambda: None)


async def _interpret(store: SessionStore, key: SessionKey) -> None:
    info, exchanges = await store.info(key), await store.exchanges(key, None)
    if not (info and exchanges):
        return
    queue = TurnQueue(store, key, turns=info.turns, state={}, show=_ignore, tell=_ignore)
    rebuilder = Rebuilder(queue, FirstTurn(follows=info.turns > 0), patience=0)
    for exchange in sorted(exchanges, key=lambda each: each.began):
        call = Call.restored(exchange)
        try:
            if call.dialect:
                rebuilder.write_request(rebuilder.place(call))
            rebuilder.hear(call)
        except Exception as error:  # The session has to open, whatever one call holds.
            rebuilder.note(problems.not_recorded(error))
            rebuilder.give_up_on(call)
        await asyncio.sleep(0)
    rebuilder.note(problems.recovered(len(exchanges)))
    rebuilder.finish(None, was_killed=True)
    await queue.write(ExchangeWriter(store, key, queue.report).flush)
    if queue.error:
        raise queue.error
    await store.mark_exchanges_read(info)


def _ignore(_: Entry) -> None:
    """Nobody follows a recovery, since it is over before the session opens."""
