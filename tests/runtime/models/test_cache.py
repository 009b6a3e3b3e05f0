import json
import time
from types import SimpleNamespace

import pytest

from tests.support.model_calls import ask
from tests.support.provider import Gate, Provider, Reply, call, error, json_response
from webui import App, InMemoryRunner, LlmAgent
from webui.runtime.agents import SequentialAgent
from webui.runtime.events import Event
from webui.runtime.models import cache, use_settings
from webui.runtime.models.cache_config import ContextCacheConfig
from webui.runtime.types import (
    Content,
    FunctionDeclaration,
    FunctionResponse,
    HttpOptions,
    Part,
    Tool,
)

TOOLS = [Tool(function_declarations=[FunctionDeclaration(name="f")])]


class Chat:
    """One agent's calls in one session."""

    def __init__(self, provider, prompt_tokens=5000, **config):
        provider.respond = lambda body: Reply("Answer", prompt_tokens=prompt_tokens)
        self.provider = provider
        self.config = ContextCacheConfig(**config)
        self.instruction = "Be brief."
        self.contents = []
        self.previous = None
        self.turns = 0

    async def turn(self):
        self.turns += 1
        return await self._send(Content.from_text(f"Question {self.turns}"))

    async def answer_call(self):
        result = FunctionResponse(id=self.previous.get_function_calls()[0].id, response={"a": 1})
        return await self._send(Content(role="user", parts=[Part(function_response=result)]))

    async def actions(self, count):
        return [(await self.turn()).action for _ in range(count)]

    async def _send(self, content):
        outcome = await ask(
            self.provider,
            *self.contents,
            content,
            config={"system_instruction": self.instruction, "tools": TOOLS},
            cache_config=self.config,
            cache_key="user@example/session",
            invocation_id=str(self.turns),
            previous_reply=self.previous,
        )
        assert outcome.error is None
        self.previous = Event(invocation_id=str(self.turns), **dict(outcome.response))
        self.previous.turnscope.model_call = outcome.record
        self.contents += [content, outcome.response.content]
        return outcome.record.cache


@pytest.fixture
def claude():
    with Provider("anthropic/claude-sonnet") as provider:
        yield provider


@pytest.fixture
def gemini():
    with Provider("gemini-2.5-flash", path="/v1beta/openai") as provider:
        provider.other = lambda _: json_response(
            {"name": f"cachedContents/{len(provider.requests)}"}
        )
        yield provider


def native(provider):
    return [each for each in provider.received if "cachedContents" in each.path]


async def test_off_until_configured(provider):
    chat = Chat(provider)
    chat.config = None
    assert await chat.actions(2) == ["off", "off"]
    assert chat.previous.cache_metadata is None
    assert "cache" not in json.dumps(provider.requests)


async def test_provider_managed_keeps_one_key_and_only_appends(provider):
    chat = Chat(provider, cache_intervals=1)
    assert await chat.actions(4) == ["provider_managed"] * 4
    [key] = {body["prompt_cache_key"] for body in provider.requests}
    assert "example" not in key
    longest = provider.requests[-1]["messages"]
    assert all(b["messages"] == longest[: len(b["messages"])] for b in provider.requests)
    assert chat.previous.cache_metadata.cache_name is None


async def test_a_refused_key_is_dropped(provider):
    chat = Chat(provider)
    provider.queue(error(400, "property 'prompt_cache_key' is unsupported"))
    await chat.actions(2)
    assert ["prompt_cache_key" in body for body in provider.requests] == [True, False, False]


async def test_markers_are_created_reused_and_renewed(claude):
    chat = Chat(claude, cache_intervals=2)
    decisions = [await chat.turn() for _ in range(4)]
    assert [(each.action, each.uses, each.renewed_because) for each in decisions] == [
        ("first_request", None, None),
        ("created", 1, None),
        ("reused", 2, None),
        ("renewed", 1, "uses"),
    ]
    marked = [
        [i for i, message in enumerate(body["messages"]) if "cache_control" in str(message)]
        for body in claude.requests
    ]
    assert marked == [[], [0, 2], [0, 2], [0, 6]]
    assert chat.previous.cache_metadata.invocations_used == 1


async def test_uses_are_counted_in_turns(claude):
    chat = Chat(claude, cache_intervals=1, ttl_seconds=3600)
    await chat.turn()
    claude.queue(call("f"))
    await chat.turn()
    decision = await chat.answer_call()
    assert (decision.action, decision.uses, decision.max_uses) == ("reused", 1, 1)
    assert claude.requests[-1]["messages"][0]["content"][0]["cache_control"]["ttl"] == "1h"


