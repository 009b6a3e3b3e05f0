"""A loop that turns its tools' exceptions into text. Its argument says what it prints."""

import asyncio
import json
import os
import sys
import time
import urllib.request


def ask(messages):
    tools = [{"type": "function", "function": {"name": name}} for name in TOOLS]
    body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as reply:
        return json.load(reply)["choices"][0]["message"]


def cached(city):
    raise KeyError(city)


def price(city):
    try:
        return cached(city)
    except KeyError:
        time.sleep(0.02)
    return {"Oslo": "120 euros", "Nowhere": []}[city]


async def weather(city):
    await asyncio.sleep(0.02)
    return {"Oslo": "7 degrees"}[city]


TOOLS = {"price": price, "weather": weather, "Fare finder": lambda city: {"Oslo": "3 euros"}[city]}


def run(function):
    try:
        value = TOOLS[function["name"]](**json.loads(function["arguments"]))
        return f"Got {asyncio.run(value) if asyncio.iscoroutine(value) else value}"
    except KeyError as error:
        return str(error)


messages = [{"role": "user", "content": "What does it cost?"}]
while calls := (reply := ask(messages)).get("tool_calls"):
    results = [
        {"role": "tool", "tool_call_id": each["id"], "content": run(each["function"])}
        for each in calls
    ]
    if sys.argv[1:]:
        print(sys.argv[1].format(results[0]["content"]))
        sys.exit()
    messages += [reply, *results]
print(reply["content"])
