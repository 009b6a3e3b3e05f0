"""The room that a long session takes with all its requests, when each has a new instruction."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.stored import AT, KEY, reply
from webui.runtime.events import Event, TurnEnded, TurnStarted
from webui.runtime.sessions import SqliteSessionService

from .report import growth, megabytes

_TOOLS = [{"type": "function", "function": {"name": "get_weather"}}]
_FEW, _MANY = 200, 2000


def measure(bench):
    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
        small, large = pool.submit(asyncio.run, _fill(bench.folder / "growing.db")).result()
    work = f"Database after {_MANY:,} turns"
    return [growth(work, [large], [small], show=megabytes, of=f"that of {_FEW}", most=12)]


async def _fill(path):
    def request():
        instruction = f"Be brief. It is {time.time()}."
        messages = [{"role": "system", "content": instruction}, *history]
        return {"model": "m", "messages": messages, "tools": _TOOLS}

    service = SqliteSessionService(path)
    session = await service.create_session(**AT)
    history, sizes = [], []
    for number in range(1, _MANY + 1):
        await _turn(service, session, number, history, request)
        if number in (_FEW, _MANY):
            stored = await service.store.request(KEY, session.events[-1].seq)
            assert stored["messages"][1:] == history[:-1], "The request was not kept whole."
            await service.close()  # It moves the write-ahead log into the file.
            sizes.append(path.stat().st_size)
    return sizes


async def _turn(service, session, number, history, request):
    """Six entries and two requests, as a Runner writes for a turn with one tool call."""
    await service.append_note(session, TurnStarted(number=number))
    await service.append_event(session, Event(author="user", message=f"City {number}?"))
    history.append({"role": "user", "content": f"City {number}?"})
    await service.append_event(session, reply("A call.", request()))
    call = {"id": f"c{number}", "function": {"name": "get_weather", "arguments": "{}"}}
    history.append({"role": "assistant", "tool_calls": [call]})
    await service.append_event(session, Event(author="a", message="sun", state={"n": number}))
    history.append({"role": "tool", "tool_call_id": f"c{number}", "content": "sun"})
    await service.append_event(session, reply(f"Sunny in {number}.", request()))
    history.append({"role": "assistant", "content": f"Sunny in {number}."})
    await service.append_note(session, TurnEnded(outcome="answered"))
