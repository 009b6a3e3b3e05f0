"""`every_client.py BASE_URL [PROXY]`: streams a reply through each HTTP library, and prints it."""

import asyncio
import json
import ssl
import sys
import urllib.request

import aiohttp
import httpx
import requests

URL, PROXY = f"{sys.argv[1]}/chat/completions", next(iter(sys.argv[2:]), None)
PROXIES = {"http": PROXY, "https": PROXY}
OWN_SETTINGS = {"proxy": PROXY, "trust_env": False, "verify": ssl.create_default_context()}


def with_urllib(body):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler(PROXY and PROXIES))
    with opener.open(URL, json.dumps(body).encode()) as response:
        return b"".join(response)


def with_requests(body):
    response = requests.post(URL, json=body, stream=True, proxies=PROXIES)
    response.raise_for_status()
    return b"".join(response.iter_content(None))


def with_httpx(body):
    with httpx.stream("POST", URL, json=body, **OWN_SETTINGS) as response:
        return response.raise_for_status().read()


async def with_async_httpx(body):
    async with httpx.AsyncClient(**OWN_SETTINGS) as client:
        return (await client.post(URL, json=body)).raise_for_status().content


async def with_aiohttp(body):
    session = aiohttp.ClientSession(proxy=PROXY, raise_for_status=True)
    async with session, session.post(URL, json=body) as response:
        return await response.read()


for ask in (with_urllib, with_requests, with_httpx, with_async_httpx, with_aiohttp):
    messages = [{"role": "user", "content": ask.__name__}]
    try:
        reply = ask({"model": "m", "messages": messages, "stream": True})
        print(asyncio.run(reply) if asyncio.iscoroutine(reply) else reply)
    except Exception as error:
        print(type(error).__name__)
