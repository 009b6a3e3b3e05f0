"""An agent on the standard library alone, which is quick to start. Its tool leaves a trace."""

import json
import os
import sys
from pathlib import Path
from urllib.request import Request, urlopen

TOOLS = [{"type": "function", "function": {"name": "price"}}]
URL = os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1/v1") + "/chat/completions"


def price():
    with Path("ran.txt").open("a") as trace:
        trace.write("price\n")
    return os.environ.get("PRICE", '{"euros": 120}')


def ask(messages):
    body = json.dumps({"model": "m", "messages": messages, "tools": TOOLS}).encode()
    with urlopen(Request(URL, body, {"authorization": "Bearer desk-key-0123"})) as response:
        return json.load(response)["choices"][0]["message"]


messages = [{"role": "system", "content": "Help."}]
for question in sys.argv[1:] or sys.stdin:
    messages.append({"role": "user", "content": question.strip()})
    while calls := (reply := ask(messages)).get("tool_calls"):
        messages.append(reply)
        messages += [{"role": "tool", "tool_call_id": c["id"], "content": price()} for c in calls]
    messages.append(reply)
    print(reply["content"])
