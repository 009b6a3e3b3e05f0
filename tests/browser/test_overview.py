"""The overview of an app, and what tells its sessions apart."""

import pytest

from tests.support.expecting import expect
from tests.support.provider import Provider, call, error
from tests.support.shop import SHOP_APPS

HOSTILE = '<img src=x onerror="console.error(1)">'


@pytest.fixture(scope="module")
def model():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(serve, model):
    """The overview counts all users, so each test takes an app of its own."""
    source = SHOP_APPS["shop/agent.py"]
    return serve({f"{name}/agent.py": source for name in ("shop", "stall", "mall")}, model.env)


async def test_each_figure_leads_to_its_turns(tab, new_tab, server, model):
    await tab.open(server, app="shop", view="overview")
    await expect(tab.get("overview")).to_contain_text("No turn has ended yet")

    other = await new_tab(locale="zh-CN", dark=True, size=(1280, 720))
    await other.open(server, app="shop")
    model.queue(error(429, "Slow down", headers={"retry-after": "0"}))
    for item, answer in (("tea", "42 coins."), ("comet", "900 coins."), ("nothing", "None found.")):
        model.queue(call("price", item=item), answer)
        await other.send(f"{item} {HOSTILE}")
    model.queue(call("echo", text=f"Error: {HOSTILE}"), error(401, "Bad key"))
    await other.send("Break")
    for kind, total in {"turn": "4", "call": "4", "failure": "3", "retry": "1"}.items():
        await expect(tab.get(f"total-{kind}")).to_have_text(total)
    await expect(tab.get("overview-failures")).to_contain_text("KeyError: 'not stocked'")

    await tab.get("overview-prices").click()
    await tab.get("price-input").fill("0")
    await tab.get("price-output").fill("0")
    await tab.get("save-prices").click()
    await expect(tab.get("overview-spending")).to_contain_text("0.0000")
    await tab.shot("overview")

    await other.get("open-overview").click()
    await other.page.set_viewport_size({"width": 390, "height": 844})
    await expect(other.get("total-turn")).to_have_text("4")
    overflow = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert await other.page.locator(".dialog, .overview section").evaluate_all(overflow) == 0
    await other.shot("overview-phone")

    await tab.get("overview-failures").get_by_text("not stocked").click()
    await expect(tab.get("overview-turn")).to_contain_text([f"comet {HOSTILE}"])
    await tab.shot("overview-turns")
    await tab.get("overview-turn").click()
    await expect(tab.get("dialog")).to_have_count(0)
    await expect(tab.get("timeline").locator(".selected")).to_contain_text("not stocked")
    assert tab.query["userId"] == other.user
    assert "view" not in tab.query
    await tab.page.go_back()
    await expect(tab.get("total-turn")).to_have_text("4")
    first_html = await (await tab.page.request.get(tab.page.url)).text()
    assert "total-turn" in first_html


async def test_sessions_show_what_tells_them_apart(tab, server, model):
    await tab.open(server, app="stall")
    model.queue(call("price", item="comet"), "900 coins.", "Forked.", "Hello.")
    await tab.send("A comet?")
    await expect(tab.get("model-picker")).to_contain_text("test-model")
    await expect(tab.get("session-model")).to_be_hidden()
    await tab.get("event").nth(1).click()
    await tab.get("lab.fork_here").click()
    await tab.get("fork-run").click()
    await expect(tab.get("chat")).to_contain_text("Forked.")

    await tab.session_menu("sessions.rename")
    await expect(tab.get("dialog-field")).to_be_focused()
    await tab.page.keyboard.type("Mine\n")
    await expect(tab.get("session").last).to_contain_text("↳ Mine ")
    await expect(tab.get("session").last.get_by_title("fork of A comet?")).to_be_visible()

    await tab.get("new-session").click()
    await expect(tab.get("welcome")).to_be_visible()
    await expect(tab.get("session-model")).to_be_hidden()
    await tab.send("Hi")
    original = tab.get("session").nth(1)
    await expect(original).to_contain_text("test-model")
    await expect(original.locator(".chip")).to_have_text("2")

    await tab.get("session-search").fill("Forked")
    await tab.get("hit-menu").click()
    await tab.shot("sessions")
    await tab.page.locator(".q-menu").get_by_test_id("compare.open").click()
    await expect(tab.get("dialog")).to_contain_text("test-model · fork of A comet?")
    await tab.shot("pickers")

    await tab.get("dialog-close").click()
    await tab.get("model-picker").click()
    await tab.get("connect-model").click()
    await tab.get("model-name").fill("another")
    await tab.get("model-use").click()
    await expect(tab.get("session-model")).to_be_visible()
    await expect(tab.get("session-model")).to_have_text("ran on test-model")


async def test_the_list_scrolls_to_the_open_session(tab, server):
    for number in range(90):
        path = f"/apps/mall/users/{tab.user}/sessions/s{number}"
        assert (await tab.page.request.post(server.url + path, data={})).ok
    await tab.open(server, app="mall", session="s20")
    active = tab.page.locator(".session.active")
    await expect(active).to_be_in_viewport(ratio=0.9)

    neighbour = tab.page.locator("[data-do=open_session][data-session=s22]")
    await neighbour.click()
    await expect(neighbour).to_have_attribute("aria-current", "true")
    await expect(active).to_be_in_viewport(ratio=0.9)
