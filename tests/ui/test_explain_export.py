"""The Summaries and Cache panels in a shared file, and the chart of a long session."""

import re

from tests.support.logs import Log
from webui.insights.calls import Calls
from webui.server.host import Host
from webui.ui.features import load_features
from webui.ui.render.call_chart import calls_on_page
from webui.ui.shell.export import export_html


async def exported(app, *messages):
    load_features()
    async with Host() as host:
        session = await host.project(app).create_session()
        for message in messages:
            await (await session.start(message)).wait()
        return await export_html(session)


async def test_an_export_says_why_the_cache_missed_and_what_a_summary_lost(tmp_path, monkeypatch):
    monkeypatch.setenv("TURNSCOPE_HOME", str(tmp_path))
    monkeypatch.setenv("TURNSCOPE_DEMO_PACE", "0")
    html = await exported("hotel_desk", "When is breakfast?", "Is there parking?")
    assert re.search(r"Current time: [^<]*<ins>", html)
    html = await exported("long_chat", "Hello. My budget is 2,400 <b>euros</b>.", "Where to stay?")
    assert '<mark class="lost">2,400</mark>' in html
    assert "<b>euros" not in html


def test_a_chart_shows_the_page_of_calls_that_holds_the_selection():
    log = Log()
    for _ in range(100):
        log.reply("Hi")
    calls = Calls(log).answered
    assert calls_on_page(calls, None) == calls_on_page(calls, 999) == range(60, 100)
    assert calls_on_page(calls, calls[60].seq) == range(60, 100)
    assert calls_on_page(calls, calls[59].seq) == range(20, 60)
    assert calls_on_page(calls, calls[0].seq) == range(20)
