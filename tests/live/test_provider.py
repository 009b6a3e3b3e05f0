"""Any provider that you have a key for: `TURNSCOPE_LIVE_ENV=.env pytest tests/live -rs`.

It makes about ten calls, of under 15,000 tokens in all. What a model lacks is a skip that says so.
"""

import os
import struct
import uuid
import zlib
from pathlib import Path

import pytest

from webui import App, InMemoryRunner, LlmAgent
from webui.hosting.settings.env_file import read_env_file
from webui.runtime.agents import RunConfig
from webui.runtime.agents.run_config import StreamingMode
from webui.runtime.apps import ContextCacheConfig
from webui.runtime.events import Notice
from webui.runtime.types import GenerateContentConfig, Part, ThinkingConfig, UserContent

ENV_FILE = os.environ.get("TURNSCOPE_LIVE_ENV")

pytestmark = [
    pytest.mark.skipif(not ENV_FILE, reason="needs a key: set TURNSCOPE_LIVE_ENV to a .env file"),
    pytest.mark.timeout(900),
]


@pytest.fixture(autouse=True)
def your_provider(monkeypatch):
    for name, value in read_env_file(Path(ENV_FILE)).items():
        monkeypatch.setenv(name, value)


async def converse(agent, *messages, **configs):
    """All that a session gave: partial events, whole ones and notes."""
    runner = InMemoryRunner(app=App(name="live", root_agent=agent, **configs))
    session = await runner.session_service.create_session(app_name="live", user_id="user")
    options = {"run_config": RunConfig(streaming_mode=StreamingMode.SSE, max_llm_calls=4)}
    options |= {"user_id": "user", "session_id": session.id}
    return [
        entry
        for message in messages
        async for entry in runner.run_with_log(new_message=UserContent(message), **options)
    ]


def replies(entries):
    events = (each for each in entries if hasattr(each, "turnscope"))
    return [event for event in events if event.turnscope.model_call]


def red_square(size=64):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    head = b"IHDR" + struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\xff\0\0" * size) * size)
    png = b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (head, pixels, b"IEND")))
    return Part.from_bytes(data=png, mime_type="image/png")


async def test_a_tool_runs_and_its_result_is_read():
    asked = []

    def get_weather(city: str) -> str:
        """Get the current weather for a city."""
        asked.append(city)
        return "It is sunny and 23 degrees."

    agent = LlmAgent(name="weather", tools=[get_weather])
    entries = await converse(agent, "Get the current weather for Berlin.")
    assert "Berlin" in asked[0] and "23" in replies(entries)[-1].text


async def test_the_streamed_pieces_make_the_reply():
    entries = await converse(LlmAgent(name="counter"), "Count from one to twenty, in words.")
    pieces = [each.text for each in entries if getattr(each, "partial", None) and each.text]
    [reply] = replies(entries)
    assert len(pieces) > 1 and "".join(pieces).strip() == reply.text.strip()
    assert reply.usage_metadata.candidates_token_count > 0


async def test_reasoning_is_kept_apart_from_the_answer():
    thinking = ThinkingConfig(include_thoughts=True, thinking_level="medium")
    agent = LlmAgent(
        name="a", generate_content_config=GenerateContentConfig(thinking_config=thinking)
    )
    [reply] = replies(await converse(agent, "What is 17 times 23? Answer with the number."))
    if not (reply.content.reasoning or reply.usage_metadata.thoughts_token_count):
        pytest.skip("this model reported no reasoning")
    assert "391" in reply.text and "<think" not in reply.text


async def test_a_picture_is_seen_or_left_out_with_a_note():
    question = ["What colour is this picture? Answer in one English word.", red_square()]
    entries = await converse(LlmAgent(name="viewer"), question, "Say hello.")
    seen, later = replies(entries)
    assert later.text
    for each in entries:
        if isinstance(each, Notice) and each.code == "attachment_not_sent":
            pytest.skip(f"this model takes no pictures, and the session went on: {each.message}")
    assert "red" in seen.text.lower()


async def test_a_repeated_prompt_is_reported_as_cached():
    lines = "This line only lengthens the prompt, so that it can be cached.\n" * 110
    agent = LlmAgent(name="fruit", instruction=f"{uuid.uuid4()}\n{lines}Answer in one word.")
    questions = ("Name a fruit.", "Name another.", "Name a third.")
    entries = await converse(agent, *questions, context_cache_config=ContextCacheConfig())
    usages = [each.usage_metadata for each in replies(entries)]
    cached = [each.cached_content_token_count for each in usages]
    if not any(cached[1:]):
        pytest.skip(f"this provider reported no hit on a prompt of 1,600 tokens: {cached}")
    assert (cached[0] or 0) < max(n or 0 for n in cached[1:]) <= usages[-1].prompt_token_count
