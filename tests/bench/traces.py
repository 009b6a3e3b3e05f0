"""From the first of 10,000 spans until all are visible, beside Phoenix."""

import argparse
import json
import socket
import sqlite3
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.support.server import environment

from . import machine
from .bench import Bench

PHOENIX_VERSION = "20.26.1"

_BATCH = 512
"""The SDKs send this many spans in a request."""
_SPANS_A_TRACE = 4
_PATIENCE = 900
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_INSTRUCTION = "You answer questions about the weather. Look it up first, and never guess. " * 4
_TOOL = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Gives the weather in a city.",
        "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
    },
}


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.traces", description=__doc__)
    parser.add_argument("--turnscope-only", action="store_true", help="leave Phoenix out")
    parser.add_argument("--spans", type=int, default=10_000, help="fewer, for a quick check")
    asked = parser.parse_args()
    wanted = (f"arize-phoenix=={PHOENIX_VERSION}", "opentelemetry-sdk>=1.45,<1.46")
    python = (
        None if asked.turnscope_only else machine.install(f"phoenix-{PHOENIX_VERSION}", *wanted)
    )
    machine.leave_the_network()
    if python and not machine.has_left_the_network():
        parser.error("Phoenix opens its gRPC port on every address, so it needs the namespace.")
    traces = asked.spans // _SPANS_A_TRACE
    batches = exports(traces)
    with Bench(None) as bench:
        ours = bench.on_ours(lambda bench, product: _turnscope(bench, product, batches, traces))
    theirs = python and _phoenix(python, batches, traces * _SPANS_A_TRACE)

    size = f"{traces * _SPANS_A_TRACE:,} spans, {sum(map(len, batches)) / 1e6:.0f} MB"
    print("| Work | Turnscope | Phoenix | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    missed = False
    for at, (work, show, times) in enumerate(
        [
            (f"{size}, until all are visible", "{:.1f} s".format, 10),
            ("The server's CPU time for that", "{:.1f} s".format, None),
            ("Its peak memory", lambda size: f"{size / 1e6:.0f} MB", 3),
        ]
    ):
        ratio = theirs and theirs[at] / ours[at]
        met = ("yes" if ratio >= times else "**no**") if theirs and times else ""
        beside = (show(theirs[at]), f"{ratio:.1f}× less") if theirs else ("", "")
        cells = (work, show(ours[at]), *beside, f"≥ {times}× less" if times else "", met)
        print(f"| {' | '.join(cells)} |")
        missed |= met == "**no**"
    return missed


def exports(traces):
    """Each trace is an agent, two model calls and a tool, in OpenInference, Phoenix's own form."""
    spans = [span for number in range(traces) for span in _trace(number)]
    scopes = ({"spans": spans[at : at + _BATCH]} for at in range(0, len(spans), _BATCH))
    return [TracesData(resource_spans=[{"scope_spans": [e]}]).SerializeToString() for e in scopes]


def _trace(number):
    """One call in seven returns an error, and one in seven is empty."""
    city, degrees = f"Town{number}", 10 + number % 20
    question, answer = f"What is the weather in {city}?", f"Clear and {degrees} degrees in {city}."
    found = json.dumps({"city": city, "sky": "clear", "degrees": degrees})
    result = {0: f"Error: 503 for {city}", 1: "[]"}.get(number % 7, found)
    arguments, call_id = json.dumps({"city": city}), f"call_{number}"
    call = {"id": call_id, "function.name": "get_weather", "function.arguments": arguments}
    messages = [
        {"role": "system", "content": _INSTRUCTION},
        {"role": "user", "content": question},
        {"role": "assistant", **{f"tool_calls.0.tool_call.{k}": v for k, v in call.items()}},
        {"role": "tool", "tool_call_id": call_id, "content": result},
        {"role": "assistant", "content": answer},
    ]

    def model_call(count):
        lists = {"input": messages[:count], "output": [messages[count]]}
        return {
            "llm.model_name": "gpt-4o",
            "llm.tools.0.tool.json_schema": json.dumps(_TOOL),
            "llm.token_count.prompt": 1200 + 40 * count,
            "llm.token_count.completion": 20,
            "llm.token_count.prompt_details.cache_read": 1152,
            **{f"{side}.value": json.dumps(listed) for side, listed in lists.items()},
            **{
                f"llm.{side}_messages.{at}.message.{name}": value
                for side, listed in lists.items()
                for at, message in enumerate(listed)
                for name, value in message.items()
            },
        }

    def span(place, name, kind, start, end, attributes):
        began = time.time_ns() - 3600 * 10**9 + number * 10**8
        attributes |= {"openinference.span.kind": kind}
        return {
            "trace_id": (number + 1).to_bytes(16),
            "span_id": (number * _SPANS_A_TRACE + place).to_bytes(8),
            "parent_span_id": (number * _SPANS_A_TRACE + 4).to_bytes(8) if place < 4 else b"",
            "name": name,
            "start_time_unix_nano": began + start * 10**6,
            "end_time_unix_nano": began + end * 10**6,
            "attributes": [
                {"key": key, "value": {"int_value" if type(each) is int else "string_value": each}}
                for key, each in attributes.items()
            ],
        }

    tool = {"tool.name": "get_weather", "input.value": arguments, "output.value": result}
    return [
        span(1, "ChatCompletion", "LLM", 10, 400, model_call(2)),
        span(2, "get_weather", "TOOL", 410, 500, tool),
        span(3, "ChatCompletion", "LLM", 510, 900, model_call(4)),
        span(4, "forecaster", "AGENT", 0, 910, {"input.value": question, "output.value": answer}),
    ]


def _turnscope(bench, product, batches, traces):
    """The clock stops when Chromium has painted an overview that counts every turn's verdict."""

    def work():
        _send(product.url, batches)
        _wait_for_rows(product.app / product.database, "sessions", traces)
        tab.page.goto(f"{product.link()}&view=overview", wait_until="commit")
        total = ["[data-testid=total-turn]", f"{traces:,}"]
        tab.page.evaluate("args => void probe.watch(...args)", total)
        tab.painted()

    with product.serving(), bench.tab(product) as tab:
        tab.page.goto(product.link().replace("userId=user", "userId=newcomer"))
        tab.page.goto("about:blank")
        return _measured(psutil.Process(product.pid), work)


def _phoenix(python, batches, spans):
    """The clock stops when the last span is in its database. No page is opened."""

    def work():
        _send(url, batches)
        _wait_for_rows(Path(folder, "phoenix.db"), "spans", spans)

    with tempfile.TemporaryDirectory() as folder, _serving_phoenix(python, folder) as (server, url):
        return _measured(server, work)


@contextmanager
def _serving_phoenix(python, folder):
    """As `phoenix serve` runs by default, on SQLite, less all that would reach outside."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "HOME": folder,
        "PHOENIX_WORKING_DIR": folder,
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": port,
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
        "PHOENIX_ALLOWED_SANDBOX_PROVIDERS": "NONE",
    }
    log, url = Path(folder, "log"), f"http://127.0.0.1:{port}"
    with log.open("w") as output:
        options = {"env": environment(settings), "stdout": output, "stderr": output, "cwd": folder}
        server = psutil.Popen([python.with_name("phoenix"), "serve"], **options)

    def is_ready():
        assert server.poll() is None, log.read_text()
        with suppress(OSError), _DIRECT.open(f"{url}/healthz"):
            return True

    try:
        _wait(is_ready)
        yield server, url
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        server.wait()


def _measured(server, work):
    peak, is_over = 0, threading.Event()

    def sample():
        nonlocal peak
        while not is_over.wait(0.1):
            peak = max(peak, server.memory_info().rss)

    time.sleep(2)  # What a server does just after its start is not counted.
    sampler = threading.Thread(target=sample)
    sampler.start()
    began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    try:
        work()
        return Figures(time.perf_counter() - began, sum(server.cpu_times()[:2]) - cpu, peak)
    finally:
        is_over.set()
        sampler.join()


def _send(url, batches):
    for batch in batches:
        headers = {"content-type": "application/x-protobuf"}
        request = urllib.request.Request(f"{url}/v1/traces", batch, headers)
        _DIRECT.open(request, timeout=_PATIENCE).close()


def _wait_for_rows(database, table, count):
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=60)) as db:
        _wait(lambda: db.execute(f"SELECT count(*) FROM {table}").fetchone() == (count,))


def _wait(condition):
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)


if __name__ == "__main__":
    sys.exit(main())
