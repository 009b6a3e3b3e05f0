"""Why a result is flagged, and correcting the flag."""

from tests.support.expecting import expect
from tests.support.provider import call, error


async def test_a_flag_is_explained_corrected_and_undone(tab, new_tab, shop):
    shop.provider.queue(call("price", item="nothing"), "It costs a lot.")
    await tab.open(shop, app="shop")
    await tab.send("Price?")
    other = await new_tab(locale="zh-CN", size=(1280, 720))
    await other.open(shop, **tab.query)
    await expect(tab.get("reason")).to_have_text("The result is blank.")
    await expect(tab.get("count-unverified")).to_be_visible()

    for choice in "mark-ok", "keep-ok":
        if not await tab.get(choice).is_visible():
            await tab.get("change-flag").click()
        await tab.shot("flags-choices")
        await tab.get(choice).dblclick()
        for each in tab, other:
            await expect(each.get("observation")).to_have_attribute("data-outcome", "ok")
            await expect(each.get("count-empty")).to_have_count(0)
            await expect(each.get("count-unverified")).to_have_count(0)
        assert (shop.folder / "shop/flags.yaml").exists() == (choice == "keep-ok")
        await other.shot("flags-corrected-zh")
        await tab.shot("flags-corrected")
        await tab.reload()
        await tab.get("undo-correction").click()
        await expect(other.get("observation")).to_have_attribute("data-outcome", "empty")
        await expect(tab.get("count-unverified")).to_be_visible()
    assert not (shop.folder / "shop/flags.yaml").exists()


async def test_a_cut_result_is_amber_and_a_problem(tab, shop):
    shop.provider.queue(call("echo", text="hi"), call("flood"), "Done.")
    await tab.open(shop, app="shop")
    await tab.send("Go")
    await expect(tab.get("observation").last.get_by_test_id("cut")).to_contain_class("amber")
    await tab.get("problems-only").click()
    await expect(tab.get("timeline").locator("[data-kind=tool]")).to_contain_text(["cut short"])
    await expect(tab.get("timeline").locator("[data-kind=tool]")).to_have_count(1)
    await tab.shot("flags-cut")


async def test_a_summary_says_that_it_failed_or_was_rewound(tab, shop):
    busy = error(429, "Slow down.", headers={"retry-after": "0"})
    shop.provider.queue("One", "Two", busy, error(401, "Bad key."), "Three", "They talked.")
    await tab.open(shop, app="forgetful")
    for message in "a", "b", "c":
        await tab.send(message)
    await expect(tab.get("retry")).to_contain_text("attempt 2 failed too")
    await tab.show_panel("summaries")
    await expect(tab.get("summary")).to_contain_text("They talked.")
    await tab.get("chat.rewind").last.click()
    await tab.get("confirm").click()
    await expect(tab.get("summary").get_by_test_id("rewound")).to_be_visible()
    await tab.shot("flags-summaries")
