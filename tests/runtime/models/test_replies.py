"""What providers really stream, over HTTP."""

import json
from pathlib import Path

import pytest

from tests.support.model_calls import ask, delta, sse
from tests.support.provider import Raw, Reply, call, json_response
from webui.base import errors
from webui.runtime.types import Content, FinishReason, FunctionResponse, Part

RECORDINGS = Path(__file__).parent / "recordings"
STOP = delta("stop")


def recorded(name, status=200):
    return Raw((RECORDINGS / name).read_bytes(), status)


def tool(index=None, id=None, name=None, arguments=None, **extra):
    fields = {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}
    return delta(tool_calls=[{k: v for k, v in fields.items() if v is not None} | extra])


def result_of(function_call):
    response = FunctionResponse(id=function_call.id, response={"result": "done"})
    return Content(role="user", parts=[Part(function_response=response)])


@pytest.mark.parametrize(
    ("name", "start", "prompt", "cached"),
    [
        ("llamacpp_plain.sse", "1. Apples", 24, 9),
        ("llamacpp_turn2_cached.sse", "The largest fruit", 52, 37),
        ("ollama_plain.sse", "1. Apples", 24, None),
        ("ollama_turn2_cached.sse", "The largest fruit", 52, None),
    ],
)
async def test_recorded_text(provider, name, start, prompt, cached):
    provider.queue(recorded(name))
    outcome = await ask(provider)
    usage = outcome.response.usage_metadata
    assert outcome.text.startswith(start)
    assert "".join(part.text for part in outcome.partials) == outcome.text
    assert (usage.prompt_token_count, usage.cached_content_token_count) == (prompt, cached)
    assert outcome.notes == []


@pytest.mark.parametrize(
    ("name", "city"),
    [("llamacpp_tool_call.sse", "Berlin"), ("ollama_tool_call.sse", {"type": "string"})],
)
async def test_recorded_tool_call(provider, name, city):
    provider.queue(recorded(name))
    [found] = (await ask(provider)).calls
    assert (found.name, found.args) == ("get_weather", {"city": city})


async def test_recorded_refusals(provider):
    provider.queue(
        recorded("llamacpp_overflow.body", 400), recorded("ollama_tools_unsupported.body", 400)
    )
    overflow, no_tools = (await ask(provider)).error, (await ask(provider)).error
    assert type(overflow) is errors.ContextFullError and "3021 tokens" in overflow.message
    assert type(no_tools) is errors.BadRequestError and "ReActAgent" in no_tools.remedy


async def test_the_call_is_recorded(provider):
    provider.queue("Hello")
    record = (await ask(provider)).record
    assert (record.model, record.base_url, record.attempts) == ("test-model", provider.url, 1)
    assert record.request == provider.requests[0]
    assert record.time_to_first_token > 0
    assert (record.scripted, record.cache.action) == (None, "off")


async def test_ollama_dropping_most_of_a_prompt_is_noticed(provider):
    provider.queue(recorded("ollama_plain.sse"))
    [note] = (await ask(provider, "many words " * 2000)).notes
    assert note.code == "prompt_truncated" and "24 tokens" in note.message


A, B = '{"x": 1}', '{"x": 2}'
TWO_CALLS = {
    "interleaved": [
        *(tool(0, "a", "f"), tool(1, "b", "f")),
        *(tool(0, arguments=A[:3]), tool(1, arguments=B), tool(0, arguments=A[3:])),
    ],
    "gemini: no index, no id": [tool(None, "", "f", A), tool(None, "", "f", B)],
    "ollama: one index": [tool(0, "a", "f", A), tool(0, "b", "f", B)],
    "dashscope: blank ids": [tool(0, "a", "f"), tool(0, "", "", A), tool(1, "b", "f", B)],
    "name repeated": [tool(0, "a", "f", A[:3]), tool(0, "a", "f", A[3:]), tool(1, "b", "f", B)],
    "one id twice": [tool(0, "a", "f", A), tool(1, "a", "f", B)],
    "objects": [tool(0, "a", "f", {"x": 1}), tool(1, "b", "f", {"x": 2})],
}


