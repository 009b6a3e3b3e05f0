"""A plain pipeline of a researcher and a writer: `python agent.py [--careful] QUESTION`."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

RESEARCHER = "You are the researcher. Look up the fare, and note it in the user's language."
WRITER = "You are the writer. Turn the notes into a friendly answer, in the user's language."
FARE_TOOL = {"name": "ferry_fare", "description": "Gives the price of a ferry ticket."}
FIGURE = re.compile(r"\d+(?:\.\d+)?")


def ferry_fare() -> str:
    return "A single ticket costs 9.80 euros."


def research(question: str) -> tuple[str, str]:
    """Returns the researcher's notes, and what its tool gave."""
    messages: list[Any] = [{"role": "user", "content": question}]
    found = ""
    while (reply := ask(RESEARCHER, messages, FARE_TOOL)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            found = ferry_fare()
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": found})
    return reply["content"], found


def write(question: str, notes: str) -> str:
    prompt = f"Question: {question}\nNotes: {notes}"
    return str(ask(WRITER, [{"role": "user", "content": prompt}])["content"])


def careless(question: str) -> str:
    notes, _ = research(question)
    return write(question, notes)


def careful(question: str) -> str:
    notes, found = research(question)
    for _ in range(3):
        answer = write(question, notes)
        figures = set(FIGURE.findall(answer))
        if figures <= set(FIGURE.findall(found)):
            return answer
        notes += "\nCopy each figure exactly."
    sys.exit("The writer keeps inventing.")


def settings() -> dict[str, str]:
    """The model's address, key and name, from the shell or from a `.env` beside this file."""
    lines = Path(".env").read_text("utf-8-sig").splitlines() if Path(".env").is_file() else []
    pairs = (line.removeprefix("export ").partition("=") for line in lines)
    return {name.strip(): value.strip().strip("'\"") for name, _, value in pairs} | dict(os.environ)


def ask(role: str, messages: list[Any], tool: object = None) -> Any:
    given = settings()
    prefix = "LLM" if "LLM_BASE_URL" in given else "OPENAI"
    body: dict[str, Any] = {
        "model": given["LLM_MODEL_ID"],
        "messages": [{"role": "system", "content": role}, *messages],
    }
    if tool:
        body["tools"] = [{"type": "function", "function": tool}]
    headers = {
        "content-type": "application/json",
        "authorization": f"Bearer {given.get(prefix + '_API_KEY', 'none')}",
    }
    url = f"{given[prefix + '_BASE_URL'].rstrip('/')}/chat/completions"
    with urlopen(Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)["choices"][0]["message"]


if __name__ == "__main__":
    pipeline = careful if "--careful" in sys.argv[1:-1] else careless
    print(pipeline(sys.argv[-1]))
