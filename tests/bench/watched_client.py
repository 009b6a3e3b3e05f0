"""The program whose calls are timed: `watched_client.py BASE_URL WORK COUNT`. It prints JSON."""

import json
import os
import sys
import time

import httpx2

_THINKING = 0.02
"""Seconds between calls whose first token is timed, as a tool or a user would take."""


def stream(client, messages):
    """When each piece of text came, in seconds after the request, and the request's size."""
    body = json.dumps({"model": "bench", "messages": messages, "stream": True})
    began = time.perf_counter()
    with client.stream("POST", "/chat/completions", content=body) as response:
        response.raise_for_status()
        came = [time.perf_counter() - began for line in response.iter_lines() if "word" in line]
    return came, len(body)


def first_tokens(client, count):
    for number in range(count + 5):
        came, _ = stream(client, [{"role": "user", "content": f"Question {number}"}])
        time.sleep(_THINKING)
        if number >= 5:
            yield came[0]


def chunks(client, count):
    stream(client, [{"role": "user", "content": "Warm up"}])
    return stream(client, [{"role": "user", "content": f"Stream {count}"}])[0]


def turns(client, count):
    """With no pause, so that the recording of one call counts towards the next."""
    messages = []
    for number in range(count):
        messages.append({"role": "user", "content": f"Question {number}. " + "Go on. " * 60})
        came, size = stream(client, messages)
        messages.append({"role": "assistant", "content": "word word"})
        yield came[-1], size


if __name__ == "__main__":
    url, work, count = sys.argv[1:]
    headers = {
        "content-type": "application/json",
        "authorization": f"Bearer {os.environ['BENCH_KEY']}",
    }
    with httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
        print(json.dumps(list(globals()[work](client, int(count)))))
