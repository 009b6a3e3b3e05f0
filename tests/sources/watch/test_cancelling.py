"""A call that the program gives up on purpose is no failure, and one that times out is."""

import asyncio
import sys
import threading

import pytest

from tests.support.provider import Gate, Reply
from tests.support.server import in_process
from tests.support.watching import PROGRAMS, user, watch_command
from webui.lab.evals.save import draft_test
from webui.sources.watch import calls


@pytest.mark.parametrize("library", ["httpx", "aiohttp"])
@pytest.mark.parametrize(
    ("way", "status", "outcome"),
    [("race", 0, "answered"), ("enough", 3, "answered"), ("limit", 1, "failed")],
)
def test_only_a_time_limit_fails_a_python_program(
    tmp_path, provider, library, way, status, outcome
):
    has_begun = threading.Event()

    def respond(body):
        if body["model"] == "quick":
            return has_begun.wait(30) and "Hello."
        has_begun.set()
        return Reply("word " * 3000, delay=0.02)

    provider.respond = respond
    command = ("--", sys.executable, PROGRAMS / "cancelling.py", provider.url, library, way)
    done, seen = watch_command(*command, cwd=tmp_path)
    assert (done.returncode, seen.outcomes) == (status, [outcome]), done.stderr
    if way == "enough":
        assert "stopped reading a reply" in in_process("show", tmp_path, "last").stdout
    if way == "race":
        assert (seen.turns[0].answer.text, seen.notices) == ("Hello.", ["call_dropped"])
        recording = (tmp_path / "session.json").rename(tmp_path / "recorded.json")
        again, _ = watch_command("--replay", recording, *command, cwd=tmp_path)
        assert (again.returncode, again.stdout) == (0, "Hello.\n"), again.stderr


@pytest.mark.parametrize(
    ("other", "reaction", "outcomes"),
    [
        ("Hi", 60, ["answered"]),
        ("Hi", 0, ["failed", "answered"]),
        ("Another case", 60, ["failed", "answered"]),
    ],
)
async def test_a_call_loses_a_race_only_to_a_fresh_reply_to_its_question(
    watched, provider, monkeypatch, other, reaction, outcomes
):
    monkeypatch.setattr(calls, "_REACTION_SECONDS", reaction)
    gate = Gate(after=0)
    provider.queue(Reply("late", gate=gate), "Hello.")

    async def program(client):
        slow = asyncio.ensure_future(client.ask(user("Hi"), stream=True))
        await gate.wait()
        await client.ask(user(other))
        slow.cancel()

    seen = await watched(program)
    assert sorted(seen.outcomes) == sorted(outcomes)
    assert len((await draft_test(seen.session)).recordings[0].replies) == 2


async def test_a_loop_may_stop_reading_where_the_model_invents_its_observation(watched, provider):
    said = "Thought: I need the price.\nAction: price[Oslo]\n"
    gate = Gate(after=2)
    provider.queue(Reply([said, "Observation:", " 345"], gate=gate), "Action: Finish[120 euros]")
    prompt = "Reply with Thought: and Action: price[city] or Finish[answer].\nQuestion: Oslo?\n"

    async def program(client):
        body = {"model": "m", "messages": [user(prompt)], "stream": True}
        async with client.stream("POST", "/chat/completions", json=body) as response:
            async for line in response.aiter_lines():
                if "Observation:" in line:
                    break
        await client.ask(user(f"{prompt}{said}Observation: 120 euros\n"))

    seen = await watched(program)
    assert (seen.flags, seen.verdicts, seen.failures) == ([("price", "ok")], ["matched"], [])
