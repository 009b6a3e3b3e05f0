"""The choice between chat completions and Responses, and what each is sent."""

import pytest
from openai.types.responses import ResponseInputItem
from pydantic import TypeAdapter

from tests.support.model_calls import ask
from tests.support.provider import Reply, call, error
from webui import InMemoryRunner, LlmAgent
from webui.runtime import errors
from webui.runtime.models import LiteLlm, ModelSettings, OpenAILlm, redact
from webui.runtime.models.providers import DEEPSEEK, GEMINI, OPENAI, QWEN
from webui.runtime.models.reasoning import reasoning_fields
from webui.runtime.models.settings import Endpoint
from webui.runtime.types import Content, Part, ThinkingConfig

TOOLS = {"tools": [{"function_declarations": [{"name": "stock"}]}]}
NO_TOOLS_HERE = error(
    400,
    "Function tools with reasoning_effort are not supported for test-model in /v1/chat/completions."
    " To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    param="reasoning_effort",
)
RESPONSES = {"dialect": "responses"}


def routes(provider):
    return [each.path.rpartition("/")[2] for each in provider.received]


def stock(item: str) -> int:
    """How many are left."""
    return 7


async def test_an_agent_with_tools_moves_to_responses_and_stays(provider):
    first = Reply(reasoning="Look it up.", calls=[call("stock", item="fig")])
    provider.queue(NO_TOOLS_HERE, error(429, "Try again in 1ms"), first)
    provider.queue(Reply("7 figs.", cached_tokens=12))
    runner = InMemoryRunner(agent=LlmAgent(name="shop", instruction="Be brief.", tools=[stock]))
    asked, answered, final = await runner.run_debug("Figs?", quiet=True)
    assert routes(provider) == ["completions", "responses", "responses", "responses"]
    assert (asked.content.reasoning, final.text) == ("Look it up.", "7 figs.")
    assert answered.turnscope.observations[0].outcome == "ok"
    assert final.usage_metadata.cached_content_token_count == 12
    sent = provider.requests[-1]
    kinds = [item.get("role") or item["type"] for item in sent["input"]]
    assert kinds == ["system", "user", "reasoning", "function_call", "function_call_output"]
    assert sent["input"][2]["encrypted_content"] == "sealed"
    assert (sent["store"], sent["tools"][0]["name"], sent["tools"][0]["strict"]) == (
        False,
        "stock",
        False,
    )
    [session] = (await runner.session_service.list_sessions(app_name=runner.app_name)).sessions
    at = {"app_name": runner.app_name, "user_id": session.user_id, "session_id": session.id}
    assert await runner.session_service.get_request(**at, seq=final.turnscope.seq) == sent


async def test_each_session_is_told_of_the_move(provider):
    provider.queue(NO_TOOLS_HERE, "One", "Two")
    for session in "ab":
        [note] = (await ask(provider, config=TOOLS, cache_key=session)).notes
        assert note.code == "dialect_changed"


async def test_where_there_is_no_responses_api_reasoning_is_turned_off(provider):
    provider.routes = ("/chat/completions",)
    provider.respond = lambda b: "Done" if b.get("reasoning_effort") == "none" else NO_TOOLS_HERE
    outcome = await ask(provider, config=TOOLS)
    assert outcome.text == "Done" and "Reasoning is turned off" in outcome.notes[-1].message
    await ask(provider, config=TOOLS)
    assert routes(provider) == ["completions", "responses", "completions", "completions"]


async def test_where_neither_way_is_open_the_remedy_is_a_real_setting(provider):
    no_none = error(400, "'reasoning_effort' does not support 'none'", param="reasoning_effort")
    provider.respond = lambda body: no_none if "reasoning_effort" in body else NO_TOOLS_HERE
    outcome = await ask(provider, config=TOOLS, settings={"dialect": "chat"})
    assert "LLM_DIALECT=responses" in outcome.error.remedy
    assert set(routes(provider)) == {"completions"}


async def test_ways_to_force_responses(provider):
    provider.respond = lambda body: "Done"
    assert ModelSettings.from_env({"LLM_DIALECT": " Responses"}).dialect == "responses"
    assert (await ask(provider, settings=RESPONSES)).notes == []
    await ask(provider, llm=OpenAILlm(**RESPONSES, adapt_parameters=False))
    await ask(provider, llm=LiteLlm("openai/responses/m", api_base=provider.url))
    assert (routes(provider), provider.requests[2]["model"]) == (["responses"] * 3, "m")
    with pytest.raises(errors.SettingsError, match="chat, responses"):
        ModelSettings.from_env({"LLM_DIALECT": "response"})


async def test_a_responses_body_fits_the_sdks_types(provider):
    provider.queue("{}")
    files = [
        Part.from_bytes(data=b"x", mime_type=kind) for kind in ("image/png", "application/pdf")
    ]
    config = {"max_output_tokens": 99, "response_schema": {"type": "object"}}
    history = ["Hi", Content.from_text("Hello", role="model"), Content(parts=files)]
    await ask(provider, *history, config=config, settings=RESPONSES | {"reasoning_effort": "low"})
    [body] = provider.requests
    TypeAdapter(list[ResponseInputItem]).validate_python(body.pop("input"))
    schema = {"type": "json_schema", "name": "response", "schema": {"type": "object"}}
    assert body == {
        "model": "test-model",
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "reasoning": {"summary": "auto", "effort": "low"},
        "max_output_tokens": 99,
        "text": {"format": schema | {"strict": False}},
    }


