"""From following a link to the overview of a large app until its figures are painted."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from tests.support.logs import Log
from webui.log import ModelCall
from webui.log.content import GenerateContentResponseUsageMetadata as Usage
from webui.log.storage import SessionDump, SessionKey, SessionStore
from webui.log.storage.database import FileDatabase

from .conversation import EVENTS_A_TURN, last_answer
from .product import PATIENCE
from .report import faster, growth, repeat, seconds
from .tab import rest

SESSIONS = 1000
_TURNS = (12, 13)
"""Sessions have these numbers of turns alternately, which makes 50 events on average."""
_ORDINARY = 48
_DAY = 24 * 3600
_TOOLS = ("get_weather", "get_forecast", "get_tides", "get_pollen", "get_alerts")
_TURN_COUNT = "[data-testid=total-turn]"


def measure(bench):
    ordinary = bench.on_ours(_ordinary_openings)
    built, painted = bench.on_ours(_overview_openings)
    size = f"{SESSIONS:,} sessions and {sum(_turn_counts()) * EVENTS_A_TURN:,} events"
    return [
        growth(f"Overview of {size}", painted, ordinary, show=seconds, of="a session's", most=2),
        faster("Building its index from the log, once", [built]),
    ]


def _ordinary_openings(bench, product):
    with product.serving():
        session = product.new_session(_ORDINARY)
    return _openings(bench, product, lambda tab: tab.open(session, until=last_answer(_ORDINARY)))


def _overview_openings(bench, product):
    def show(tab):
        tab.page.goto(f"{product.link()}&view=overview", wait_until="commit")
        # The count of turns is this only once every session is in it.
        whole = f"{sum(_turn_counts()):,}"
        tab.page.evaluate("args => void probe.watch(...args)", [_TURN_COUNT, whole])
        return tab.painted() - tab.page.evaluate("performance.timeOrigin / 1000")

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
        pool.submit(asyncio.run, fill(product.app / product.database)).result(PATIENCE)
    with product.serving(), bench.tab(product) as tab:
        built = show(tab)
        rest()
    return built, _openings(bench, product, show)


def _openings(bench, product, show):
    def trial():
        # A new server, which has served a page to a user with no sessions, and so read no index.
        with product.serving(), bench.tab(product) as tab:
            tab.page.goto(product.link().replace("userId=user", "userId=newcomer"))
            rest()
            return show(tab)

    return repeat(trial, most=3)


def _turn_counts():
    return list(islice(cycle(_TURNS), SESSIONS))


async def fill(path):
    store = SessionStore(FileDatabase(path))
    for number, turns in enumerate(_turn_counts()):
        key = SessionKey("weather", "user", f"session-{number}")
        dump = SessionDump(id=key.session_id, app_name="", user_id="", log=_log(number, turns))
        await store.restore(key, dump)
    await store.close()


def _log(number, turns):
    """One call in seven fails and one in seven is empty. The sessions span 30 days."""
    log, model = Log(), ("gpt-4o", "gpt-4o-mini")[number % 2]
    for turn in range(turns):
        city, luck = f"Town{turn}", (number + turn) % 7
        result = {0: f"Error: 503 for {city}", 1: ""}.get(luck, f"Clear and 21 degrees in {city}")
        log.ask(f"What is the weather in {city}?")
        call = log.call(_TOOLS[turn % len(_TOOLS)], {"city": city})
        [seen] = log.result(call, result).turnscope.observations
        seen.value, seen.duration = result, 0.05 + luck / 10
        log.answer(f"Clear and 21 degrees in {city}.")
        for reply in (log[-4], log[-2]):
            prompt = 1200 + 20 * reply.seq
            reply.turnscope.model_call = ModelCall(model=model)
            reply.usage_metadata = Usage(
                prompt_token_count=prompt,
                cached_content_token_count=prompt - 100 if luck else 0,
                candidates_token_count=20,
            )
    for entry in log:
        entry.timestamp = time.time() - number % 30 * _DAY
    return log