async def test_time_runs_out(claude, monkeypatch):
    chat = Chat(claude, ttl_seconds=200)
    await chat.actions(2)
    monkeypatch.setattr(cache, "time", SimpleNamespace(time=lambda: time.time() + 201))
    assert (await chat.turn()).renewed_because == "time"


async def test_refused_markers_are_not_claimed(claude):
    chat = Chat(claude)
    await chat.turn()
    claude.queue(error(400, "Unknown field cache_control"))
    assert await chat.actions(2) == ["creation_failed"] * 2
    assert "cache_control" not in json.dumps(claude.requests[2:])


@pytest.mark.parametrize(
    ("model", "tokens", "min_tokens", "minimum"),
    [
        ("gemini-2.5-flash", 2047, 0, 2048),
        ("gemini-2.5-flash", 2048, 0, None),
        ("gemini-3-pro", 4095, 0, 4096),
        ("gemini-3-pro", 5000, 6000, 6000),
    ],
)
async def test_minimums(gemini, model, tokens, min_tokens, minimum):
    gemini.model = model
    chat = Chat(gemini, tokens, min_tokens=min_tokens)
    await chat.turn()
    decision = await chat.turn()
    assert decision.action == ("below_minimum" if minimum else "created")
    assert (decision.minimum_tokens, len(native(gemini))) == (minimum, 0 if minimum else 1)


async def test_a_gemini_cache_holds_the_prefix(gemini):
    chat = Chat(gemini, ttl_seconds=600)
    gemini.queue(Reply(calls=[call("f", x=1)], prompt_tokens=9))
    await chat.turn()
    await chat.answer_call()
    assert await chat.actions(2) == ["created", "reused"]
    [creation] = native(gemini)
    assert (creation.path, creation.headers["x-goog-api-key"]) == (
        "/v1beta/cachedContents",
        gemini.key,
    )
    assert (creation.body["model"], creation.body["ttl"]) == ("models/gemini-2.5-flash", "600s")
    assert creation.body["systemInstruction"] == {"parts": [{"text": "Be brief."}]}
    assert creation.body["tools"][0]["functionDeclarations"][0]["name"] == "f"
    assert [each["parts"] for each in creation.body["contents"]] == [
        [{"text": "Question 1"}],
        [{"functionCall": {"name": "f", "args": {"x": 1}}}],
        [{"functionResponse": {"name": "f", "response": {"result": '{"a": 1}'}}}],
        [{"text": "Answer"}],
    ]
    body = gemini.requests[-1]
    assert body["extra_body"] == {"google": {"cached_content": "cachedContents/2"}}
    assert [m["content"] for m in body["messages"]] == ["Question 2", "Answer", "Question 3"]
    assert "tools" not in body


@pytest.mark.parametrize("change", ["instruction", "summary"])
async def test_a_changed_prefix_deletes_the_cache(gemini, change):
    chat = Chat(gemini)
    await chat.actions(2)
    if change == "instruction":
        chat.instruction = "It is 12:01."
    else:
        chat.contents = [Content.from_text("Summary", role="model")]
    assert await chat.actions(2) == ["prefix_changed", "created"]
    assert [each.method for each in native(gemini)] == ["POST", "DELETE", "POST"]
    assert "extra_body" not in gemini.requests[2]


async def test_a_failed_or_slow_creation_goes_on_uncached(gemini):
    chat = Chat(gemini)
    await chat.turn()
    gemini.other = lambda _: error(400, "Cached content is too small")
    assert (await chat.turn()).problem == "Cached content is too small"
    gate = Gate()
    gemini.other = lambda _: gate.hold() or json_response({"name": "late"})
    chat.config.create_http_options = HttpOptions(timeout=50)
    decision = await chat.turn()
    gate.open()
    assert decision.action == "creation_failed" and "0.05 seconds" in decision.problem
    assert all("tools" in body for body in gemini.requests)


async def test_a_cache_that_vanished_is_done_without(gemini):
    chat = Chat(gemini)
    await chat.actions(2)
    gemini.queue(error(403, "CachedContent not found (or permission denied)"))
    assert await chat.actions(2) == ["creation_failed", "created"]
    assert len(gemini.requests[3]["messages"]) == 6


async def test_each_agent_of_an_app_has_its_own_cache(claude):
    claude.respond = lambda body: "Answer"
    root = SequentialAgent(name="both", sub_agents=[LlmAgent(name="a"), LlmAgent(name="b")])
    config = ContextCacheConfig(cache_intervals=2)
    runner = InMemoryRunner(app=App(name="app", root_agent=root, context_cache_config=config))
    with use_settings(claude.settings):
        events = await runner.run_debug(["One", "Two", "Three", "Four"], quiet=True)
    for author in "ab":
        actions = [e.turnscope.model_call.cache.action for e in events if e.author == author]
        assert actions == ["first_request", "created", "reused", "renewed"]
