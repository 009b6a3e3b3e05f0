"""The Responses API, read from its bytes."""

import json
import subprocess
import sys

import httpx2
import pytest

from tests.support.model_calls import sse
from tests.support.provider import Reply, call
from webui.base import errors
from webui.dialects import CHAT, RESPONSES, chat_form, dialect_at
from webui.dialects.failures import CallFailure
from webui.dialects.stream import StreamReader
from webui.insights.requests import as_curl, read_messages, read_settings, read_tools


def read(body, draft=None):
    draft = draft or RESPONSES.new_draft()
    reader = StreamReader(draft)
    list(reader.feed(body if isinstance(body, bytes) else body.encode()))
    list(reader.close())
    return draft.response(set())


def event(kind, **fields):
    return {"type": f"response.{kind}", **fields}


def message(text):
    return {"type": "message", "content": [{"type": "output_text", "text": text}]}


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("dialect", [CHAT, RESPONSES], ids=lambda each: each.name)
def test_a_reply_reads_the_same_however_it_is_sent(provider, dialect, stream):
    calls = [call("stock", item="fig"), call("stock", item="梨")]
    provider.queue(Reply("Let me see.", "Hm.", calls, prompt_tokens=90, cached_tokens=64))
    sent = httpx2.post(provider.url + dialect.route, json={"stream": stream}, trust_env=False)
    response = read(sent.content, dialect.new_draft())
    content, usage = response.content, response.usage_metadata
    assert (content.reasoning, content.text) == ("Hm.", "Let me see.")
    assert [part.function_call.args["item"] for part in content.parts[2:]] == ["fig", "梨"]
    assert (usage.prompt_token_count, usage.cached_content_token_count) == (90, 64)
    assert response.finish_reason == "STOP"


DELTA = event("output_text.delta", delta="One")
DONE = event("output_item.done", item=message("One"))
LAST = event("completed", response={"output": [message("One"), message("Two")]})


@pytest.mark.parametrize("before", [[], [DELTA], [DONE], [DELTA, DONE], [DELTA | {"delta": "O"}]])
def test_a_server_may_skip_events(before):
    assert read(sse(*before, LAST).body).content.text == "One\n\nTwo"


@pytest.mark.parametrize("done", [[], [0, 1, 2], [2]])
def test_whole_items_may_all_come_last(done):
    thought = {"type": "reasoning", "content": [{"text": "Hm."}]}
    output = [thought, message("One"), {"type": "function_call", "name": "stock"}]
    deltas = [event("reasoning_text.delta", delta="Hm."), DELTA]
    items = [event("output_item.done", item=output[index]) for index in done]
    parts = read(
        sse(*deltas, *items, event("completed", response={"output": output})).body
    ).content.parts
    assert [part.text or part.function_call.name for part in parts] == ["Hm.", "One", "stock"]


@pytest.mark.parametrize(("reason", "cut"), [("max_output_tokens", "length"), ("new", "provider")])
def test_an_incomplete_reply_is_marked(reason, cut):
    last = event("incomplete", response={"incomplete_details": {"reason": reason}})
    assert read(sse(DELTA, last).body).turnscope.cut == cut


def failed(code):
    problem = {"code": code, "message": "It broke."}
    return event("failed", response={"error": problem, "usage": {"output_tokens": 8000}})


@pytest.mark.parametrize(
    ("last", "error_type", "cause"),
    [
        (DONE, errors.ProviderUnavailableError, "broken_stream"),
        (failed("server_error"), errors.ProviderUnavailableError, "server_error"),
        (failed("rate_limit_exceeded"), errors.RateLimitError, "rate_limit"),
        (failed("context_length_exceeded"), errors.ContextFullError, None),
        (failed("invalid_prompt"), errors.BadRequestError, None),
        ({"type": "error", "code": "insufficient_quota"}, errors.QuotaError, None),
    ],
)
def test_failures(last, error_type, cause):
    draft = RESPONSES.new_draft()
    with pytest.raises(CallFailure) as caught:
        read(sse(DELTA, last).body, draft)
    assert (caught.value.error_type, caught.value.cause) == (error_type, cause)
    if last["type"] == "response.failed":
        assert draft.usage.candidates_token_count == 8000


def test_a_refusal_is_no_answer():
    item = {"type": "message", "content": [{"type": "refusal", "refusal": "I cannot."}]}
    with pytest.raises(errors.NoAnswerError, match="I cannot"):
        read(json.dumps({"status": "completed", "output": [item]}))


def test_an_unknown_item_is_not_dropped_in_silence():
    draft = RESPONSES.new_draft()
    read(json.dumps({"output": [{"type": "hologram"}, message("Hi")]}), draft)
    assert "hologram" in draft.notices[0].message


REQUEST = {
    "model": "m",
    "instructions": "Be brief.",
    "tools": [{"type": "function", "name": "stock", "parameters": {}, "strict": False}],
    "input": [
        {"role": "user", "content": [{"type": "input_text", "text": "Figs?"}]},
        {"type": "reasoning", "encrypted_content": "sealed", "summary": []},
        message("Let me see.") | {"role": "assistant"},
        {"type": "function_call", "call_id": "a", "name": "stock", "arguments": "{}"},
        {"type": "function_call", "call_id": "b", "name": "stock", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "a", "output": "7"},
    ],
}


def test_the_views_read_a_request():
    assert [(each.role, each.text) for each in read_messages(REQUEST)] == [
        ("system", "Be brief."),
        ("user", "Figs?"),
        ("assistant", "Let me see.\nstock({})\nstock({})"),
        ("tool", "7"),
    ]
    assert read_tools(REQUEST) == [{"name": "stock", "parameters": {}}]
    assert read_settings(REQUEST) == {"model": "m"}
    assert "--url https://host/v1/responses " in as_curl(REQUEST, "https://host/v1")
    assert chat_form({"input": "Hi"}) == {"messages": [{"role": "user", "content": "Hi"}]}


def test_a_path_names_its_dialect():
    assert dialect_at("/openai/v1/responses?api-version=1") is RESPONSES
    assert dialect_at("/v1/chat/completions") is CHAT
    assert dialect_at("/v1/responses/resp_1/cancel") is None


def test_reading_needs_no_client():
    code = "import sys, webui.dialects.stream; assert not {'openai', 'httpx2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
