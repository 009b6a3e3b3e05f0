"""Gemini's `generateContent`."""

import json

import pytest

from tests.dialects.replies import PNG, PNG_BASE64, calls, pictures, ran, streamed, whole
from webui.base import errors
from webui.dialects import GEMINI, dialect_at, read_reply

BASE = "https://a.example/v1beta"
TEXT = {"text": "Ok"}


def chunk(*parts, reason="STOP", **fields):
    content = {"role": "model", "parts": list(parts)}
    return {"candidates": [{"content": content, "finishReason": reason, **fields}]}


def test_the_address_holds_the_model_and_the_streaming():
    url = f"{BASE}/models/gemini-x:streamGenerateContent?alt=sse"
    assert dialect_at(url) is GEMINI and dialect_at(f"{BASE}/models/x:countTokens") is None
    request = GEMINI.read_request({"contents": []}, url)
    assert (request.model, request.stream, GEMINI.base_url(url)) == ("gemini-x", True, BASE)
    assert GEMINI.url_with_model(url, "gemini-y") == GEMINI.url(BASE, "gemini-y", stream=True)


def test_a_request_in_snake_case_with_a_failed_result_and_a_picture():
    picture = {"inline_data": {"mime_type": "image/png", "data": PNG_BASE64}}
    failure = {"function_response": {"name": "look", "response": {"error": "No camera"}}}
    body = {
        "system_instruction": {"parts": {"text": "Be brief."}},
        "contents": [
            {"parts": [picture]},
            {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"text": "Let me see."}]},
            {"role": "model", "parts": [{"function_call": {"name": "look"}}]},
            {"role": "user", "parts": [failure]},
        ],
        "tools": [{"function_declarations": [{"name": "look"}]}, {"google_search": {}}],
        "tool_config": {"function_calling_config": {"mode": "ANY"}},
    }
    request = GEMINI.read_request(body)
    assert (request.instruction, request.tool_names) == ("Be brief.", ("look",))
    assert request.forces_call
    question, reply, result = request.messages
    assert question.media[0].part().inline_data.data == PNG
    assert (reply.text, reply.calls[0].name) == ("Let me see.", "look")
    assert (result.name, result.text, result.is_error) == ("look", "No camera", True)


def test_a_stream_as_one_list_with_numbered_enums():
    usage = {"promptTokenCount": 5, "candidatesTokenCount": 2, "thoughtsTokenCount": 9}
    chunks = [chunk({"text": "Hm", "thought": True}, reason=None), chunk(TEXT, reason=1)]
    chunks[-1]["usageMetadata"] = usage
    reply = read_reply(GEMINI, 200, {}, json.dumps(chunks, indent=2).encode())
    assert (reply.state, reply.text, reply.reasoning) == ("answered", "Ok", "Hm")
    assert reply.usage.candidates_token_count == 11 and reply.response.turnscope.cut is None


def test_arguments_that_are_streamed_a_value_at_a_time():
    def piece(path, **value):
        call = {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}
        return chunk({"functionCall": call}, reason=None)

    reply = streamed(
        GEMINI,
        chunk({"functionCall": {"name": "plan", "willContinue": True}}, reason=None),
        piece("$.stops[0].city", stringValue="Par"),
        piece("$.stops[0].city", stringValue="is"),
        piece("$.days", numberValue=2),
        chunk({"functionCall": {}}),
    )
    assert calls(reply) == [("plan", {"stops": [{"city": "Paris"}], "days": 2})]


def test_code_a_fetch_and_a_search_that_google_runs():
    code = {"executableCode": {"code": "1/0"}}
    result = {"codeExecutionResult": {"outcome": "OUTCOME_FAILED", "output": "ZeroDivisionError"}}
    page = {"retrievedUrl": "https://a.example", "urlRetrievalStatus": "URL_RETRIEVAL_STATUS_ERROR"}
    grounding = {"webSearchQueries": ["tides"], "groundingChunks": [{"web": {"title": "Tides"}}]}
    metadata = {"urlContextMetadata": {"urlMetadata": [page]}, "groundingMetadata": grounding}
    assert ran(whole(GEMINI, chunk(code, result, TEXT, **metadata))) == [
        ("code_execution", "ZeroDivisionError", True),
        ("url_context", "URL_RETRIEVAL_STATUS_ERROR", True),
        ("google_search", "Tides", False),
    ]


def test_a_search_that_is_reported_twice_is_one_call():
    call = {"toolCall": {"id": "s", "toolType": "GOOGLE_SEARCH_WEB"}}
    result = {"toolResponse": {"id": "s", "response": {"search_suggestions": "<style>"}}}
    grounding = {"webSearchQueries": ["tides"], "groundingChunks": [{"web": {"title": "Tides"}}]}
    reply = whole(GEMINI, chunk(call, result, TEXT, groundingMetadata=grounding))
    assert ran(reply) == [("google_search_web", "Tides", False)]


def test_a_picture_is_read_and_an_unknown_part_is_named():
    picture = {"inlineData": {"mimeType": "image/png", "data": PNG_BASE64}}
    reply = whole(GEMINI, chunk(picture, {"hologram": {}}, {"thoughtSignature": "x"}))
    assert (pictures(reply), reply.unread) == ([PNG], ["hologram"])


@pytest.mark.parametrize(
    "body", [{"promptFeedback": {"blockReason": "OTHER"}}, chunk(TEXT, reason="IMAGE_SAFETY")]
)
def test_a_blocked_prompt_or_reply_is_a_failure(body):
    assert isinstance(whole(GEMINI, body).failure, errors.NoAnswerError)


def test_a_calls_signature_goes_back_with_it():
    reply = whole(GEMINI, chunk({"functionCall": {"name": "look"}, "thoughtSignature": "sealed"}))
    following = GEMINI.followed_by({"contents": []}, reply.response)
    assert following["contents"][0]["parts"][0]["thoughtSignature"] == "sealed"
