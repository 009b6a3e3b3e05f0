"""`cancelling.py BASE_URL LIBRARY WAY`: gives up on a streamed call, and prints what it has."""

import asyncio
import json
import sys
from contextlib import suppress

URL, LIBRARY, WAY = f"{sys.argv[1]}/chat/completions", *sys.argv[2:]


def text_in(line):
    chunk = json.loads(line[6:]) if line.startswith("data: {") else {}
    return "".join(each["delta"].get("content", "") for each in chunk.get("choices", ()))


async def read(lines, enough):
    text = ""
    async for line in lines:
        text += text_in(line if isinstance(line, str) else line.decode())
        if enough and enough in text:
            break
    return text


async def ask(model, enough=None):
    body = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "stream": True}
    if LIBRARY == "httpx":
        import httpx

        client = httpx.AsyncClient(verify=False, timeout=None)
        async with client, client.stream("POST", URL, json=body) as response:
            return await read(response.aiter_lines(), enough)
    import aiohttp

    async with aiohttp.ClientSession() as session, session.post(URL, json=body) as response:
        return await read(response.content, enough)


async def main():
    __import__(LIBRARY)
    if WAY == "race":
        tasks = [asyncio.ensure_future(ask(each)) for each in ("endless", "quick")]
        [winner], [loser] = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        loser.cancel()
        print(winner.result())
    elif WAY == "enough":
        print(await ask("endless", enough="word"))
    else:
        with suppress(TimeoutError):
            await asyncio.wait_for(ask("endless"), 1)


asyncio.run(main())
