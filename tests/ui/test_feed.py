"""A long session's header has all its counts before the log is read, if the index is current."""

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


async def index(session):
    async with asyncio.timeout(PATIENCE):
        while (await session.project.index.read()).waiting:
            await asyncio.sleep(0.01)


async def previewed(session):
    feed = await Feed.of(session)
    await feed.preview()
    assert not feed.view.complete
    return feed


def chips(feed):
    with speaking("en"):
        return [line for line in render_counts(feed.view).splitlines() if "<button" in line]


async def test_the_index_gives_the_counts_that_the_whole_log_does(session):
    await index(session)
    feed = await previewed(session)
    early = chips(feed)
    assert "1 unverified" in "".join(early) and "1%" in "".join(early)
    await feed.complete()
    assert chips(feed) == early
    feed.view.digest = None
    while feed.view.unchecked:
        await asyncio.sleep(0.01)
    assert chips(feed) == early


async def test_a_digest_that_lacks_the_latest_entry_is_not_shown(session):
    await index(session)
    await session.edit_state({"city": "Oslo"})
    shown = "".join(chips(await previewed(session)))
    assert "count-error" in shown
    assert "count-unverified" not in shown and "count-cache" not in shown
