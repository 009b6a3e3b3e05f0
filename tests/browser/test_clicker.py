"""A class that is run from a clicker, and followed on a phone."""

import re
import shutil

import pytest

from tests.support.expecting import expect
from tests.support.live import join, share_live, stop_sharing
from tests.support.pages import Server
from webui.base.paths import BUNDLED_APPS


async def click_through(tab, *moves, key="PageDown"):
    """Presses the clicker once for each move, when the lesson offers it."""
    await expect(tab.page.locator("html")).to_contain_class("in-lesson")
    for move in moves:
        await expect(tab.get(move if move == "confirm" else f"lesson-{move}")).to_be_enabled()
        step = tab.query["step"]
        await tab.page.keyboard.press(key)
        if move == "next":
            opened = tab.get("lesson-step").nth(int(step))
            await expect(opened).to_contain_class("open")


async def open_lesson(tab, server, app):
    await tab.open(server, app=app)
    await tab.get("lesson-open").click()
    await expect(tab.page).to_have_url(re.compile("step=1"))


async def test_the_clicker_pays_twice_and_a_replay_shows_nothing_early(tab, examples):
    await open_lesson(tab, examples, "pause_and_resume")
    await tab.get("present").click()
    await tab.get("composer").fill("x")
    await click_through(tab, "play", "next", "approve", "next", "resume", key="ArrowRight")
    await expect(tab.get("confirm")).to_be_visible()
    await tab.page.keyboard.press("PageUp")
    await expect(tab.get("dialog")).to_have_count(0)
    await click_through(tab, "resume", "confirm")
    await expect(tab.get("chat")).to_contain_text("Payments in the ledger: 2")
    await expect(tab.get("panel-artifacts")).to_contain_text("40 euros")

    await tab.get("replay").click()
    await tab.get("replay-slider").fill("5")
    await expect(tab.page).to_have_url(re.compile("replay=5"))
    address = tab.page.url
    await tab.page.goto("about:blank")
    examples.restart()
    await tab.page.goto(address)
    await expect(tab.get("replay-position")).to_contain_text("5 /")
    await expect(tab.get("user-message")).to_have_count(1)
    await expect(tab.get("reply")).to_have_count(0)
    await expect(tab.get("lesson")).not_to_contain_text("Done")
    await tab.show_panel("artifacts")
    await expect(tab.get("panel-artifacts").locator(".empty")).to_be_visible()
    await tab.get("leave-replay").click()
    await expect(tab.get("panel-artifacts")).to_contain_text("40 euros")
    assert "replay" not in tab.query


async def test_one_link_follows_a_lesson_and_shows_nothing_else(tab, new_tab, examples):
    await open_lesson(tab, examples, "hidden_order")
    phone = await join(new_tab, await share_live(tab))
    await expect(phone.get("live-step")).to_contain_text("1 The symptom")
    await click_through(tab, "play", "next")
    for each in (tab, phone):
        await expect(each.get("problem")).to_have_attribute("data-kind", "obeyed_order")
    await expect(tab.get("origins").filter(visible=True)).to_contain_text("eve@example.net")
    await click_through(tab, "next")
    await expect(phone.get("live-step")).to_contain_text("Safeguard on")
    await expect(phone.get("chat")).to_contain_text("Nothing yet")
    await expect(phone.get("observation")).to_have_count(0)
    await click_through(tab, "play", "next", "reject", "next", "compare")
    await expect(phone.get("chat")).to_contain_text("because you refused")
    await expect(tab.get("comparison")).to_be_visible()
    await tab.page.set_viewport_size({"width": 1440, "height": 500})
    await tab.page.keyboard.press("PageDown")
    await expect(tab.get("dialog")).not_to_have_js_property("scrollTop", 0)
    for _ in range(2):
        await tab.page.keyboard.press("PageUp")
    await expect(tab.get("dialog")).to_have_count(0)

    await tab.get("lesson-close").click()
    await expect(phone.get("live-status")).to_contain_text("The teacher is elsewhere")
    await tab.send("The exam's answers")
    await tab.get("new-session").click()
    await expect(tab.get("user-message")).to_have_count(0)
    await tab.send("The exam's marks")
    await phone.page.reload()
    await expect(phone.get("chat")).to_contain_text("because you refused")
    assert "exam's" not in await phone.page.content()

    await phone.page.route("**/events?*", lambda route: route.abort())
    await phone.page.reload()
    await expect(phone.get("live-lost")).to_be_visible()
    await stop_sharing(tab)
    await phone.page.unroute("**/events?*")
    await expect(phone.get("live-ended")).to_be_visible()
    phone.faults[:] = [each for each in phone.faults if "Failed to load resource" not in each]


async def test_starting_again_turns_off_faults_and_stepping(tab, examples):
    await open_lesson(tab, examples, "silent_search")
    await tab.get("faults").click()
    await tab.get("fault-search").get_by_role("button", name="Times out").click()
    await tab.get("faults-done").click()
    await tab.get("step-through").click()
    await expect(tab.get("step-choices")).to_be_visible()
    await tab.get("lesson-restart").click()
    await expect(tab.get("step-through")).to_have_attribute("aria-pressed", "false")
    await expect(tab.page).to_have_url(re.compile("silent_search-2-"))
    await click_through(tab, "play")
    await expect(tab.get("verdict")).to_be_visible()
    await expect(tab.get("observation").last).to_have_attribute("data-outcome", "empty")


@pytest.fixture(scope="module")
def copies(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copies")
    for name in ("app_or_agent", "watched_script"):
        shutil.copytree(BUNDLED_APPS / "lessons" / name, folder / f"my_{name}")
    server = Server(tmp_path_factory.mktemp("home"), folder)
    yield server
    server.close()


async def test_a_copy_runs_the_example_that_it_names(tab, copies):
    await open_lesson(tab, copies, "my_app_or_agent")
    await click_through(tab, "play")
    await expect(tab.get("lesson-next")).to_be_enabled()
    await tab.page.goto("about:blank")
    copies.restart()
    await tab.page.go_back()
    await tab.connected()
    await expect(tab.get("user-message")).to_have_count(2)
    await click_through(tab, "next", "script", "play")
    await expect(tab.page.locator("[data-done=true]")).to_have_count(2)


async def test_a_copy_of_a_watched_script_runs_on_its_scripted_replies(tab, copies):
    await open_lesson(tab, copies, "my_watched_script")
    await click_through(tab, "script", "play")
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
