"""What particular providers do, in their own words."""

import asyncio
import json
import re

import pytest

from tests.support.model_calls import ask, delta, sse
from tests.support.provider import Raw, Reply, call, error, json_response
from webui import InMemoryRunner, LlmAgent
from webui.dialects import CHAT, stream
from webui.dialects.failures import CallFailure, read_failure
from webui.runtime import errors
from webui.runtime.models import LiteLlm, ModelSettings, provider_call
from webui.runtime.models.listening import read_stream
from webui.runtime.models.listing import list_models
from webui.runtime.types import Content, FunctionCall, FunctionResponse, Part


def tools(*names, schema=None):
    declared = [{"name": name, "parameters_json_schema": schema} for name in names]
    return {"tools": [{"function_declarations": declared}]}


def called(name="stock", call_id="call_from_another_model"):
    return (
        Content(role="model", parts=[Part(function_call=FunctionCall(id=call_id, name=name))]),
        Content(parts=[Part(function_response=FunctionResponse(id=call_id, name=name))]),
    )


def codes(outcome):
    return [getattr(note, "code", note.kind) for note in outcome.notes]


STOCK = tools(
    "stock", schema={"properties": {"item": {"type": "string"}, "n": {"type": "integer"}}}
)
AS_JSON = '{"name": "stock", "arguments": {"item": "7", "n": 2}}'


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{AS_JSON}</tool_call>",
        f"Let me see.\n<tool_call>\n{AS_JSON}",
        f"[TOOL_CALLS][{AS_JSON}]",
        '[TOOL_CALLS]stock[ARGS]{"item": "7", "n": 2}',
        f"```json\n{AS_JSON}\n```",
        '<|python_tag|>{"name": "stock", "parameters": {"item": "7", "n": 2}}',
        "<tool_call>\n<function=stock>\n<parameter=item>\n7\n</parameter>\n"
        "<parameter=n>\n2\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>stock\n<arg_key>item</arg_key><arg_value>7</arg_value>\n"
        "<arg_key>n</arg_key><arg_value>2</arg_value></tool_call>",
    ],
)
async def test_a_call_written_as_text_is_a_call(provider, text):
    provider.queue(text)
    outcome = await ask(provider, config=STOCK)
    assert [(each.name, each.args) for each in outcome.calls] == [("stock", {"item": "7", "n": 2})]
    assert outcome.text in ("", "Let me see.") and codes(outcome) == ["tool_call_in_text"]


@pytest.mark.parametrize(
    ("text", "config"),
    [
        (f"<tool_call>{AS_JSON}</tool_call>", {}),
        (f"Write this:\n```\n<tool_call>{AS_JSON}</tool_call>\n```", STOCK),
        (f"The page says <tool_call>{AS_JSON}</tool_call>, which I ignored.", STOCK),
        ("Qwen opens a call with <tool_call>", STOCK),
        ('{"name": "Ann", "arguments": ["a"]}', STOCK),
    ],
)
async def test_text_about_a_call_stays_text(provider, text, config):
    provider.queue(text)
    outcome = await ask(provider, config=config)
    assert (outcome.text, outcome.calls, outcome.notes) == (text, [], [])


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>{name: stock}</tool_call>",
        '<tool_call>{"name": "stock", "arguments": {"item": "fi',
        '<｜DSML｜function_calls><｜DSML｜invoke name="stock">',
    ],
)
async def test_markup_that_cannot_be_read_is_no_answer(provider, text):
    provider.queue(text)
    outcome = await ask(provider, config=STOCK)
    assert type(outcome.error) is errors.NoAnswerError and "parser" in outcome.error.remedy


@pytest.mark.parametrize("reason", ["model_context_window_exceeded", "pause_turn", "other"])
async def test_no_unknown_ending_is_a_success(provider, reason):
    provider.queue(Reply("The price is", finish=reason))
    outcome = await ask(provider)
    assert (outcome.response.turnscope.cut, codes(outcome)) == ("provider", ["reply_cut"])


async def test_a_window_that_leaves_no_room_is_full(provider):
    provider.queue(Reply(finish="model_context_window_exceeded"))
    assert type((await ask(provider)).error) is errors.ContextFullError


