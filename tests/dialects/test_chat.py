"""What providers add to chat completions, in requests and in replies."""

import pytest

from tests.dialects.replies import PNG, PNG_BASE64, calls, pictures, ran, streamed, whole
from webui.base import errors
from webui.dialects import CHAT, Message, ToolCall
from webui.dialects.failures import read_failure


def completion(message, reason="stop", **fields):
    return {"choices": [{"index": 0, "message": message, "finish_reason": reason}], **fields}


def chunk(reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


@pytest.mark.parametrize("reason", ["", None])
def test_a_reply_in_one_piece_needs_no_finish_reason(reason):
    reply = whole(CHAT, completion({"content": "Hi"}, reason))
    assert (reply.state, reply.text, reply.response.turnscope.cut) == ("answered", "Hi", None)


def test_a_stream_with_no_finish_reason_is_whole_only_if_its_usage_ends_it():
    usage = {"choices": [], "usage": {"prompt_tokens": 3}}
    assert streamed(CHAT, chunk(content="Hi"), usage, "[DONE]").state == "answered"
    assert streamed(CHAT, chunk(content="Hi"), "[DONE]").state == "failed"
    assert streamed(CHAT, chunk(content="Hi"), usage).state == "failed"


def test_perplexity_gives_a_message_and_a_delta_and_its_search():
    def both(so_far, new, reason):
        choice = {"message": {"content": so_far}, "delta": {"role": "assistant", "content": new}}
        found = [{"title": "Sums", "url": "https://a.example", "snippet": "It is 4."}]
        return {"choices": [choice | {"finish_reason": reason}], "search_results": found}

    one = whole(CHAT, both("It is 4.", "", "stop"))
    many = streamed(
        CHAT, both("It", "It", None), both("It is 4.", " is 4.", None), both("It is 4.", "", "stop")
    )
    assert one.text == many.text == "It is 4."
    assert ran(one) == ran(many) == [("web_search", "Sums\nhttps://a.example\nIt is 4.", False)]


def test_groq_reports_a_tool_and_then_its_output():
    tool = {"index": 0, "type": "python", "arguments": '{"code": "6*7"}'}
    done = tool | {"output": "42"}
    chunks = chunk(executed_tools=[tool]), chunk(executed_tools=[done]), chunk("stop", content="42")
    reply = streamed(CHAT, *chunks)
    assert ran(reply) == [("python", "42", False)]
    assert reply.provider_calls[0].args == {"code": "6*7"}


def test_a_legacy_call_and_its_result():
    call = {"name": "add", "arguments": '{"a": 1}'}
    reply = streamed(
        CHAT,
        chunk(function_call={"name": "add", "arguments": '{"a"'}),
        chunk("function_call", function_call={"arguments": ": 1}"}),
    )
    assert calls(reply) == [("add", {"a": 1})]
    messages = [
        {"role": "assistant", "function_call": call},
        {"role": "function", "name": "add", "content": "1"},
    ]
    request = CHAT.read_request({"messages": messages, "functions": [{"name": "add"}]})
    assert request.tool_names == ("add",) and request.messages[0].repeats(reply.message)
    assert (request.messages[1].role, request.messages[1].name) == ("tool", "add")


def test_a_custom_call_takes_free_text():
    call = {"id": "c", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
    message = {"role": "assistant", "tool_calls": [call]}
    reply = whole(CHAT, completion(message, "tool_calls"))
    assert calls(reply) == [("sql", {"input": "SELECT 1"})]
    assert CHAT.read_request({"messages": [message]}).messages[0].calls == reply.message.calls


def test_snowflake_fills_every_unused_field_with_blanks():
    function = {"name": "add", "arguments": '{"a": 1}'}
    message = {
        "role": "assistant",
        "tool_calls": [{"id": "c", "custom": {"name": "", "input": ""}, "function": function}],
        "function_call": {"name": "", "arguments": ""},
        "audio": {"data": "", "transcript": ""},
        "reasoning_details": [{"type": "reasoning.text", "text": "Hm."}],
    }
    reply = whole(CHAT, completion(message, ""))
    assert (calls(reply), reply.reasoning, reply.unread) == ([("add", {"a": 1})], "Hm.", [])
    assert CHAT.read_request({"messages": [message]}).messages[0].calls == reply.message.calls


def test_a_reply_that_is_only_a_picture():
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PNG_BASE64}"}}
    reply = whole(CHAT, completion({"content": None, "images": [image]}))
    assert reply.state == "answered" and pictures(reply) == [PNG]


def test_what_cannot_be_read_is_named_and_alone_is_no_answer():
    reply = whole(CHAT, completion({"content": [{"type": "hologram"}]}))
    assert (reply.state, reply.unread) == ("unread", ["hologram"])
    two = completion({"content": "A"})
    two["choices"].append({"index": 1, "message": {"content": "B"}})
    assert whole(CHAT, two).unread == ["further choices"]


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt_tokens_details": {"cached_tokens": 7}},
        {"prompt_token_details": {"cached_tokens": 7}},
        {"cached_tokens": 7},
        {"num_cached_tokens": 7},
        {"prompt_cache_hit_tokens": 7},
        {"cache_read_input_tokens": 7},
    ],
)
def test_each_providers_field_for_cached_tokens(fields):
    reply = whole(CHAT, completion({"content": "Hi"}, usage={"prompt_tokens": 9} | fields))
    assert reply.usage.cached_content_token_count == 7


def test_cache_writes_are_kept_for_the_price():
    usage = {"prompt_tokens": 9, "prompt_tokens_details": {"cache_write_tokens": 5}}
    reply = whole(CHAT, completion({"content": "Hi"}, usage=usage))
    assert reply.response.turnscope.cache_writes.tokens == 5


def test_azure_names_the_model_by_its_deployment():
    url = "https://a.example/openai/deployments/mine/chat/completions?api-version=1"
    assert CHAT.read_request({"model": None, "messages": []}, url).model == "mine"
    assert CHAT.url_with_model(url, "other") == url.replace("mine", "other")


def test_siliconflows_words_for_a_full_context():
    words = "length of prompt_tokens (40000) must be less than max_seq_len (32768)."
    failure = read_failure(f'{{"code": 20015, "message": "{words}"}}', 400)
    assert failure.error_type is errors.ContextFullError


def test_a_call_is_sent_back_under_its_own_id_or_has_none():
    def reply(call_id, arguments='{"a": 1}'):
        return Message("assistant", "", (ToolCall(call_id, "add", arguments),))

    assert reply("run:c1").repeats(reply("c1")) and not reply("c2").repeats(reply("c1"))
    assert reply("mine", '{"a":1}').repeats(reply("")) and not reply("", "{}").repeats(reply(""))
