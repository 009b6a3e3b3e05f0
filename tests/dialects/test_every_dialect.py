"""What all dialects do alike: read what they write, change a request, and decompress."""

import copy
import gzip
import tracemalloc
import zlib

import brotli
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.dialects.replies import PNG, PNG_BASE64, calls, whole
from webui.base import errors
from webui.dialects import (
    CHAT,
    DIALECTS,
    OLLAMA,
    ReplyReader,
    decompress,
    dialect_at,
    dialect_named,
    dialect_of,
    read_reply,
)
from webui.log.content import Content, GenerateContentResponseUsageMetadata, Part
from webui.log.response import LlmResponse

TOOL = {"name": "tide", "description": "Old"}
QUESTION = [{"role": "user", "content": "When?"}]
CHAT_REQUEST = {
    "model": "m",
    "messages": QUESTION,
    "tools": [{"type": "function", "function": TOOL}],
}
REQUESTS = {
    "chat": CHAT_REQUEST,
    "ollama": CHAT_REQUEST | {"options": {}},
    "responses": {"model": "m", "input": "When?", "tools": [TOOL | {"type": "function"}]},
    "messages": {"model": "m", "messages": QUESTION, "tools": [TOOL | {"input_schema": {}}]},
    "gemini": {
        "contents": [{"role": "user", "parts": [{"text": "When?"}]}],
        "tools": [{"functionDeclarations": [TOOL]}],
    },
}
CALL = Part.from_function_call(name="tide", args={"port": "青岛"})
RESPONSE = LlmResponse(
    content=Content(role="model", parts=[Part(text="I will look."), CALL, CALL]),
    usage_metadata=GenerateContentResponseUsageMetadata(
        prompt_token_count=9, candidates_token_count=4
    ),
)

every_dialect = pytest.mark.parametrize("dialect", DIALECTS, ids=lambda each: each.name)


@every_dialect
def test_a_call_is_known_by_its_address_and_by_its_body(dialect):
    body, url = REQUESTS[dialect.name], dialect.url("https://me:pw@a.example/v1", "m")
    assert dialect_at(url, body) is dialect_of(body) is dialect_named(dialect.name) is dialect
    assert dialect.base_url(f"{url}?key=1") == "https://a.example/v1"
    assert dialect.read_request(body, url).model == "m"


@every_dialect
@pytest.mark.parametrize("stream", [False, True])
def test_a_written_reply_reads_back_a_byte_at_a_time(dialect, stream):
    _, body = dialect.write_reply(RESPONSE, "m", stream)
    reader = ReplyReader(dialect, 200, {})
    shown = [part.text for at in range(len(body)) for part in reader.feed(body[at : at + 1])]
    reply = reader.close()
    assert (reply.state, reply.text, reply.model) == ("answered", "I will look.", "m")
    assert calls(reply) == [("tide", {"port": "青岛"})] * 2
    assert (reply.usage.prompt_token_count, reply.usage.candidates_token_count) == (9, 4)
    assert not stream or "".join(shown) == "I will look."


@every_dialect
def test_a_stream_that_is_cut_is_a_failure(dialect):
    _, body = dialect.write_reply(RESPONSE, "m", True)
    assert read_reply(dialect, 200, {}, body[: len(body) // 2]).state == "failed"


@every_dialect
def test_a_written_failure_reads_back(dialect):
    failure = read_reply(dialect, 429, {}, dialect.write_failure(429, "Slow down")).failure
    assert (failure.error_type, failure.words) == (errors.RateLimitError, "Slow down")


@every_dialect
def test_a_request_is_followed_and_changed_without_touching_the_original(dialect):
    original = dialect.followed_by(REQUESTS[dialect.name], RESPONSE)
    before = copy.deepcopy(original)
    body = dialect.with_instruction(
        dialect.with_results(original, {1: ("Down", True)}), "Be brief."
    )
    body = dialect.with_settings(body, "other", 0.25, {"tide": "New"})
    request = dialect.read_request(body, dialect.url_with_model(dialect.url("/v1", "m"), "other"))
    assert [each.text for each in request.messages] == ["When?", "I will look.", "", "Down"]
    assert (request.instruction, request.model) == ("Be brief.", "other")
    assert request.tools[0]["description"] == "New" and "'temperature': 0.25" in str(body)
    assert original == before


KEYS = (
    "messages input contents parts content role type text tools function tool_calls source output"
)
KEYS += " functionResponse functionCall response images candidates choices message delta usage id"
WORDS = "user assistant model tool text image tool_result document function_call_output message"
ANY_JSON = st.recursive(
    st.sampled_from([None, 1, True, "", *WORDS.split()]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=12,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(KEYS.split()), ANY_JSON, max_size=4))
def test_a_body_of_any_shape_is_read_without_raising(body):
    for dialect in DIALECTS:
        assert isinstance(hash(tuple(dialect.read_request(body).messages)), int)
        reply = whole(dialect, body)
        assert (reply.response is None) == (reply.state == "failed")


def test_ollamas_pictures_thoughts_and_errors():
    message = {"role": "user", "content": "What?", "images": [PNG_BASE64]}
    request = OLLAMA.read_request({"model": "m", "messages": [message]})
    assert request.stream and request.messages[0].media[0].part().inline_data.data == PNG
    lines = b'{"message": {"thinking": "Hm"}}\n{"message": {"content": "A"}}\n{"error": "No GPU"}\n'
    reply = read_reply(OLLAMA, 200, {}, lines)
    assert (reply.reasoning, reply.text, reply.failure.words) == ("Hm", "A", "No GPU")
    assert dialect_at("/api/chat", {"messages": [message]}) is None


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", raw_deflate),
        ("BR", brotli.compress),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data))),
    ],
)
def test_a_compressed_reply_is_read_in_pieces(encoding, compress):
    body = compress(CHAT.write_reply(RESPONSE, "m", True)[1])
    reader = ReplyReader(CHAT, 200, {"Content-Encoding": encoding})
    for at in range(0, len(body), 7):
        reader.feed(body[at : at + 7])
    assert reader.is_whole and reader.close().text == "I will look."


def test_a_body_that_cannot_be_decompressed_is_unread():
    reply = read_reply(CHAT, 200, {"content-encoding": "squeeze"}, b"\xff" * 20)
    assert reply.state == "unread" and "squeeze" in reply.unread[0]


def test_a_bomb_is_refused_before_it_takes_memory():
    compressor, megabyte = brotli.Compressor(quality=3), b"a" * 2**20
    bomb = b"".join(compressor.process(megabyte) for _ in range(256)) + compressor.finish()
    tracemalloc.start()
    try:
        reply = read_reply(CHAT, 200, {"content-encoding": "br"}, bomb)
        with pytest.raises(ValueError, match="longer than 32 MB"):
            decompress(bomb, "br")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "longer than 32 MB" in reply.failure.words
    assert peak < 50 * 2**20