@pytest.mark.parametrize(
    ("words", "parameter", "gone"),
    [
        ("Your organization must be verified to generate reasoning summaries.", None, "summary"),
        ("Encrypted content is not supported with this model.", "include", "include"),
        ("The encrypted content gAAA could not be verified.", None, "sealed"),
        ("Unknown parameter: 'stop'.", "stop", "stop"),
        ("Unsupported parameter: 'reasoning.effort'.", "reasoning.effort", "effort"),
    ],
)
async def test_responses_refusals_are_adapted_to(provider, words, parameter, gone):
    provider.queue(Reply("One", reasoning="Hm."), error(400, words, param=parameter), "Two")
    options = {"config": TOOLS | {"stop_sequences": ["x"]}}
    options["settings"] = RESPONSES | {"reasoning_effort": "low"}
    first = (await ask(provider, **options)).response.content
    outcome = await ask(provider, "Hi", first, "More", **options)
    assert (outcome.text, len(outcome.notes)) == ("Two", 1)
    before, after = (
        str(b | {"input": b["input"][1].get("encrypted_content")}) for b in provider.requests[1:]
    )
    assert gone in before and gone not in after


async def test_sealed_reasoning_does_not_go_to_chat_completions(provider):
    provider.queue(Reply("One", reasoning="Hm."), "Two")
    first = (await ask(provider, settings=RESPONSES)).response.content
    await ask(provider, "Hi", first, "More", config=TOOLS)
    assert provider.requests[1]["messages"][1] == {"role": "assistant", "content": "One"}


@pytest.mark.parametrize(
    ("at", "config", "fields"),
    [
        (OPENAI, {"thinking_level": "high"}, {"reasoning_effort": "high"}),
        (OPENAI, {"thinking_budget": 0}, {"reasoning_effort": "none"}),
        (OPENAI, {"thinking_budget": 2048}, {"reasoning_effort": "medium"}),
        (OPENAI, {"thinking_budget": -1, "include_thoughts": True}, {}),
        (DEEPSEEK, {"thinking_budget": 0}, {"thinking": {"type": "disabled"}}),
        (QWEN, {"thinking_budget": 500}, {"enable_thinking": True, "thinking_budget": 500}),
        (
            GEMINI,
            {"thinking_level": "LOW"},
            {"extra_body": {"google": {"thinking_config": {"thinking_level": "low"}}}},
        ),
    ],
)
def test_thinking_config_in_each_providers_terms(at, config, fields):
    endpoint = Endpoint(at.base_url, None, "m")
    assert reasoning_fields(endpoint, ThinkingConfig(**config), None) == fields


async def test_the_agents_effort_wins_and_a_refused_value_spares_the_others(provider):
    refusal = error(400, "'reasoning_effort' does not support 'minimal' with this model.")
    provider.respond = lambda b: refusal if b.get("reasoning_effort") == "minimal" else "Done"
    llm = OpenAILlm(reasoning_effort="low")
    await ask(provider, llm=llm, config={"thinking_config": {"thinking_level": "minimal"}})
    await ask(provider, llm=llm, settings={"reasoning_effort": "high"})
    assert [each.get("reasoning_effort") for each in provider.requests] == ["minimal", None, "low"]


async def test_extra_headers_and_fields(provider):
    provider.queue("Done")
    headers = {"authorization": "Basic c2VjcmV0LXZhbHVl", "X-Title": "Shop"}
    llm = LiteLlm("m", extra_headers=headers, extra_body={"provider": {"sort": "price"}})
    options = {"headers": {"X-Trace": "1"}, "extra_body": {"provider": {"zdr": True}}}
    await ask(provider, llm=llm, config={"http_options": options})
    [sent] = provider.received
    assert sent.headers["authorization"] == headers["authorization"]
    assert (sent.headers["x-title"], sent.headers["x-trace"]) == ("Shop", "1")
    assert sent.body["provider"] == {"sort": "price", "zdr": True}
    assert "c2Vj" not in repr(llm) + redact(headers["authorization"])
    with pytest.raises(ValueError, match="X-Title"):
        OpenAILlm(extra_headers={"X-Title": "商店"})


@pytest.mark.parametrize(("base_url", "sent"), [(None, True), ("http://localhost:9/v1", False)])
async def test_extras_go_only_to_their_own_address(provider, base_url, sent):
    provider.queue("Done")
    llm = OpenAILlm(base_url=base_url, extra_headers={"x-key": "k"}, extra_body={"a": 1})
    await ask(provider, llm=llm, settings={"override": "other"})
    [request] = provider.received
    assert ("x-key" in request.headers, "a" in request.body) == (sent, sent)
