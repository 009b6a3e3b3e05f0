"""The timeline, the Observations and the verdicts, and the selection that they share."""

from tests.support.expecting import expect
from tests.support.provider import call


async def shop_around(tab, shop):
    shop.provider.queue(call("price", item="tea"), "Tea is **42** coins.")
    shop.provider.queue(
        call("price", item="nothing"), call("price", item="comet"), "It is 77 or 88."
    )
    await tab.open(shop, app="shop")
    await tab.send("Tea?")
    await tab.send("Comets?")


async def test_observations_show_exactly_what_the_model_read(tab, shop):
    await shop_around(tab, shop)
    messages = shop.provider.requests[-1]["messages"]
    read = [message["content"] for message in messages if message["role"] == "tool"]
    cards = tab.get("observation")
    await expect(cards).to_have_count(3)
    assert await cards.locator("[data-copy-source]").all_text_contents() == read
    outcomes = await cards.evaluate_all("all => all.map(each => each.dataset.outcome)")
    assert outcomes == ["ok", "empty", "error"]
    await expect(cards.last.get_by_test_id("printed")).to_contain_text("looking up comet")
    await cards.last.get_by_text("Traceback", exact=True).click()
    await expect(cards.last.get_by_text('raise KeyError("not stocked")')).to_be_visible()
    await cards.last.get_by_text("Copy").click()
    await expect(cards.last.get_by_text("Copied")).to_be_visible()
    assert await tab.page.evaluate("navigator.clipboard.readText()") == read[-1]
    await expect(tab.get("counts")).to_contain_text("1 tool error 1 empty 1 unverified")


async def test_a_figure_leads_to_its_observation(tab, shop):
    await shop_around(tab, shop)
    await expect(tab.get("verdict").first).to_have_attribute("data-verdict", "matched")
    await expect(tab.get("verdict").last).to_have_attribute("data-verdict", "unverified")
    await expect(tab.get("chat").locator(".figure.untraced")).to_have_text(["77", "88"])
    await tab.show_panel("cache")
    await tab.get("chat").locator("strong .figure.found").click()
    selected = tab.get("panel-observations").locator(".selected")
    await expect(selected.locator(".figure")).to_have_text("42")
    await expect(selected).to_be_in_viewport()
    await expect(tab.get("timeline").locator(".selected")).to_have_attribute("data-kind", "tool")
    await tab.get("show-observations").click()
    await expect(selected).to_have_attribute("data-outcome", "error")


async def test_the_timeline_filters_and_opens_the_inspector(tab, shop):
    await shop_around(tab, shop)
    kinds = tab.get("event").locator(".kind")
    await tab.get("problems-only").click()
    await expect(kinds).to_have_text(["empty", "error", "answer"])
    await expect(tab.get("turn")).to_contain_text(["Turn 2"])
    await tab.get("problems-only").click()
    await tab.get("timeline-filter").fill("COINS")
    await expect(kinds).to_have_text(["tool", "answer"])
    await tab.get("event").last.click()
    await expect(tab.get("panel-inspect")).to_be_visible()
    await expect(tab.get("reply").first).to_contain_class("selected")
    await tab.get("timeline-filter").fill("no such word")
    await expect(tab.get("timeline")).to_have_text("No event matches.")


async def test_an_agent_tools_events_are_nested(tab, shop):
    shop.provider.queue(call("helper", request="Stock?"), call("stock"), "7 left", "There are 7.")
    await tab.open(shop, app="team")
    await tab.send("Stock?")
    await tab.shot("ui-nested")
    inner = tab.get("timeline").locator("[data-depth='1']")
    await expect(inner).to_contain_text(["calls stock", "stock · 6 characters", "7 left"])
    await expect(tab.get("reply")).to_have_text(["There are 7."])


async def test_a_shortened_result_says_so(tab, shop):
    shop.provider.queue(call("flood"), "Too much")
    await tab.open(shop, app="shop")
    await tab.send("Go")
    await expect(tab.get("observation")).to_contain_text("Shortened from 1,000,000 characters")


async def test_of_parallel_results_the_failure_comes_first(tab, shop):
    shop.provider.queue([call("price", item="tea"), call("price", item="comet")], "Done.")
    await tab.open(shop, app="shop")
    await tab.send("Both?")
    row = tab.get("timeline").locator("[data-kind=error] .what")
    await expect(row).to_have_text("price raised KeyError: 'not stocked' · price · 18 characters")
    await expect(tab.page).to_have_title("Both? · Turnscope")


async def test_an_approval_reads_as_one_and_returns_the_focus(tab, shop):
    shop.provider.queue(call("refund", amount=3), "Done.")
    await tab.open(shop, app="shop")
    await tab.send("Refund")
    await expect(tab.get("timeline")).to_contain_text("refund awaits your approval")
    await tab.get("approve").press("Enter")
    await expect(tab.get("timeline").locator("[data-kind=user] .what")).to_have_text(
        ["Refund", "Approved"]
    )
    await expect(tab.get("composer")).to_be_focused()


async def test_a_rewound_observation_says_so(tab, shop):
    shop.provider.queue(call("price", item="tea"), "Done.")
    await tab.open(shop, app="shop")
    await tab.send("Tea?")
    await expect(tab.get("rewound")).to_have_count(0)
    await tab.get("chat.rewind").click()
    await tab.get("confirm").click()
    await expect(tab.get("observation").get_by_test_id("rewound")).to_be_visible()
