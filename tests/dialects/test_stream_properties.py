import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.model_calls import delta, sse
from webui.dialects import CHAT, RESPONSES, chat_form
from webui.dialects.failures import CallFailure, read_failure
from webui.dialects.stream import StreamReader
from webui.runtime.errors import NoAnswerError

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
any_text = st.text(st.characters(), max_size=12)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | any_text
anything = st.recursive(
    scalars,
    lambda v: st.lists(v, max_size=2) | st.dictionaries(any_text, v, max_size=2),
    max_leaves=3,
)


def shaped(*loose, **fields):
    """Objects with a chunk's keys, and now and then a value of the wrong type."""
    wrong = {name: st.one_of(value, value, value, anything) for name, value in fields.items()}
    return st.fixed_dictionaries({}, optional=wrong | dict.fromkeys(loose, anything))


calls = st.lists(shaped("index", "id", "extra_content", function=shaped("name", "arguments")))
deltas = shaped(
    "refusal", "reasoning_details", content=any_text, reasoning_content=any_text, tool_calls=calls
)
chunks = shaped(
    "model",
    choices=st.lists(shaped(delta=deltas, finish_reason=st.just("stop")), max_size=1),
    usage=shaped("prompt_tokens", "cached_tokens"),
)


def read(*pieces, dialect=CHAT):
    reply = dialect.new_draft()
    reader = StreamReader(reply)
    added = [parts for piece in pieces for parts in reader.feed(piece)] + list(reader.close())
    return [part for parts in added for part in parts], reply.response(
        set(), [{"function": {"name": "f"}}]
    )


def assert_an_answer_or_a_known_failure(*pieces, dialect=CHAT):
    try:
        _, response = read(*pieces, dialect=dialect)
    except (CallFailure, NoAnswerError) as failure:
        assert str(failure).encode()
    else:
        assert response.content.text.strip() or response.content.parts[-1].function_call
        assert response.model_dump_json()


@seeded
@given(
    st.lists(st.binary() | st.sampled_from([b"data: ", b"\n", b"error:", b"[DONE]", b"[", b"{"]))
)
def test_any_bytes(pieces):
    assert_an_answer_or_a_known_failure(*pieces)


@seeded
@given(st.lists(chunks, max_size=3))
def test_any_chunks(stream):
    assert_an_answer_or_a_known_failure(sse(*stream, delta("stop", content="Hi")).body.encode())


kinds = st.sampled_from(["message", "reasoning", "function_call", "function_call_output", "other"])
blocks = st.lists(shaped("text", type=st.sampled_from(["output_text", "refusal"])), max_size=2)
items = shaped(
    "role",
    "name",
    "arguments",
    "encrypted_content",
    "phase",
    type=kinds,
    content=blocks,
    summary=blocks,
)
events = shaped(
    "delta",
    type=st.sampled_from(["response.output_text.delta", "response.output_item.done"]),
    item=items,
)


@seeded
@given(st.lists(events, max_size=2), shaped("status", "usage", output=st.lists(items, max_size=2)))
def test_any_responses_events(stream, last):
    body = sse(*stream, {"type": "response.completed", "response": last}).body.encode()
    assert_an_answer_or_a_known_failure(body, dialect=RESPONSES)


@seeded
@given(shaped("instructions", "tools", input=st.lists(items, max_size=3)))
def test_any_responses_request(body):
    assert all("role" in message for message in chat_form({"input": ""} | body)["messages"])


@seeded
@given(any_text | anything.map(json.dumps), st.none() | st.integers(300, 599), st.text())
def test_any_error_body(body, status, retry_after):
    failure = read_failure(body, status, {"retry-after": retry_after})
    assert failure.words.encode() and (failure.wait or 0) >= 0


@seeded
@given(st.text("ab <>/\n思"), st.text("ab <>/\n答😀"), st.integers(1, 9), st.integers(1, 200))
def test_where_a_stream_is_cut_makes_no_difference(thought, answer, chunk_size, packet_size):
    thought, answer = f"T{thought}", f"A{answer}"
    text = f"<think>{thought}</think>\n{answer}"
    pieces = [delta(content=text[i : i + chunk_size]) for i in range(0, len(text), chunk_size)]
    lines = [f"data: {json.dumps(each, ensure_ascii=False)}" for each in pieces]
    body = sse(*lines, delta("stop")).body.replace("\n", "\r\n").encode()
    parts, response = read(*(body[i : i + packet_size] for i in range(0, len(body), packet_size)))
    assert (response.content.reasoning, response.content.text) == (thought, answer)
    assert "".join(part.text for part in parts) == thought + answer


def test_megabytes_of_awkward_input_do_not_reach_the_time_limit():
    """Each of these would take many minutes if the work grew with the square of the input."""
    assert_an_answer_or_a_known_failure(b"data: ", *[b"x" * 64] * 200_000)
    for text in ("<title", "model ", "again in 1", "[", "reasoning_content "):
        assert read_failure(f"<html>{text * 100_000}", 400).words
        assert read_failure(json.dumps({"error": text * 100_000}), 400).words
