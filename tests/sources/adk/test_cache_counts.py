"""ADK's `LiteLlm` gives 0 cached tokens whether or not the provider reported any count."""

import httpx
import pytest

from webui.log import Event
from webui.log.content import GenerateContentResponseUsageMetadata as Usage
from webui.patches.http_clients import observe_http
from webui.sources.adk.calls import ModelCallWatch


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("pieces", "cached"),
    [
        ([b'{"usage": {"prompt_tokens_details": {"cached_to', b'kens": 0}}}'], 0),
        ([b'{"usage": {"prompt_tokens_details": {"cached_tokens": null}}}'], None),
        ([rb'{"content": "\"cached_tokens\": 0", "usage": {"prompt_tokens": 9}}'], None),
    ],
)
async def test_a_zero_stands_only_if_the_provider_sent_it(stream, pieces, cached):
    async def body():
        for piece in pieces:
            yield piece

    observe_http(call := ModelCallWatch(None, "LiteLlm", report=None))
    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=body()))
    async with httpx.AsyncClient(transport=transport) as client:
        request = client.build_request("POST", "http://model.test/v1/messages")
        response = await client.send(request, stream=stream)
        assert await response.aread() == b"".join(pieces)
    event = Event(author="a", usage_metadata=Usage(cached_content_token_count=0))
    call.correct_usage(event)
    assert event.usage_metadata.cached_content_token_count == cached
