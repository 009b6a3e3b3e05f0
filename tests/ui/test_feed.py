"""A long session's header counts nothing until the whole log is read, and then all of it."""

import asyncio

import pytest
from nicegui import core

from tests.support.logs import Log
from tests.support.server import PATIENCE
from tests.support.shop import SHOP_APPS
from webui.log.storage import SessionDump, SessionKey
from webui.ui.core.feed import Feed
from webui.ui.render.i18n import speaking
from webui.ui.shell.header import render_counts


@pytest.fixture
async def session(host_of, monkeypatch):
    """Its one unverified answer and its one cache hit are far from its end."""
    monkeypatch.setattr(core, "loop", asyncio.get_running_loop())
    log = Log()
    for number in range(60):
        log.ask("How warm is it?")
        log.tool("weather", f"{number} degrees" if number else "[TOOL_ERROR] down")
        log.answer(f"{number + 900 * (not number)} degrees.", prompt=100, cached=60 * (not number))
    project = host_of({"shop/agent.py": SHOP_APPS["shop/agent.py"]}).project("shop")
    dump = SessionDump(id="long", app_name="", user_id="", log=log)
    await project.store.restore(SessionKey(project.storage_name, "user", "long"), dump)
    return project.session("user", "long")


def chips(feed):
    with speaking("en"):
        return [line for line in render_counts(feed.view).splitlines() if "<button" in line]


async def test_the_counts_wait_for_the_whole_log(session):
    feed = await Feed.of(session)
    assert not feed.view.complete and chips(feed) == []
    await feed.complete()
    async with asyncio.timeout(PATIENCE):
        while feed.view.unchecked:
            await asyncio.sleep(0.01)
    shown = "".join(chips(feed))
    assert "count-error" in shown and "1 unverified" in shown and "1%" in shown
