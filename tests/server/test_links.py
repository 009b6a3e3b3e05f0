"""The listener behind live links."""

import asyncio

import httpx2
import pytest
from starlette.responses import PlainTextResponse

from webui.server import links as module
from webui.server.links import Links


async def test_a_listener_says_that_a_link_has_ended_and_then_closes(monkeypatch):
    links = Links(65535, is_shared=False)  # The port after it is 0, which stands for any free one.
    first, second = (links.open_at("127.0.0.1", PlainTextResponse(each)) for each in "AB")
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        assert [(await client.get(each.url)).text for each in (first, second)] == ["A", "B"]
        lingering = asyncio.create_task(links.close(first))
        assert (await client.get(first.url)).status_code == 404
        assert (await client.get(second.url)).text == "B"

        monkeypatch.setattr(module, "_LINGER_SECONDS", 0)
        await links.close(second)
        with pytest.raises(httpx2.TransportError):
            await client.get(second.url)
    links.closing.set()
    await lingering