@pytest.mark.parametrize("chunks", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_parallel_calls(provider, chunks):
    provider.queue(sse({"choices": []}, *chunks, STOP))
    calls = (await ask(provider)).calls
    assert [(each.name, each.args) for each in calls] == [("f", {"x": 1}), ("f", {"x": 2})]
    assert len({each.id for each in calls} - {""}) == 2


async def test_a_name_in_pieces_and_no_arguments(provider):
    provider.queue(sse(tool(0, "a", "get_"), tool(0, name="time"), STOP))
    [found] = (await ask(provider)).calls
    assert (found.name, found.args) == ("get_time", {})


async def test_an_id_from_an_earlier_turn_is_replaced(provider):
    provider.respond = lambda body: sse(tool(0, "call_0", "f", A), STOP)
    first = await ask(provider)
    second = await ask(provider, "Hi", first.response.content, result_of(first.calls[0]))
    assert first.calls[0].id == "call_0" != second.calls[0].id


@pytest.mark.parametrize("arguments", ['{"x": ', "[1]", "city=Oslo", "[" * 5000])
async def test_arguments_that_are_no_object_are_kept_raw(provider, arguments):
    provider.queue(sse(tool(0, "a", "f", arguments), STOP))
    [part] = (await ask(provider)).response.content.parts
    assert part.function_call.args == {}
    assert part.part_metadata == {"turnscope": {"unparsedArguments": arguments}}


COUNTS = {"prompt_tokens": 10, "completion_tokens": 2}
USAGE = {
    "kimi": [{"choices": [{"finish_reason": "stop", "usage": COUNTS | {"cached_tokens": 7}}]}],
    "deepseek": [STOP | {"usage": COUNTS | {"prompt_cache_hit_tokens": 7}}],
    "groq": [STOP | {"x_groq": {"usage": COUNTS | {"cached_tokens": 7}}}],
    "llama.cpp": [STOP, {"choices": [], "usage": COUNTS, "timings": {"cache_n": 7}}],
    "gemini repeats": [
        delta() | {"usage": {"prompt_tokens": 1}},
        STOP | {"usage": COUNTS | {"prompt_tokens_details": {"cached_tokens": 7}}},
    ],
}


@pytest.mark.parametrize("chunks", USAGE.values(), ids=USAGE)
async def test_usage(provider, chunks):
    provider.queue(sse(delta(content="Hi"), *chunks))
    usage = (await ask(provider)).response.usage_metadata
    assert (usage.prompt_token_count, usage.cached_content_token_count) == (10, 7)


async def test_not_reported_is_not_zero(provider):
    provider.queue(Reply("a", usage=False), Reply("b", cached_tokens=0))
    assert (await ask(provider)).response.usage_metadata is None
    assert (await ask(provider)).response.usage_metadata.cached_content_token_count == 0


REASONING = {
    "reasoning_content": [delta(reasoning_content="Hm."), delta(content="Yes <think>")],
    "reasoning": [delta(reasoning="Hm."), delta(content="Yes <think>")],
    "tags": [delta(content=c) for c in ("\n<th", "ink>Hm", ".</", "think>\n", "\nYes <think>")],
}


@pytest.mark.parametrize("chunks", REASONING.values(), ids=REASONING)
async def test_reasoning_is_kept_apart(provider, chunks):
    provider.queue(sse(*chunks, STOP))
    outcome = await ask(provider)
    for content in (outcome.response.content, Content(parts=outcome.partials)):
        assert (content.reasoning, content.text) == ("Hm.", "Yes <think>")


async def test_reasoning_whose_opening_tag_was_in_the_template(provider):
    provider.queue("Hm.\n</think>\n\nYes")
    content = (await ask(provider)).response.content
    assert (content.reasoning, content.text) == ("Hm.", "Yes")


SIGNATURE = {"google": {"thought_signature": "abc"}}
DETAIL = {"type": "reasoning.text", "index": 0}


@pytest.mark.parametrize(
    ("chunks", "on_message", "on_call"),
    [
        ([delta(reasoning_content="Hm.")], {"reasoning_content": "Hm."}, {}),
        ([delta(reasoning_content="")], {"reasoning_content": ""}, {}),
        ([delta(reasoning="Hm.")], {"reasoning": "Hm."}, {}),
        ([tool(extra_content=SIGNATURE)], {}, {"extra_content": SIGNATURE}),
        (
            [
                delta(reasoning="Hm.", reasoning_details=[DETAIL | {"text": "H"}]),
                delta(reasoning_details=[DETAIL | {"text": "m.", "signature": "s"}]),
            ],
            {"reasoning_details": [DETAIL | {"text": "Hm.", "signature": "s"}]},
            {},
        ),
    ],
)
async def test_what_a_provider_wants_back_survives_storage(provider, chunks, on_message, on_call):
    provider.queue(sse(tool(0, "a", "f", "{}"), *chunks, STOP), "Done")
    first = await ask(provider)
    stored = Content.model_validate(first.response.content.to_json())
    await ask(provider, "Hi", stored, result_of(first.calls[0]))
    sent = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}} | on_call
    expected = {"role": "assistant", "content": None, "tool_calls": [sent]} | on_message
    assert provider.requests[1]["messages"][1] == expected


