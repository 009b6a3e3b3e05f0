"""Anthropic's Messages API: its own tools, its blocks, and its ways to end a reply."""

import pytest

from tests.dialects.replies import PNG, PNG_BASE64, calls, ran, streamed, whole
from webui.dialects import MESSAGES

SEARCH = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "tides"}}
TEXT = {"type": "text", "text": "At noon."}


def message(*blocks, reason="end_turn", **fields):
    return {"type": "message", "content": list(blocks), "stop_reason": reason, **fields}


def result(kind, content, **fields):
    return {"type": f"{kind}_tool_result", "tool_use_id": "s1", "content": content, **fields}


def test_a_streamed_search_with_its_sources_and_citations():
    page = {"type": "web_search_result", "title": "Tides", "encrypted_content": "x"}
    citation = {"type": "web_search_result_location", "cited_text": "High tide is at 12:04."}

    def start(index, block):
        return {"type": "content_block_start", "index": index, "content_block": block}

    def delta(index, kind, **fields):
        return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **fields}}

    reply = streamed(
        MESSAGES,
        {"type": "message_start", "message": message(reason=None)},
        start(0, {"type": "text", "text": "I will look."}),
        start(1, SEARCH | {"input": {}}),
        delta(1, "input_json_delta", partial_json='{"query":'),
        delta(1, "input_json_delta", partial_json='"tides"}'),
        {"type": "content_block_stop", "index": 1},
        start(2, result("web_search", [page])),
        start(3, {"type": "text", "text": ""}),
        delta(3, "citations_delta", citation=citation),
        delta(3, "text_delta", text="At noon."),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    )
    assert (reply.text, reply.unread, calls(reply)) == ("I will look.\n\nAt noon.", [], [])
    assert ran(reply) == [("web_search", "Tides\nHigh tide is at 12:04.", False)]
    assert reply.provider_calls[0].args == {"query": "tides"} and reply.provider_calls[0].is_partial


@pytest.mark.parametrize(
    ("block", "words"),
    [
        (
            result("web_search", {"type": "web_search_tool_result_error", "error_code": "busy"}),
            "busy",
        ),
        (result("bash_code_execution", {"stderr": "No such file", "return_code": 1}), "No such"),
        (result("mcp", [{"type": "text", "text": "Denied"}], is_error=True), "Denied"),
    ],
)
def test_a_provider_call_that_fails(block, words):
    (call,) = whole(MESSAGES, message(SEARCH, block, TEXT)).provider_calls
    assert call.is_error and words in call.result


def test_a_search_that_finds_nothing_is_not_a_hidden_result():
    (call,) = whole(MESSAGES, message(SEARCH, result("web_search", []), TEXT)).provider_calls
    assert (call.result, call.is_partial) == ("[]", False)


def test_a_fetched_page_is_the_result():
    document = {"type": "document", "source": {"type": "text", "data": "High tide: 12:04"}}
    page = {"type": "web_fetch_result", "url": "https://a.example", "content": document}
    (call,) = whole(MESSAGES, message(SEARCH, result("web_fetch", page), TEXT)).provider_calls
    assert (call.result, call.is_partial) == ("https://a.example\nHigh tide: 12:04", False)


def test_tools_with_no_answer_after_them_are_a_failure():
    reply = whole(MESSAGES, message(SEARCH, result("web_search", [])))
    assert reply.state == "failed" and len(reply.provider_calls) == 1


def test_a_paused_turn_gets_its_result_in_the_next_reply():
    paused = whole(MESSAGES, message(SEARCH, reason="pause_turn"))
    assert (paused.state, ran(paused)) == ("paused", [("web_search", None, False)])
    assert paused.response.turnscope.cut is None and not paused.notices
    history = {"messages": [{"role": "assistant", "content": [SEARCH]}]}
    assert MESSAGES.read_request(history).messages[0].repeats(paused.message)
    rest = whole(MESSAGES, message(result("mcp", "12:04"), TEXT))
    assert (rest.provider_calls[0].id, ran(rest)) == ("s1", [("", "12:04", False)])


def test_a_whole_reply_inside_message_start():
    call = {"type": "tool_use", "id": "t", "name": "roll", "input": {"sides": 6}}
    start = {"type": "message_start", "message": message(call, reason="tool_use")}
    assert calls(streamed(MESSAGES, start, {"type": "message_stop"})) == [("roll", {"sides": 6})]


def test_a_compaction_is_counted_and_is_no_part_of_the_answer():
    last = {"input_tokens": 200, "output_tokens": 8, "cache_creation_input_tokens": 30}
    summary = {"type": "compaction", "input_tokens": 5000, "output_tokens": 90}
    usage = last | {"iterations": [summary, last | {"type": "message"}]}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 10}
    reply = whole(MESSAGES, message({"type": "compaction", "content": "So far"}, TEXT, usage=usage))
    assert (reply.usage.prompt_token_count, reply.usage.candidates_token_count) == (5230, 98)
    assert (reply.text, reply.reasoning, reply.unread) == ("At noon.", "So far", [])
    writes = reply.response.turnscope.cache_writes
    assert (writes.tokens, writes.for_an_hour) == (30, 10)


def test_a_fallback_names_the_model_that_answered():
    fallback = {"type": "fallback", "to": {"model": "second"}}
    reply = whole(MESSAGES, message(fallback, TEXT, model="first"))
    assert (reply.model, reply.unread) == ("second", [])


def test_search_results_documents_and_pictures_in_a_tools_result():
    found = {"type": "search_result", "title": "Tides", "source": "a.example", "content": [TEXT]}
    document = {"type": "document", "source": {"type": "text", "data": "Low at six."}}
    source = {"type": "base64", "media_type": "image/png", "data": PNG_BASE64}
    content = [found, document, {"type": "image", "source": source}]
    block = {"type": "tool_result", "tool_use_id": "t", "content": content}
    (read,) = MESSAGES.read_request({"messages": [{"role": "user", "content": [block]}]}).messages
    assert read.text == "Tides\na.example\nAt noon.\nLow at six.\n(image_url)"
    assert [each.part().inline_data.data for each in read.media] == [PNG]
