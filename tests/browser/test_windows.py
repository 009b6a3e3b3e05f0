"""A window that is lent again holds nothing of the test before."""

from tests.support.browser import Tab
from tests.support.hosts import until
from tests.support.pages import PATIENCE
from tests.support.provider import Provider
from tests.support.windows import Windows

TRACES = "[localStorage.trace, sessionStorage.trace, window.trace, document.cookie]"


async def test_a_request_to_a_named_host_is_stopped_and_is_a_fault(tab):
    with Provider() as listener:
        address = listener.url.replace("127.0.0.1", "localhost")
        await tab.page.set_content(f'<img src="{address}">')
        await until(lambda: f"request to {address}" in tab.faults)
    assert listener.connections == 0
    await tab.page.close()
    tab.faults.clear()


async def test_storage_cookies_scripts_and_listeners_are_gone(browser, shop):
    windows = Windows(browser, PATIENCE)
    async with windows.lend("en-US", True, (800, 600)) as page:
        first = Tab(page)
        await page.add_init_script("window.trace = 'left'")
        await first.open(shop, app="shop")
        await page.evaluate("localStorage.trace = sessionStorage.trace = document.cookie = 'left'")
        assert await page.evaluate(TRACES) == ["left"] * 4

    async with windows.lend("en-US", False, (1280, 720)) as again:
        assert again is page
        second = Tab(page)
        await second.open(shop, app="shop")
        assert await page.evaluate(TRACES) == [None, None, None, ""]
        async with page.expect_console_message(lambda message: message.text == "heard"):
            await page.evaluate("console.error('heard')")
        assert (len(first.faults), len(second.faults)) == (0, 1)
    await page.context.close()