async def test_mistrals_blocks(provider):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    blocks = [thinking, {"type": "reference", "reference_ids": [1]}, {"type": "text", "text": "Hi"}]
    provider.queue(sse(delta(content=blocks), delta("stop")))
    outcome = await ask(provider)
    assert (outcome.response.content.reasoning, outcome.text) == ("Hm.", "Hi")
    assert codes(outcome) == ["content_not_read"] and "reference" in outcome.notes[0].message


def attached(kind, data=b"x"):
    return Content(
        role="user", parts=[Part(text="See"), Part.from_bytes(data=data, mime_type=kind)]
    )


PICTURE, PDF = attached("image/png"), attached("application/pdf")
SAID = Content.from_text("Seen.", role="model")


def block_types(body):
    lists = (m["content"] for m in body["messages"] if isinstance(m["content"], list))
    return {block["type"] for blocks in lists for block in blocks}


@pytest.mark.parametrize(
    ("kind", "status", "words"),
    [
        ("image_url", 400, "messages[0]: unknown variant `image_url`, expected `text`"),
        ("image_url", 400, "Invalid content type. image_url is only supported by certain models."),
        ("image_url", 404, "No endpoints found that support image input"),
        ("image_url", 500, "image input is not supported - hint: provide the mmproj"),
        ("image_url", 400, "messages[0].content must be a string"),
        ("image_url", 400, "messages.content.type 参数非法，取值范围 ['text']"),
        ("file", 400, "messages[0]: unknown variant `file`, expected `text`"),
        ("file", 400, "Invalid value: file. Supported values are: 'text','image_url'"),
        ("file", 400, "Invalid content part type: file"),
    ],
)
async def test_a_model_that_reads_only_text(provider, kind, status, words):
    provider.respond = lambda body: error(status, words) if kind in block_types(body) else "Done"
    message = PDF if kind == "file" else PICTURE
    first = await ask(provider, message)
    later = await ask(provider, message, SAID, "More")
    another = await ask(provider, message, SAID, message)
    assert [codes(each) for each in (first, later, another)] == [
        ["attachment_not_sent"],
        [],
        ["attachment_not_sent"],
    ]
    assert (another.text, len(provider.requests)) == ("Done", 4)
    assert "was left out" in provider.requests[-1]["messages"][0]["content"]


async def test_one_damaged_picture_costs_neither_the_session_nor_later_pictures(provider):
    damaged = attached("image/png", b"bad")
    refusal = error(400, "You uploaded an unsupported image.")
    provider.respond = lambda body: refusal if "YmFk" in json.dumps(body) else "Done"
    assert codes(await ask(provider, damaged)) == ["attachment_not_sent"]
    assert (await ask(provider, damaged, SAID, PICTURE)).text == "Done"
    assert "image_url" in block_types(provider.requests[-1])


async def test_a_guess_that_does_not_help_is_not_noted(provider):
    provider.respond = lambda body: error(400, "Something else.")
    outcome = await ask(provider, PICTURE)
    assert (type(outcome.error), outcome.notes) == (errors.BadRequestError, [])


async def test_gemini_gets_a_placeholder_for_a_missing_signature(provider):
    provider.queue(error(400, "Function call is missing a thought_signature in functionCall parts"))
    provider.queue("Done")
    signed, result = called(call_id="own")
    own = {"extra_content": {"google": {"thought_signature": "real"}}}
    signed.parts[0].part_metadata = {"turnscope": {"callFields": own}}
    assert (await ask(provider, "Hi", signed, result, *called(), config=STOCK)).text == "Done"
    calls = [c for m in provider.requests[1]["messages"] for c in m.get("tool_calls", ())]
    signatures = [each["extra_content"]["google"]["thought_signature"] for each in calls]
    assert signatures == ["real", "skip_thought_signature_validator"]


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "This model does not support assistant message prefill."),
        error(400, "Expected last role User or Tool (or Assistant with prefix True) for serving"),
        error(400, "The last message of deepseek-reasoner must be a user message"),
        error(500, "Cannot have 2 or more assistant messages at the end of the list."),
        error(400, "Words that no one has seen yet."),
        Reply(""),
    ],
)
async def test_a_request_that_ends_with_the_models_own_reply(provider, refusal):
    provider.respond = lambda body: "Done" if body["messages"][-1]["role"] == "user" else refusal
    outcome = await ask(provider, "Hi", SAID)
    assert (outcome.text, codes(outcome)) == ("Done", ["request_reshaped"])


