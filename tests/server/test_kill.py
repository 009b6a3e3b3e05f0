"""Kills the server at random moments. TURNSCOPE_KILL_ROUNDS=100 gives the long form."""

import asyncio
import json
import os
import random
import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPException
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.provider import Reply, call
from tests.support.server import PATIENCE, served, write_files
from webui.runtime.events import Event, TurnEnded, TurnStarted
from webui.server.host import Host

ROUNDS = int(os.environ.get("TURNSCOPE_KILL_ROUNDS", 4))
PHASES = ["migration", "streaming", "tool", "compaction"]
SESSIONS = "/apps/shop/users/user/sessions"

AGENT = """
import time
from webui import App, EventsCompactionConfig, LlmAgent

def work(n: int) -> str:
    time.sleep(0.03 * n)
    return f"part {n} is done"

app = App(
    name="shop",
    root_agent=LlmAgent(name="bot", tools=[work]),
    events_compaction_config=EventsCompactionConfig(compaction_interval=1, overlap_size=0),
)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The rounds share one database and session, so that damage would add up."""
    return write_files(tmp_path_factory.mktemp("apps"), {"shop/agent.py": AGENT}) / "shop"


def converse(url, shown):
    """Sends messages until the server is gone."""
    opener = build_opener(ProxyHandler({}))

    def post(path, body):
        request = Request(url + path, json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        return opener.open(request, timeout=PATIENCE)

    with suppress(OSError):  # The session may be there from an earlier round.
        post(SESSIONS, {"sessionId": "s"}).close()
    message = {"role": "user", "parts": [{"text": "Do the work, please. " * 10}]}
    body = {"appName": "shop", "userId": "user", "sessionId": "s", "newMessage": message}
    with suppress(OSError, HTTPException):
        while True:
            with post("/run_sse", {**body, "streaming": True}) as lines:
                for line in lines:
                    if line.startswith(b"data: ") and line.endswith(b"\n"):
                        shown.append(json.loads(line[6:]))


@pytest.mark.parametrize("seed", range(ROUNDS))
async def test_a_kill_loses_nothing_that_was_shown(folder, provider, tmp_path, seed):
    chance, phase = random.Random(seed), PHASES[seed % len(PHASES)]
    data_dir = tmp_path if phase == "migration" else folder.parent / "data"
    database = data_dir / "shop" / "sessions.db"
    reached, shown = [], []

    def respond(body):
        if not body.get("tools"):
            reached.append("compaction")
            return Reply(["Work ", "was ", "done."], delay=0.015)
        if body["messages"][-1]["role"] == "tool":
            reached.append("streaming")
            return Reply(["word "] * 10, delay=0.005)
        reached.append("tool")
        return [call("work", n=1), call("work", n=2)]

    def kill_in_phase():
        visits = chance.randint(1, 3)
        with served("api_server", folder, "--data-dir", data_dir, env=provider.env) as server:
            client = threading.Thread(target=converse, args=(server.url, shown))
            client.start()
            while not (
                database.exists() if phase == "migration" else reached.count(phase) >= visits
            ):
                assert client.is_alive(), server.output
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, 0.004 if phase == "migration" else 0.07))
            server.process.kill()
            server.process.wait()
            client.join()

    provider.respond = respond
    await asyncio.to_thread(kill_in_phase)
    # Read from a copy, so that Turnscope is the first to open what the kill left.
    copy = shutil.copytree(database.parent, tmp_path / "copy") / database.name
    with closing(sqlite3.connect(copy)) as connection:
        [(schema,)] = connection.execute("PRAGMA user_version")

    async with Host(folder, data_dir=data_dir) as host:
        app = host.only_project()
        session, store = app.session("user", "s"), app.services.store
        if await store.info(session.store_key) is None:
            assert (phase, shown) == ("migration", [])
            await app.create_session("user", "s")
        left_open = (await store.info(session.store_key)).turn_open
        log = await anext(following := session.follow())
        await following.aclose()

        stored = {entry.id for entry in log if isinstance(entry, Event)}
        assert {event["id"] for event in shown if not event.get("partial")} <= stored
        assert [entry.seq for entry in log] == list(range(1, len(log) + 1))
        edges = [type(entry) for entry in log if isinstance(entry, TurnStarted | TurnEnded)]
        assert edges == [TurnStarted, TurnEnded] * (len(edges) // 2)
        assert not left_open or log[-1].outcome == "interrupted"

        result = await (await session.start("Go on.")).wait()
        assert result.outcome == "answered", result.error
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(f"killed in {phase}: schema {schema}, {len(shown)} shown, left open: {left_open}")
