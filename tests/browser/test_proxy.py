"""The page, the API and a live link behind a real nginx, under a path."""

import re
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest

from tests.support.expecting import expect
from tests.support.live import share_live, stop_sharing
from tests.support.nginx import nginx
from tests.support.provider import Gate, Provider, Reply
from tests.support.server import served, write_files
from tests.support.shop import SHOP

DOCS = Path(__file__).parents[2] / "docs/serving.md"
LOCATION = re.search(r"```nginx\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[1]
TOKEN = "the-teachers-token"
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c6360606060000000050001a5f645400000000049454e44ae426082"
)


@pytest.fixture(params=["header", "flag"])
def proxied(request, browser, tmp_path):
    """One proxy takes the prefix off and sends the header. The other passes the path on whole."""
    folder = write_files(tmp_path, {"shop/agent.py": SHOP})
    flag = ("--url-prefix", "turnscope/") if request.param == "flag" else ()
    with (
        Provider() as provider,
        served("web", folder, *flag, env={**provider.env, "TURNSCOPE_TOKEN": TOKEN}) as server,
    ):
        location = LOCATION.replace("http://127.0.0.1:8000/", server.url + ("" if flag else "/"))
        with nginx(re.sub(".*X-Forwarded-Prefix.*", "", location) if flag else location) as url:
            yield SimpleNamespace(url=f"{url}/turnscope", provider=provider, server=server)


async def test_everything_stays_under_the_prefix(proxied, tab, new_tab, tmp_path):
    await tab.open(proxied, token=TOKEN)
    assert tab.page.url.startswith(f"{proxied.url}/?") and TOKEN not in tab.page.url
    link = await share_live(tab, "Through this page's address")
    assert link.startswith(f"{proxied.url}/live/")
    phone = await new_tab(size=(390, 800))
    await phone.page.goto(link)

    gate = Gate()
    proxied.provider.queue(Reply("Hello class.", gate=gate))
    picture = {"name": "dot.png", "mimeType": "image/png", "buffer": PIXEL}
    await tab.get("attach-input").set_input_files(picture)
    await tab.send("Hi", wait=False)
    await expect(phone.get("streaming")).to_contain_text("Hello")
    gate.open()
    for each in (tab, phone):
        await expect(each.get("reply")).to_have_text("Hello class.")
        await expect(each.get("chat").get_by_test_id("attachment")).to_have_js_property(
            "naturalWidth", 1
        )
    assert "Hello class." in (await tab.download("library.export", tmp_path)).read_text("utf-8")

    async with httpx2.AsyncClient(base_url=proxied.url, trust_env=False, timeout=60) as client:
        for path in ("/", "/list-apps", "/ui/page.js", "/docs"):
            assert (await client.get(path)).status_code == 401
            assert (await client.get(f"{link}%2e%2e/%2e%2e{path}")).status_code in (401, 404)
        client.headers["authorization"] = f"Bearer {TOKEN}"
        assert (await client.get("/list-apps")).json() == ["shop"]
        assert (await client.get("/openapi.json")).json()["servers"] == [{"url": "/turnscope"}]
        docs = await client.get("/docs")
        for asset in re.findall(r'(?:src|href)="(?!data:)(.+?)"', docs.text):
            assert (await client.get(docs.url.join(asset))).status_code == 200

        await stop_sharing(tab)
        await expect(phone.get("live-ended")).to_be_visible()
        assert (await client.get(link)).status_code == 404
    assert "Traceback" not in proxied.server.output
