"""Replay, presenter mode and the one-file export."""

from tests.support.expecting import expect
from tests.support.provider import call


async def chat(tab, shop):
    shop.provider.queue(
        call("price", item="tea"), "It is 42.", call("price", item="comet"), "9 or 8"
    )
    await tab.open(shop, app="shop")
    await tab.send("Tea?")
    await tab.send("Comets?")


async def test_replay_shows_each_moment_with_no_model(tab, shop):
    await chat(tab, shop)
    requests = len(shop.provider.requests)
    await tab.get("timeline").locator("[data-kind=tool]").click()
    await tab.get("replay.from_here").click()
    await expect(tab.get("observation")).to_have_count(1)
    await expect(tab.get("reply")).to_have_count(0)
    await expect(tab.get("count-error")).to_have_count(0)
    await expect(tab.get("composer")).to_be_hidden()
    await tab.get("replay-forward").click()
    await expect(tab.get("reply")).to_have_text("It is 42.")
    await tab.shot("ui-replay")
    await tab.page.keyboard.press("ArrowLeft")
    await expect(tab.get("reply")).to_have_count(0)
    await tab.get("replay-slider").fill("0")
    await expect(tab.get("event")).to_have_count(0)
    for speed in "2×", "4×", "16×":
        await tab.get("replay-speed").click()
        await expect(tab.get("replay-speed")).to_have_text(speed)
    await tab.get("replay-play").click()
    await expect(tab.get("count-unverified")).to_be_visible()
    await tab.get("replay-slider").fill("2")
    await expect(tab.get("reply")).to_have_count(0)
    await tab.get("leave-replay").click()
    await expect(tab.get("reply")).to_have_count(2)
    await expect(tab.get("composer")).to_be_visible()
    assert len(shop.provider.requests) == requests


async def test_presenter_mode_is_large_and_shows_no_settings_or_paths(new_tab, shop):
    tab = await new_tab(size=(1280, 720))
    await chat(tab, shop)
    await tab.get("observation").last.get_by_text("Traceback", exact=True).click()
    size = "each => parseFloat(getComputedStyle(each).fontSize)"
    before = await tab.get("user-message").last.evaluate(size)
    await tab.get("present").click()
    await expect(tab.get("new-session")).to_be_hidden()
    await expect(tab.get("timeline")).to_be_hidden()
    assert await tab.get("user-message").last.evaluate(size) > 1.25 * before
    await tab.shot("ui-presenter")
    on_screen = await tab.page.locator("body").inner_text()
    assert str(shop.folder) not in on_screen
    assert shop.provider.model not in on_screen
    await tab.page.keyboard.press("ArrowRight")
    await expect(tab.get("user-message")).to_have_text(["Tea?"])
    await tab.page.keyboard.press("ArrowRight")
    await expect(tab.get("tool-call")).to_have_count(1)
    await tab.get("present-timeline").click()
    await expect(tab.get("timeline")).to_be_visible()
    await tab.page.keyboard.press("Escape")
    await expect(tab.get("new-session")).to_be_visible()


async def test_the_exported_file_works_offline_and_is_linked(tab, new_tab, shop, tmp_path):
    await chat(tab, shop)
    reader = await new_tab()
    await reader.open_file(await tab.download("sharing.export", tmp_path))
    await expect(reader.get("reply")).to_have_text(["It is 42.", "9 or 8"])
    await expect(reader.get("verdict").last).to_have_attribute("data-verdict", "unverified")
    for panel in "summaries", "cache":
        await reader.show_panel(panel)
    await reader.shot("ui-export")
    await reader.get("figure").first.click()
    await expect(reader.get("observation").first).to_be_visible()
    await expect(reader.get("observation").first).to_contain_class("selected")
    await expect(reader.get("timeline").locator(".selected")).to_have_attribute("data-kind", "tool")
    await reader.get("problems-only").click()
    await expect(reader.page.locator(".event:visible .kind")).to_have_text(["error", "answer"])
