"""Share live, with a teacher's tab and students' phones."""

import asyncio
import json
import re
from urllib.parse import urlsplit

import httpx2
import pytest

from tests.support.expecting import expect
from tests.support.hosts import BARE_AGENT
from tests.support.live import join, share_live, stop_sharing
from tests.support.provider import Gate, Reply, call, error
from tests.support.server import served, write_files


async def screen_of(client, link):
    """All that a viewer who joins now is sent."""
    async with client.stream("GET", f"{link}events") as response:
        async for line in response.aiter_lines():
            if line.startswith("data: ") and "lists" in json.loads(line[6:]):
                return line
    raise AssertionError("The stream ended with no screen.")


async def test_a_class_follows_the_session_and_the_replay(shop, tab, new_tab):
    await tab.open(shop, app="shop")
    link = await share_live(tab)
    phone = await join(new_tab, link)
    await expect(phone.get("chat")).to_contain_text("Nothing yet")

    gate = Gate(after=2)
    shop.provider.queue(call("price", item="comet"), Reply("It costs 99 coins.", gate=gate))
    await tab.send("A comet?", wait=False)
    await expect(phone.get("streaming")).to_contain_text("It costs")
    late = await join(new_tab, link.removesuffix("/"), locale="zh-CN")
    await expect(late.get("streaming")).to_contain_text("It costs")
    await expect(tab.get("live-chip")).to_have_text("● Live · 2")
    gate.open()
    for each, words in ((phone, "Unverified"), (late, "未经")):
        await expect(each.get("verdict")).to_contain_text(words)
        await expect(each.get("streaming")).to_have_count(0)
    await tab.shot("live-teacher")
    await phone.shot("live-phone")
    await phone.get("tool-call").click()
    await expect(phone.get("observation")).to_be_visible()
    await phone.shot("live-phone-panel")

    await tab.session_menu("replay.title")
    await tab.get("replay-slider").fill("2")
    await expect(phone.get("live-status")).to_have_text("The teacher's replay")
    await expect(phone.get("observation")).to_have_count(0)
    await expect(phone.get("user-message")).to_have_text("A comet?")
    await expect(phone.get("reply")).to_have_count(0)
    await tab.get("leave-replay").click()
    await expect(phone.get("verdict")).to_have_count(1)

    await expect(tab.page).not_to_have_url(re.compile("replay="))
    await tab.reload()
    shop.provider.queue(call("flood"), "Done.")
    await tab.send("More")
    await phone.get("live-large").click()
    await expect(phone.get("observation").last).to_contain_text("x" * 100)

    await stop_sharing(tab)
    await expect(phone.get("live-ended")).to_be_visible()
    await expect(phone.get("chat")).to_have_count(0)
    assert "Traceback" not in shop.output


async def test_the_link_opens_one_session_and_nothing_else(shop, tab):
    await tab.open(shop, app="shop")
    shop.provider.queue("Noted.")
    await tab.send("The exam's answers")
    await tab.open(shop, app="shop")
    secret = str(shop.folder / "shop" / "grades.csv")
    shop.provider.queue(call("price", item="comet"), call("echo", text=secret), error(401, "No."))
    await tab.send("Hello")
    private = ["Traceback", "looking up", str(shop.folder), shop.provider.url]
    teachers = await tab.page.content()
    assert all(each in teachers for each in private)
    link = await share_live(tab)
    address = f"http://{urlsplit(link).netloc}"

    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        seen = await screen_of(client, link) + (await client.get(link)).text
        assert "not stocked" in seen and "The key was refused" in seen
        assert [each for each in (*private, "exam's", "LLM_API_KEY") if each in seen] == []

        for path in (
            "",
            "list-apps",
            "health",
            "ui/page.js",
            "live/",
            "live/wrong/",
            "%2e%2e/docs",
        ):
            assert (await client.get(f"{address}/{path}")).status_code == 404
            assert path == "" or (await client.get(link + path)).status_code == 404
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            assert (await client.request(method, f"{link}events")).status_code == 405
        assert (await client.get(shop.url + urlsplit(link).path)).status_code == 404

        await tab.session_menu("common.delete")
        await tab.get("confirm").click()
        await expect(tab.get("live-chip")).to_have_count(0)
        assert (await client.get(link)).status_code == 404


async def test_ctrl_c_tells_the_viewers(tab, new_tab, tmp_path):
    with served("web", write_files(tmp_path, {"shop/agent.py": BARE_AGENT})) as server:
        await tab.open(server)
        phone = await join(new_tab, link := await share_live(tab))
        await tab.page.goto("about:blank")
        assert await asyncio.to_thread(server.interrupt) == 0
        await expect(phone.get("live-ended")).to_be_visible()
        assert server.output.splitlines()[-1] == "Press Ctrl-C to end it."
        async with httpx2.AsyncClient(trust_env=False) as client:
            with pytest.raises(httpx2.TransportError):
                await client.get(link)
