"""A turn with steps: in the page, in the exported file and on a live link."""

import pytest
import pytest_asyncio

from tests.support.expecting import expect
from tests.support.live import share_live
from tests.support.logs import Log
from webui.log import Event, TurnEnded
from webui.log.notes import StepStarted
from webui.server.host import Host

TITLES = ["router", "orders", "policy", "writer"]
HOSTILE = "<img src=x onerror='window.hit=1'>"


def pipeline():
    """A router, two agents side by side, of which one has a tool that fails, and a writer."""
    log = Log()
    start = log.ask("Can I return it?").timestamp

    def begin(name, at, **fields):
        log.note(StepStarted(author=name, branch=name, timestamp=start + at, **fields))

    def put(name, at, *events):
        for event in events:
            event.author, event.branch, event.timestamp = name, name, start + at

    begin("router", 0)
    put("router", 1, log.reply("Ask both."))
    begin("orders", 1)
    begin("policy", 1, fed_by=["router"], prompt=f"Mind the fee. {HOSTILE}")
    order, rule = log.call("get_order"), log.call("search")
    put("orders", 2, log[-2], log.result(order, "[TOOL_ERROR] closed"))
    put("policy", 2, log[-2], log.result(rule, "14 days"))
    put("policy", 3, log.reply("Within two weeks."))
    put("orders", 3, log.reply("No order."))
    begin("writer", 3, fed_by=["orders", "policy"])
    put("writer", 4, log.reply("You have 14 days."))
    log.note(TurnEnded(outcome="answered", answer_seq=len(log), timestamp=start + 9))
    return log


@pytest_asyncio.fixture(loop_scope="session")
async def opened(tab, shop):
    async with Host(shop.folder) as host:
        sessions = host.project("shop").services.sessions
        session = await sessions.create_session(app_name="shop", user_id=tab.user)
        for entry in pipeline():
            append = sessions.append_event if isinstance(entry, Event) else sessions.append_note
            await append(session, entry)
    await tab.open(shop, app="shop", session=session.id)


def shown(tab, test_id):
    return tab.get(test_id).filter(visible=True)


@pytest.mark.parametrize("where", ["page", "file", "link"])
async def test_steps_fold_and_a_failure_stays_in_view(tab, opened, new_tab, tmp_path, where):
    reader = tab if where == "page" else await new_tab()
    if where == "file":
        await reader.open_file(await tab.download("sharing.export", tmp_path))
    elif where == "link":
        await reader.page.goto(await share_live(tab))
    steps = reader.get("step")
    await expect(steps.locator("b")).to_have_text(TITLES)
    await expect(shown(reader, "reply")).to_have_text(["You have 14 days."])
    await expect(shown(reader, "tool-call")).to_have_attribute("data-outcome", "error")

    await steps.nth(2).press("Enter")
    await expect(shown(reader, "step-prompt")).to_contain_text(f"Mind the fee. {HOSTILE}")
    await expect(shown(reader, "reply")).to_have_text(["Within two weeks.", "You have 14 days."])
    await expect(steps.nth(2)).to_be_focused()
    await steps.nth(2).press("Enter")
    await expect(shown(reader, "reply")).to_have_count(1)

    await reader.get("event").filter(has_text="No order.").click()
    await expect(shown(reader, "reply")).to_have_text(["No order.", "You have 14 days."])

    await reader.get("steps-only").click()
    kinds = shown(reader, "event").locator(".kind")
    await expect(kinds).to_have_text(["user", "error", "answer"])
    await reader.get("timeline-step").nth(2).locator(".fold").press("Enter")
    await expect(kinds).to_have_text(["user", "error", "agent", "tool", "model", "answer"])
    await reader.get("problems-only").click()
    await expect(shown(reader, "timeline-step").locator("b")).to_have_text(["orders", "writer"])
    assert await reader.page.evaluate("window.hit") is None


async def test_parallel_steps_overlap_and_the_graph_has_only_known_links(tab, opened):
    bars = tab.get("timeline-step").locator(".track i")
    await expect(bars).to_have_count(4)
    places = await bars.evaluate_all("all => all.map(({style}) => [style.left, style.width])")
    assert places == [["0%", "25%"], ["25%", "50%"], ["25%", "50%"], ["75%", "25%"]]

    await tab.get("event").filter(has_text="No order.").click()
    await expect(tab.get("timeline").locator(".selected")).to_contain_text("No order.")
    await tab.page.keyboard.press("j")
    await expect(tab.get("timeline").locator(".selected")).to_have_attribute("data-agent", "policy")

    await tab.show_panel("graph")
    await expect(tab.get("graph-node")).to_have_count(7)
    links = await tab.get("graph-link").evaluate_all(
        "all => all.map(({dataset}) => `${dataset.from} > ${dataset.to}`)"
    )
    assert sorted(links) == [
        "Question > orders",
        "Question > router",
        "orders > get_order",
        "orders > writer",
        "policy > search",
        "policy > writer",
        "router > policy",
    ]
