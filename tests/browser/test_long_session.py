"""Lists hold only the rows near the screen, however long the session is."""

import re
from functools import partial

import pytest_asyncio

from tests.support.expecting import expect
from tests.support.hosts import until
from tests.support.logs import Log
from tests.support.provider import Gate, Reply
from webui.runtime.events import Event
from webui.server.host import Host

TURNS = 400


@pytest_asyncio.fixture(loop_scope="session")
async def stored_session(tab, shop):
    log = Log()
    for turn in range(1, TURNS + 1):
        log.ask(f"Question {turn}")
        log.tool("price", "[TOOL_ERROR] closed" if turn == 3 else f"{turn + 1000} coins")
        log.answer(f"It is {turn + 1000}." + "\n\nMore." * (turn % 4))
    async with Host(shop.folder) as host:
        app = host.project("shop")
        sessions = app.services.sessions
        session = await sessions.create_session(app_name="shop", user_id=tab.user)
        for entry in log:
            append = sessions.append_event if isinstance(entry, Event) else sessions.append_note
            await append(session, entry)
    return session.id


@pytest_asyncio.fixture(loop_scope="session")
async def long_session(tab, shop, stored_session):
    await tab.open(shop, app="shop", session=stored_session)


async def test_it_opens_at_its_end_and_scrolls_and_selects_anywhere(tab, long_session):
    await expect(tab.get("chat").get_by_text(f"Question {TURNS}")).to_be_in_viewport()
    await expect(tab.get("count-error")).to_have_text("1 tool error")
    await expect(tab.get("reading")).to_have_count(0)
    assert await tab.get("event").count() < 100
    assert await tab.get("user-message").count() < 30

    # The header's counts can reach the browser a moment before the whole timeline does.
    is_whole = f"document.querySelector('[data-testid=timeline]').scrollHeight > {TURNS * 100}"
    await tab.page.wait_for_function(is_whole, polling=10)
    await tab.get("timeline").evaluate("list => list.scrollTop = list.scrollHeight / 2")
    await expect(tab.get("timeline").get_by_text("Question 201")).to_be_in_viewport()
    await tab.get("timeline").evaluate("list => list.scrollTop = 0")
    await tab.get("timeline").locator("[data-kind=error]").click()
    await expect(tab.get("chat").locator(".selected")).to_be_in_viewport()
    await expect(tab.get("chat").get_by_text("Question 3", exact=True)).to_be_attached()
    selected = tab.get("panel-observations").locator(".selected")
    await expect(selected).to_contain_text("closed")
    await expect(selected).to_be_in_viewport()


async def test_a_scroll_made_as_the_whole_log_arrives_keeps_its_place(tab, shop, stored_session):
    held = []

    def hold_the_whole_list(socket):
        def pass_on(message):
            if held or re.search(r"total\W+\d{4}", message):
                held.append(partial(socket.send, message))
            else:
                socket.send(message)

        server = socket.connect_to_server()
        server.on_message(lambda message: (socket.send if scrolled else pass_on)(message))

    scrolled = False
    await tab.page.route_web_socket(re.compile("socket.io"), hold_the_whole_list)
    await tab.open(shop, app="shop", session=stored_session)
    await until(lambda: held)
    await tab.get("timeline").evaluate("list => list.scrollTop = 0")
    await tab.page.wait_for_function(
        "getElement(document.querySelector('[data-testid=timeline]')).asking"
    )
    scrolled = True
    for send in held:
        send()
    await expect(tab.get("count-error")).to_have_text("1 tool error")
    await tab.page.wait_for_function(
        "!getElement(document.querySelector('[data-testid=timeline]')).asking"
    )
    seqs = await tab.get("event").evaluate_all("all => all.map(each => +each.dataset.seq)")
    assert min(seqs) > 5 * TURNS


async def test_the_chat_follows_new_text_until_the_user_scrolls_away(tab, shop, long_session):
    gate = Gate(after=60)
    shop.provider.queue(Reply([f"Line {number}.\n\n" for number in range(1, 121)], gate=gate))
    await expect(tab.get("count-error")).to_be_visible()
    await expect(tab.get("reading")).to_have_count(0)
    conversation = tab.page.locator(".conversation")
    await conversation.evaluate("list => list.scrollTop = 0")
    await expect(tab.get("chat").get_by_text("Question 1", exact=True)).to_be_in_viewport()
    await tab.send("More", wait=False)
    await expect(tab.get("streaming").get_by_text("Line 60.")).to_be_in_viewport()

    await conversation.evaluate("list => list.scrollTop -= 3000")
    await tab.page.wait_for_function(
        "!getElement(document.querySelector('.conversation')).following"
    )
    await tab.page.wait_for_function("!getElement(document.querySelector('.conversation')).asking")
    in_view = """all => all.filter(each => {
        const { top } = each.getBoundingClientRect();
        return top > 50 && top < 700;
    }).map(each => each.innerText)"""
    reading = await tab.get("user-message").evaluate_all(in_view)
    assert reading
    gate.open()
    await tab.turn_ended()
    assert await tab.get("user-message").evaluate_all(in_view) == reading