async def test_reasoning_is_left_out_where_it_is_refused(provider):
    refusal = {
        "error": {"message": "messages.1.assistant.reasoning: Extra inputs are not permitted"}
    }
    reply = sse(delta(reasoning="Hm."), tool(0, "a", "f", "{}"), STOP)
    provider.queue(reply, Raw(json.dumps(refusal), status=400), "Done")
    first = await ask(provider)
    last = await ask(provider, "Hi", first.response.content, result_of(first.calls[0]))
    assert last.response.content.text == "Done"
    assert ["reasoning" in each["messages"][1] for each in provider.requests[1:]] == [True, False]


async def test_unicode_survives(provider):
    line = json.dumps(delta(content="甲\u2028乙\x85"), ensure_ascii=False)
    provider.queue(sse(f"data: {line}", delta(content="\ud83d"), delta(content="\ude00"), STOP))
    assert (await ask(provider)).text == "甲\u2028乙\x85😀"


async def test_a_server_that_does_not_stream(provider):
    message = {"content": "Hello", "tool_calls": [{"function": call("f", x=1)._asdict()}]}
    whole = {"choices": [{"message": message, "finish_reason": "stop"}], "usage": COUNTS}
    provider.queue(Raw(json.dumps(whole, indent=2), content_type="application/json"))
    outcome = await ask(provider)
    assert (outcome.text, outcome.calls[0].args) == ("Hello", {"x": 1})


async def test_a_cut_reply_is_marked(provider):
    provider.queue(Reply("The answer is", finish="length"))
    response = (await ask(provider)).response
    assert (response.turnscope.cut, response.finish_reason) == ("length", FinishReason.MAX_TOKENS)


HALF = delta(content="Half")
UNAVAILABLE = errors.ProviderUnavailableError
HIDDEN = {"completion_tokens": 64, "completion_tokens_details": {"reasoning_tokens": 64}}
NEVER_AN_ANSWER = {
    "no finish reason": (sse(HALF, "data: [DONE]"), UNAVAILABLE, "no finish reason"),
    "empty body": (Raw(""), UNAVAILABLE, "no finish reason"),
    "connection cut": (Reply("a b c", cut_after=1), UNAVAILABLE, "closed"),
    "bad chunk": (sse(HALF, "data: {oops", STOP), UNAVAILABLE, "{oops"),
    "error chunk": (sse(HALF, {"error": {"message": "GPU lost"}}, STOP), UNAVAILABLE, "GPU lost"),
    "error line": (sse('error: {"message": "GPU lost"}', "data: [DONE]"), UNAVAILABLE, "GPU lost"),
    "error event": (sse(HALF, "event: error\ndata: GPU lost"), UNAVAILABLE, "GPU lost"),
    "no error key": (sse(HALF, {"code": 500, "message": "GPU lost"}), UNAVAILABLE, "GPU lost"),
    "groq": (sse(HALF, STOP | {"x_groq": {"error": "over capacity"}}), UNAVAILABLE, "capacity"),
    "finish: error": (sse(HALF, delta("error")), UNAVAILABLE, "'error'"),
    "json error": (
        json_response({"error": {"message": "No credit", "code": 402}}),
        errors.QuotaError,
        "No credit",
    ),
    "web page": (Raw("<!DOCTYPE html>\n<title>Log in</title>"), errors.EndpointError, "Log in"),
    "plain text": (Raw("Ollama is running"), errors.EndpointError, "Ollama is running"),
    "blank": (Reply(" \n"), errors.NoAnswerError, "blank"),
    "filtered": (Reply("Half", finish="content_filter"), errors.NoAnswerError, "filtered"),
    "refusal": (sse(delta(refusal="I cannot."), STOP), errors.NoAnswerError, "I cannot."),
    "only reasoning": (Reply(reasoning="Hm."), errors.NoAnswerError, "reasoned, but"),
    "reasoning to the limit": (
        Reply("<think>Hm, so", finish="length"),
        errors.NoAnswerError,
        "Reasoning used up the token limit",
    ),
    "hidden reasoning to the limit": (
        sse(delta("length") | {"usage": HIDDEN}),
        errors.NoAnswerError,
        "Reasoning used up the token limit (64 tokens)",
    ),
}


@pytest.mark.parametrize(("reply", "kind", "words"), NEVER_AN_ANSWER.values(), ids=NEVER_AN_ANSWER)
async def test_never_an_answer(provider, reply, kind, words):
    provider.queue(reply)
    outcome = await ask(provider, settings={"max_retries": 0})
    assert outcome.response is None
    assert type(outcome.error) is kind
    assert words in outcome.error.message and outcome.error.remedy
