"""Unedited programs on a real model, through the proxy."""

import os
import sys

import pytest

from tests.support.watching import watch_command

URL = os.environ.get("TURNSCOPE_LIVE_URL")

pytestmark = pytest.mark.skipif(not URL, reason="needs a real model: python tests/live/llama.py")

PROGRAM = """
from openai import OpenAI

client = OpenAI()
tools = [{"type": "function", "function": {"name": "get_weather", "parameters": {
    "type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}}}]
options = dict(model="smol", tools=tools, temperature=0, max_tokens=60)
messages = [{"role": "user", "content": "What is the weather in Oslo?"}]
reply = client.chat.completions.create(messages=messages, tool_choice="required", **options)
messages.append(said := reply.choices[0].message)
messages += [{"role": "tool", "tool_call_id": c.id, "content": "[]"} for c in said.tool_calls]
for chunk in client.chat.completions.create(
    messages=messages, tool_choice="none", stream=True, **options
):
    print(chunk.choices[0].delta.content or "" if chunk.choices else "", end="")
"""


def test_a_tool_loop_is_recorded_as_it_ran_and_replays(tmp_path):
    env, command = (
        {"OPENAI_BASE_URL": URL, "OPENAI_API_KEY": "none"},
        (sys.executable, "-c", PROGRAM),
    )
    done, seen = watch_command(*command, cwd=tmp_path, env=env)
    assert seen.flags == [("get_weather", "empty")], done.stderr
    assert (done.returncode, seen.turns[0].answer.text) == (3, done.stdout)
    (tmp_path / "session.json").rename(tmp_path / "recorded.json")
    again, seen = watch_command("--replay", "recorded.json", *command, cwd=tmp_path, env=env)
    assert (again.stdout, seen.notices) == (done.stdout, [])
