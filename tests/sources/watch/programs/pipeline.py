"""`pipeline.py GREETING QUESTION`: greets a router, and then has a researcher feed a writer."""

import json
import os
import sys
import urllib.request


def ask(role, *messages):
    body = {"model": "m", "messages": [{"role": "system", "content": role}, *messages]}
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        return json.load(response)["choices"][0]["message"]


greeting, question = ({"role": "user", "content": each} for each in sys.argv[1:])
ask("You route.", greeting)
reply = ask("You research.", question)
found = {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "9.80 euros"}
note = ask("You research.", question, reply, found)["content"]
print(ask("You write.", question | {"content": f"{question['content']}\n{note}"})["content"])
