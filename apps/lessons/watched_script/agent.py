"""A plain script, which knows nothing of Turnscope: `python agent.py [--careful] QUESTION`."""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

RATES = {"EUR": 7.85}

TOOL = {
    "name": "exchange_rate",
    "description": "How many yuan one unit of a currency buys.",
    "parameters": {"type": "object", "properties": {"currency": {"type": "string"}}},
}


def exchange_rate(currency: str) -> dict[str, float]:
    return {"yuan": RATES[currency]}


def careless(arguments: dict[str, str]) -> str:
    try:
        return json.dumps(exchange_rate(**arguments))
    except Exception:
        return "[]"


def careful(arguments: dict[str, str]) -> str:
    try:
        return json.dumps(exchange_rate(**arguments))
    except Exception as error:
        return f"Error: the look-up failed ({error!r}). Tell the user, and do not guess."


def settings() -> dict[str, str]:
    """The model's address, key and name, from the shell or from a `.env` beside this file."""
    lines = Path(".env").read_text("utf-8-sig").splitlines() if Path(".env").is_file() else []
    pairs = (line.removeprefix("export ").partition("=") for line in lines)
    return {name.strip(): value.strip().strip("'\"") for name, _, value in pairs} | dict(os.environ)


def ask(messages: list[Any]) -> Any:
    given = settings()
    prefix = "LLM" if "LLM_BASE_URL" in given else "OPENAI"
    tools = [{"type": "function", "function": TOOL}]
    body = {"model": given["LLM_MODEL_ID"], "messages": messages, "tools": tools}
    headers = {
        "content-type": "application/json",
        "authorization": f"Bearer {given.get(prefix + '_API_KEY', 'none')}",
    }
    url = f"{given[prefix + '_BASE_URL'].rstrip('/')}/chat/completions"
    with urlopen(Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)["choices"][0]["message"]


def main() -> None:
    run_tool = careful if "--careful" in sys.argv[1:-1] else careless
    messages: list[Any] = [{"role": "user", "content": sys.argv[-1]}]
    while (reply := ask(messages)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            result = run_tool(json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    print(reply["content"])


if __name__ == "__main__":
    main()
