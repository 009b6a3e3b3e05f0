"""Review, a judge's opinion in a test's results, and the session as text."""

from tests.support.expecting import expect
from tests.support.judge import opinion
from tests.support.provider import Gate, Reply, call
from tests.support.server import turnscope, write_files


async def test_a_review_links_its_quotations_and_changes_no_verdict(tab, new_tab, shop):
    shop.provider.queue(call("price", item="nothing"), "It costs <b>9</b> coins.")
    await tab.open(shop, app="shop")
    await tab.send("Price?")
    for reply in opinion(), "Looks fine!", opinion((5, "<b>9</b> coins"), (4, "not there")):
        shop.provider.queue(reply)
        await tab.get("review.title").click()
        await tab.get("review-model").fill("wise")
        await tab.get("review-ask").dblclick()
        await expect(tab.get("review-ask")).to_have_count(0)
    await expect(tab.get("review")).to_contain_text(
        ["<b>9</b> coins", "No opinion was given", "does not show that there is none"]
    )
    await expect(tab.get("verdict")).to_have_attribute("data-verdict", "unverified")
    assert [each["model"] for each in shop.provider.requests[2:]] == ["wise"] * 3
    await tab.get("finding").get_by_role("button").click()
    await expect(tab.get("timeline").locator(".selected")).to_have_attribute("data-seq", "5")
    await tab.shot("review")

    other = await new_tab(locale="zh-CN", size=(1280, 720))
    await other.open(shop, **tab.query, row=4, panel="review")
    await expect(other.get("dropped")).to_contain_text("1")
    await expect(other.get("judge-cost").first).to_contain_text("token")
    await expect(other.get("timeline").locator(".selected")).to_have_attribute("data-seq", "4")
    await other.shot("review-zh")


async def test_a_review_can_be_stopped_and_outlives_a_restart(tab, shop):
    shop.provider.queue("Hello there.", opinion((3, "Hello there")), Reply("{}", gate=Gate(0)))
    await tab.open(shop, app="shop")
    await tab.send("Hi")
    for state in "done", "running":
        await tab.get("review.title").click()
        await tab.get("review-ask").click()
        await expect(tab.get("review").first).to_have_attribute("data-state", state)
        await expect(tab.get("review-ask")).to_have_count(0)
    await tab.get("review-stop").click()
    await expect(tab.get("review").first).to_have_attribute("data-state", "stopped")
    shop.restart()
    await tab.reload()
    tab.faults.clear()  # The socket's, while there was no server.
    await tab.show_panel("review")
    await expect(tab.get("review")).to_contain_text(["was stopped", "Hello there"])


async def test_the_session_menu_copies_what_show_prints(tab, shop):
    shop.provider.queue(call("price", item="comet"), "It costs 9 coins.")
    await tab.open(shop, app="shop")
    await tab.send("Price?")
    await tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await tab.session_menu("library.copy_text")
    await expect(tab.page.get_by_text("Copied")).to_be_visible()
    copied = await tab.page.evaluate("navigator.clipboard.readText()")
    assert f"{copied}\n" == turnscope("show", shop.folder / "shop").stdout
    assert "| KeyError: 'not stocked'" in copied

    await tab.page.evaluate("() => { turnscope.copy = () => Promise.reject() }")
    await tab.session_menu("library.copy_text")
    await expect(tab.get("session-text")).to_contain_text("not stocked")


async def test_a_judged_pass_is_labelled_and_not_green(tab, shop):
    test = "turns:\n  - user: Hi\n    expect:\n      judge: Is kind\n"
    write_files(shop.folder, {"shop/evals/kind.yaml": test})
    shop.provider.queue(*["Gladly, dear guest.", opinion((3, "dear guest"), met=True)] * 2)
    await tab.open(shop, app="shop", panel="evals")
    await tab.get("evals-view-tests").click()
    await tab.get("evals-mode").click()
    await tab.page.get_by_role("option").nth(2).click()
    await tab.get("evals-run").click()
    await expect(tab.get("eval").locator(".chip.blue")).to_have_text("passed, in a model's opinion")
    await tab.get("finding").get_by_role("button").click()
    await expect(tab.get("timeline").locator(".selected")).to_have_attribute("data-seq", "3")
    await tab.shot("judged-test")

    (shop.folder / "shop/evals/kind.yaml").unlink()
    await tab.get("evals-view-table").click()
    await tab.get("table-repeat").fill("1")
    await tab.get("table-lines").fill("message,judge\nHi,Is kind")
    await expect(tab.get("table-case").last).to_contain_text("Hi")
    await tab.get("table-start").click()
    await tab.get("confirm").click()
    await expect(tab.get("results").get_by_test_id("opinion")).to_contain_text("meets: Is kind")
    await expect(tab.get("results").locator(".chip.green")).to_have_count(0)
    await tab.shot("judged-table")