async def test_mistrals_rules_of_order_and_ids(provider):
    provider.queue(error(400, "Unexpected role 'user' after role 'tool'"))
    provider.queue(
        error(400, "Tool call id was call_1 but must be a-z, A-Z, 0-9, of length 9"), "Ok"
    )
    assert (await ask(provider, "Hi", *called(), "More", config=STOCK)).text == "Ok"
    _, asked, result, filler, _ = provider.requests[2]["messages"]
    assert asked["tool_calls"][0]["id"] == result["tool_call_id"]
    assert (len(result["tool_call_id"]), filler["role"]) == (9, "assistant")


NAMES = ["files.read", "files_read", "files/read", "查天气", "查汇率", "3d", "x" * 70, "x" * 71]


async def test_tool_names_are_made_portable_and_mapped_back(provider):
    provider.respond = lambda body: [call(each["function"]["name"]) for each in body["tools"]]
    outcome = await ask(provider, "Hi", *called("查天气"), config=tools(*NAMES))
    assert [each.name for each in outcome.calls] == NAMES
    [body] = provider.requests
    sent = [each["function"]["name"] for each in body["tools"]]
    assert all(re.fullmatch("[a-zA-Z][a-zA-Z0-9_-]{0,63}", name) for name in sent)
    assert body["messages"][1]["tool_calls"][0]["function"]["name"] == sent[3]
    assert "查天气" in body["tools"][3]["function"]["description"]


@pytest.mark.parametrize(
    ("given", "properties"),
    [
        ({"type": "object"}, {}),
        ({"properties": {"a": {"type": "array"}}}, {"a": {"type": "array", "items": {}}}),
    ],
)
async def test_a_schema_is_completed(provider, given, properties):
    provider.queue("Done")
    await ask(provider, config=tools("f", schema=given))
    sent = provider.requests[0]["tools"][0]["function"]["parameters"]
    assert sent == {"type": "object", "properties": properties}


async def test_a_refused_schema_is_simplified(provider):
    provider.queue(error(400, "tools.function.parameters is not a valid moonshot schema"), "Done")
    node = {"properties": {"next": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/Node"}]}}}
    by_id = {"properties": {"id": {"type": ["integer", "null"]}}, "required": ["id"]}
    by_tree = {"properties": {"tree": {"$ref": "#/$defs/Node"}, "mode": {"const": "all"}}}
    await ask(
        provider, config=tools("f", schema={"$defs": {"Node": node}, "oneOf": [by_id, by_tree]})
    )
    sent = provider.requests[1]["tools"][0]["function"]["parameters"]
    assert not re.search(r"\$|Of\b|null", json.dumps(sent)) and sent["required"] == []
    assert sent["properties"]["id"] == {"type": "integer"}
    assert sent["properties"]["mode"] == {"type": "string", "enum": ["all"]}
    assert sent["properties"]["tree"]["properties"]["next"]["type"] == "object"


@pytest.mark.parametrize(
    "garbled",
    [
        error(400, "Failed to call a function.", code="tool_use_failed"),
        sse(
            {
                "error": {
                    "message": "Bad",
                    "type": "invalid_request_error",
                    "code": "tool_use_failed",
                }
            }
        ),
        Reply(finish="function_call_filter: MALFORMED_FUNCTION_CALL"),
    ],
)
async def test_a_garbled_call_is_retried_a_few_times(provider, monkeypatch, garbled):
    monkeypatch.setattr(provider_call, "_FIRST_WAIT", 0)
    provider.queue(garbled, "Done")
    assert codes(await ask(provider, config=STOCK)) == ["retry"]
    provider.respond = lambda body: garbled
    outcome = await ask(provider, config=STOCK)
    assert len(outcome.notes) == 3 and "garbles" in outcome.error.remedy


NULL_CHOICES = {"object": "", "choices": None, "usage": {"prompt_tokens": 0}}


@pytest.mark.parametrize(
    "nothing", [json_response(NULL_CHOICES), sse(NULL_CHOICES, "data: [DONE]")]
)
async def test_modelscope_answers_a_schema_with_nothing(provider, nothing):
    provider.queue(nothing, "{}")
    outcome = await ask(provider, config={"response_schema": {"title": "Order"}})
    assert (outcome.text, codes(outcome)) == ("{}", ["request_reshaped"])
    assert "Order" in provider.requests[1]["messages"][0]["content"]


@pytest.mark.parametrize(
    "problem",
    [
        {"code": "1261", "message": "Prompt 超长"},
        {"code": "1261", "message": "Other words"},
        {"message": "Prompt exceeds max length"},
        {"message": "This model's maximum prompt length is 131072 but the request contains more"},
        {"message": "Input is too long for requested model."},
        {"message": "Input length 9 exceeds the maximum allowed input length of 8 tokens."},
        {"message": "prompt token count of 9 exceeds the limit of 8"},
    ],
)
def test_overflow_in_each_providers_words(problem):
    assert read_failure(json.dumps({"error": problem}), 400).error_type is errors.ContextFullError


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "The supported API model names are a, b, but you passed old."),
        error(404, "This model models/old is no longer available to new users."),
        error(400, "The model `old` has been decommissioned."),
    ],
)
async def test_a_retired_name_gets_the_models_on_offer(provider, refusal):
    provider.queue(refusal)
    problem = (await ask(provider, settings={"model": "old"})).error
    assert type(problem) is errors.ModelNotFoundError
    assert "on offer there: test-model." in str(problem)


