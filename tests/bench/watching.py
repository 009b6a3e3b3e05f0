"""What `turnscope watch` adds to a call, beside a direct call and LiteLLM's proxy."""

import argparse
import json
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

from tests.support.provider import Provider, Reply
from tests.support.server import COMMAND, environment, wait_until

from . import machine

LITELLM_VERSION = "1.108.22"

_CLIENT = (sys.executable, Path(__file__).with_name("watched_client.py"))
_KEY = f"sk-{secrets.token_hex(32)}"
"""LiteLLM needs one to start. Every way of calling sends it."""
_CHUNKS_A_SECOND = 500
_NO_LAG = 0.05
"""Seconds by which a chunk may come later than it does directly: three frames."""


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.watching", description=__doc__)
    parser.add_argument("--turnscope-only", action="store_true", help="leave LiteLLM out")
    parser.add_argument("--scale", type=float, default=1, help="a fraction, for a quick check")
    asked = parser.parse_args()
    wanted = f"litellm[proxy]=={LITELLM_VERSION}"
    python = None if asked.turnscope_only else machine.install(f"litellm-{LITELLM_VERSION}", wanted)
    machine.leave_the_network()
    with Provider() as model, _litellm(python, model.url) if python else nullcontext() as gateway:
        model.respond = _respond
        print("| Work | Direct | Turnscope | LiteLLM | Target | Met |\n|---|---|---|---|---|---|")
        missed = False
        for *cells, met in _rows(model, gateway, asked.scale):
            word = {True: "yes", False: "**no**", None: ""}[met]
            print(f"| {' | '.join(cells)} | {word} |", flush=True)
            missed |= met is False
    return missed


def _rows(model, gateway, scale):
    def each_way(work, count, *, beside=gateway):
        direct, (watched, size) = _run(model.url, work, count), _watch(model.url, work, count)
        theirs = beside and _run(beside, work, count)
        model.requests.clear(), model.received.clear()
        return direct, watched, theirs, size

    count = round(200 * scale)
    direct, ours, theirs = (w and statistics.median(w) for w in each_way("first_tokens", count)[:3])
    added = [f"+{_ms(each - direct)}" if each else "" for each in (ours, theirs)]
    met = ours - direct <= (theirs - direct) / 2 if theirs else None
    work = f"Time to first token, median of {count}"
    yield work, _ms(direct), *added, "≤ half of LiteLLM's; aim +3 ms", met

    count = round(2000 * scale)
    ways = each_way("chunks", count)[:3]
    assert len(ways[1]) == count, "Chunks were lost."
    lags = [way and max(at - n / _CHUNKS_A_SECOND for n, at in enumerate(way, 1)) for way in ways]
    work = f"{count:,} chunks at {_CHUNKS_A_SECOND} a second: the latest, behind its schedule"
    shown = [_ms(each) if each else "" for each in lags]
    yield work, *shown, f"≤ direct + {_ms(_NO_LAG)}", lags[1] <= lags[0] + _NO_LAG

    count = round(500 * scale)
    *ways, size = each_way("turns", count)
    early, late = slice(1, 21), slice(-20, None)

    def cost(way, part):
        return statistics.median(seconds for seconds, _ in way[part])

    def added_in(part):
        return [f"+{_ms(cost(way, part) - cost(ways[0], part))}" if way else "" for way in ways[1:]]

    yield "A call in turns 2 to 21", _ms(cost(ways[0], early)), *added_in(early), "", None
    grown = ways[0][-10][1] / ways[0][11][1]
    first, last = (cost(ways[1], part) - cost(ways[0], part) for part in (early, late))
    work, target = f"In turns {count - 19} to {count}", f"grows ≤ {grown:.0f}×, as the request does"
    yield work, _ms(cost(ways[0], late)), *added_in(late), target, last <= first * grown
    ratio = size / _watch(model.url, "turns", count // 2)[1]
    shown = f"{size / 1e6:.1f} MB, {ratio:.2f}× that at {count // 2}"
    yield f"The database at turn {count}", "", shown, "", "≤ 2.1×", ratio <= 2.1


def _respond(body):
    asked = body["messages"][-1]["content"]
    if asked.startswith("Stream"):
        return Reply([" word"] * int(asked.split()[1]), delay=1 / _CHUNKS_A_SECOND)
    return Reply("word word")


def _run(url, work, count, prefix=(), cwd=None):
    command = [*prefix, *_CLIENT, url, work, str(count)]
    env = environment({"BENCH_KEY": _KEY})
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _watch(url, work, count):
    """The client's figures, and the size of the database."""
    with tempfile.TemporaryDirectory() as folder:
        figures = _run(url, work, count, (*COMMAND, "watch", "--no-page", "--"), folder)
        files = Path(folder, ".turnscope").glob("sessions.db*")
        return figures, sum(each.stat().st_size for each in files if each.is_file())


@contextmanager
def _litellm(python, url):
    """As its quick start runs it: one worker, and no database or callbacks."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    route = {"model": "openai/bench", "api_base": url, "api_key": "bench"}

    def is_ready():
        assert server.poll() is None, log.read_text()
        with socket.socket() as attempt:
            return attempt.connect_ex(("127.0.0.1", port)) == 0

    with tempfile.TemporaryDirectory() as folder:
        config, log = Path(folder, "config.yaml"), Path(folder, "log")
        config.write_text(
            json.dumps({"model_list": [{"model_name": "bench", "litellm_params": route}]})
        )
        command = [python.with_name("litellm"), "--config", config, "--host", "127.0.0.1"]
        env = environment({"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": _KEY})
        with log.open("w") as output:
            options = {"env": env, "stdout": output, "stderr": output, "cwd": folder}
            server = subprocess.Popen([*command, "--port", str(port)], **options)
        try:
            wait_until(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            server.wait()


def _ms(seconds):
    return f"{seconds * 1000:.1f} ms"


if __name__ == "__main__":
    sys.exit(main())
