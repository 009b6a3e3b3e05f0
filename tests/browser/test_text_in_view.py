"""What a tool returned or a user attached can be read, found and seen, also in a narrow window."""

import json

import pytest

from tests.support.expecting import expect
from tests.support.provider import call

FORECAST = json.dumps({"sky": "多云转晴", "high": "最高27度", "wind": 14})


async def test_json_escapes_are_readable_and_found(tab, shop):
    failure = json.dumps({"error": "没有这个城市"})
    shop.provider.queue(
        call("echo", text=failure), call("echo", text=FORECAST), "最高 27 度，风速 14。"
    )
    await tab.open(shop, app="shop")
    await tab.send("Weather?")
    await expect(tab.get("cause")).to_contain_text("没有这个城市")
    await expect(tab.get("timeline")).to_contain_text("没有这个城市")
    card = tab.get("observation").last
    shown = card.locator(".result .raw:visible")
    await expect(shown).to_contain_text("多云转晴")
    await card.get_by_test_id("result-search").fill("转晴")
    await expect(card.get_by_test_id("result-matches")).to_have_text("1 / 1")
    await card.get_by_test_id("view-raw").click()
    await expect(shown).to_have_text(FORECAST)

    for figure, text in enumerate(["27", "14"]):
        await tab.get("figure").nth(figure).click()
        await expect(shown.locator(".aimed")).to_have_text(text)
    await expect(shown).to_have_text(json.dumps(json.loads(FORECAST), ensure_ascii=False))

    await tab.get("timeline-filter").fill("多云")
    await expect(tab.get("timeline").locator("[data-kind=tool]")).to_have_count(1)
    await expect(tab.get("timeline").locator("[data-kind=error]")).to_have_count(0)
    await tab.get("session-search").fill("多云")
    await expect(tab.get("search-hit")).to_contain_text("多云转晴")
    await tab.shot("escapes")
    await tab.page.get_by_text("Overview", exact=True).click()
    await expect(tab.get("dialog")).to_contain_text("没有这个城市")
    await tab.get("dialog-close").click()
    await card.get_by_test_id("lab.edit_and_rerun").click()
    assert "多云转晴" in await tab.get("fork-text").input_value()


async def test_compare_colours_no_answer_for_its_side_and_fits_a_phone(tab, shop):
    shop.provider.queue(call("price", item="tea"), "It is 42.", "It is 99.")
    await tab.open(shop, app="shop")
    await tab.send("What does a cup of tea cost today?")
    await tab.get("observation").get_by_test_id("lab.edit_and_rerun").click()
    await tab.get("fork-text").fill("Sold out")
    await tab.get("fork-run").click()
    await expect(tab.get("reply")).to_have_text("It is 99.")
    await tab.page.set_viewport_size({"width": 390, "height": 800})
    assert (await tab.get("fork-banner").locator(".grow").bounding_box())["width"] > 150
    await tab.shot("fork-on-a-phone")
    await tab.get("compare-with-original").click()
    changed = tab.get("compare-answers").locator(":is(ins, del):visible")
    await expect(changed).to_have_count(2)
    colours = "all => all.map(each => getComputedStyle(each).backgroundColor)"
    left, right = await changed.evaluate_all(colours)
    assert left == right
    is_cut = "all => all.some(each => each.scrollWidth > each.clientWidth)"
    assert not await tab.get("compare-answers").locator("*").evaluate_all(is_cut)
    await tab.shot("compare")


@pytest.mark.parametrize("width", [390, 720])
async def test_the_drawer_makes_way_for_a_search_hit_and_a_replay(new_tab, shop, width):
    tab = await new_tab(size=(width, 800))
    shop.provider.queue("Hello there.")
    await tab.open(shop, app="shop")
    await tab.send("Hi")
    drawer = tab.page.locator("[data-toggle=drawer-open]:visible").first
    await drawer.click()
    await tab.session_menu("replay.title")
    await expect(tab.get("session-search")).to_be_hidden()
    await drawer.click()
    await tab.get("session-search").fill("hello")
    await tab.get("search-hit").click()
    await expect(tab.get("session-search")).to_be_hidden()