async def test_anthropic_lists_its_models_only_with_its_own_headers(provider):
    def listing(request):
        if "anthropic-version" not in request.headers:
            return error(400, "anthropic-version: header is required")
        return json_response({"data": [{"id": request.headers["x-api-key"]}]})

    provider.other = listing
    assert await list_models(provider.settings.endpoint_for()) == [provider.key]


@pytest.mark.parametrize("given", ["http://gpu:9", "http://gpu:9/api", "http://gpu:9/v1"])
def test_ollamas_origin_gets_its_path(given):
    name, variables = "ollama_chat/m", ModelSettings.from_env({"OLLAMA_API_BASE": given})
    assert (
        LiteLlm(name, api_base=given).endpoint(ModelSettings(), name).base_url == "http://gpu:9/v1"
    )
    assert LiteLlm(name).endpoint(variables, name).base_url == "http://gpu:9/v1"


async def test_empty_chunks_are_silence():
    async def empty_chunks():
        while True:
            await asyncio.sleep(0.01)
            yield sse(delta(content="", tool_calls=[{"index": 0}])).body.encode()

    with pytest.raises(CallFailure, match="nothing came"):
        async for _ in read_stream(empty_chunks(), CHAT.new_draft(), timeout=0.05):
            pass


@pytest.mark.parametrize("piece", ["x", "x\n", sse(delta(content="x" * 99)).body])
async def test_an_endless_reply_is_refused_once(provider, monkeypatch, piece):
    monkeypatch.setattr(stream, "MAX_REPLY_BYTES", 1000)
    provider.queue(Raw(piece * 2000))
    outcome = await ask(provider)
    assert "longer than" in outcome.error.message and outcome.notes == []


async def test_tokens_spent_on_failed_attempts_are_logged(provider, monkeypatch):
    monkeypatch.setattr(provider_call, "_FIRST_WAIT", 0)
    provider.queue(Reply("Ha", finish="error", prompt_tokens=5))
    provider.queue(Reply(reasoning="Hm " * 8000, finish="length", prompt_tokens=6))
    runner = InMemoryRunner(agent=LlmAgent(name="a"))
    with pytest.raises(errors.NoAnswerError):
        await runner.run_debug("Hi", quiet=True, user_id="u", session_id="s")
    at = {"app_name": runner.app_name, "user_id": "u", "session_id": "s"}
    events = (await runner.session_service.get_session(**at)).events
    assert events[-1].usage_metadata.candidates_token_count == 8000
    assert [each.prompt_token_count for each in events[-1].turnscope.model_call.failed_usage] == [5]
