"""Retries, waits, adaptations and permanent errors, over HTTP."""

import asyncio
import socket
import time
import traceback
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from tests.support.model_calls import ask, delta, sse
from tests.support.provider import HANG_UP, Gate, Raw, Reply, error, json_response
from webui.base import errors
from webui.dialects import CHAT
from webui.dialects.failures import CallFailure
from webui.runtime.models import OpenAILlm, pacing, provider_call
from webui.runtime.models.listening import read_stream
from webui.runtime.types import Content


@pytest.fixture
def clock(monkeypatch):
    """Waits take no time, and add up in `clock.now`."""
    clock = SimpleNamespace(now=0.0)

    async def sleep(seconds):
        clock.now += max(seconds, 0)

    stand_in = SimpleNamespace(**vars(asyncio) | {"sleep": sleep})
    monkeypatch.setattr(provider_call, "asyncio", stand_in)
    monkeypatch.setattr(pacing, "asyncio", stand_in)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def gemini_quota(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "17s"}]
    body = {"code": 429, "message": "You exceeded your current quota.", "details": details}
    return json_response([{"error": body}], 429)


PERMANENT = [
    (error(401, "Incorrect API key provided"), errors.AuthenticationError),
    (
        json_response([{"error": {"message": "API key not valid."}}], 400),
        errors.AuthenticationError,
    ),
    (error(429, "Check your plan", code="insufficient_quota"), errors.QuotaError),
    (error(429, "Account suspended", type="exceeded_current_quota_error"), errors.QuotaError),
    (error(402, "Insufficient Balance"), errors.QuotaError),
    (json_response({"errors": {"message": "Request limit exceeded."}}, 429), errors.QuotaError),
    (gemini_quota("GenerateRequestsPerDayPerProject"), errors.QuotaError),
    (error(404, "The model `gpt-9` does not exist"), errors.ModelNotFoundError),
    (error(404, "Not found the model k9 or Permission denied"), errors.ModelNotFoundError),
    (error(400, "Model Not Exist"), errors.ModelNotFoundError),
    (error(404, "models/gemini-9 is not found for API version v1"), errors.ModelNotFoundError),
    (error(400, "x/y is not a valid model ID"), errors.ModelNotFoundError),
    (Raw("404 page not found", 404), errors.EndpointError),
    (Raw("<html><title>Sign in</title>", 403), errors.EndpointError),
    (error(400, "This model's maximum context length is 8192"), errors.ContextFullError),
    (error(400, "Your request exceeded model token limit: 8192"), errors.ContextFullError),
    (error(400, "Range of input length should be [1, 30720]"), errors.ContextFullError),
    (error(400, "The input token count (9) exceeds the maximum"), errors.ContextFullError),
    (error(400, "prompt is too long: 9 tokens"), errors.ContextFullError),
    (error(400, "Please reduce the length of the messages"), errors.ContextFullError),
    (error(500, "Context size has been exceeded."), errors.ContextFullError),
    (error(429, "Request too large for gpt-4o on tokens per min"), errors.ContextFullError),
    (error(413, "Limit 6000, Requested 9000", code="rate_limit_exceeded"), errors.ContextFullError),
    (error(400, "bad temperature, which was never sent"), errors.BadRequestError),
    (error(429, "Slow down", headers={"retry-after": "7200"}), errors.RateLimitError),
]


@pytest.mark.parametrize(("reply", "kind"), PERMANENT, ids=lambda each: str(each)[:70])
async def test_permanent_errors_stop_at_once(provider, reply, kind):
    provider.queue(reply)
    outcome = await ask(provider)
    assert type(outcome.error) is kind
    assert outcome.error.status == reply.status and outcome.error.remedy
    assert (len(provider.requests), outcome.notes) == (1, [])


async def test_nothing_listening_stops_at_once(provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        outcome = await ask(provider, settings={"base_url": url})
    assert type(outcome.error) is errors.EndpointError and url in outcome.error.message
    assert outcome.notes == []


async def test_a_redirect_is_named_and_not_followed(provider):
    elsewhere = f"{provider.url}/moved/chat/completions"
    provider.queue(Raw("", 307, headers={"location": elsewhere}))
    failure = (await ask(provider)).error
    assert type(failure) is errors.EndpointError and elsewhere in failure.message
    assert len(provider.received) == 1


async def test_an_unknown_model_offers_the_configured_one(provider):
    provider.respond = lambda body: error(404, f"model '{body['model']}' not found")
    own = (await ask(provider, llm=OpenAILlm(model="gemini-2.5-flash"))).error
    assert own.configured_model == "test-model" and "--model test-model" in own.remedy
    assert "GEMINI_API_KEY" in own.remedy
    assert (await ask(provider)).error.configured_model is None


async def test_the_demo_provider_is_called_by_name(provider):
    outcome = await ask(provider, settings={"scripted": True})
    assert outcome.error.message.startswith("The request was refused by the demo provider")
    assert outcome.record.scripted


async def test_an_echoed_key_is_hidden(provider, clock):
    echo = f"You sent {provider.key}"
    provider.queue(error(500, echo), sse({"error": echo}), error(401, echo))
    outcome = await ask(provider)
    shown = [*map(repr, outcome.notes), "".join(traceback.format_exception(outcome.error))]
    assert len(shown) == 3
    assert all("You sent [redacted]" in text and provider.key not in text for text in shown)


TRANSIENT = [
    (error(429, "Slow down", headers={"retry-after": "12"}), "rate_limit", 12),
    (error(429, "Slow", headers={"retry-after-ms": "1500", "retry-after": "9"}), "rate_limit", 1.5),
    (error(429, "max RPM: 3, please try again after 20 seconds"), "rate_limit", 20),
    (error(429, "Please try again in 4.77s. Visit"), "rate_limit", 4.77),
    (error(429, "Please try again in 1m3.5s."), "rate_limit", 63.5),
    (error(429, "Please try again in 250ms."), "rate_limit", 0.25),
    (gemini_quota("GenerateRequestsPerMinutePerProject"), "rate_limit", 17),
    (error(429, "See error-code#token-limit", code="insufficient_quota"), "rate_limit", 0.5),
    (error(429, "You exceeded your current quota. Please retry in 8s."), "rate_limit", 8),
    (error(402, "In-flight budget", headers={"retry-after": "3"}), "rate_limit", 3),
    (sse({"error": {"code": 429, "message": "Upstream is busy"}}), "rate_limit", 0.5),
    (error(503, "Overloaded"), "server_error", 0.5),
    (Raw("<html><title>502 Bad Gateway</title>", 502), "server_error", 0.5),
    (HANG_UP, "connection", 0.5),
    (Reply("It was", cut_after=1), "broken_stream", 0.5),
    (sse(delta(content="It")), "broken_stream", 0.5),
]


@pytest.mark.parametrize(("reply", "cause", "wait"), TRANSIENT, ids=lambda each: str(each)[:70])
async def test_transient_errors_are_retried(provider, clock, reply, cause, wait):
    provider.queue(reply, "It is sunny.")
    outcome = await ask(provider)
    [note] = outcome.notes
    assert outcome.text == "It is sunny."
    assert (note.cause, note.attempt, note.max_attempts) == (cause, 1, 9)
    assert clock.now == note.wait == pytest.approx(wait, rel=0.11)
    assert outcome.record.attempts == 2


async def test_a_kept_connection_that_was_closed_is_no_failure(provider):
    provider.queue("One", HANG_UP, "Two")
    await ask(provider)
    outcome = await ask(provider, settings={"max_retries": 0})
    assert (outcome.text, outcome.notes) == ("Two", [])


async def test_a_wait_given_as_a_date(provider, clock):
    date = formatdate(time.time() + 200, usegmt=True)
    provider.queue(error(429, "Slow down", headers={"retry-after": date}), "Done")
    assert 100 < (await ask(provider)).notes[0].wait <= 200


async def test_a_silent_stream_times_out(provider):
    provider.queue(Reply("a b", gate=Gate(after=1)))
    failure = (await ask(provider, settings={"timeout": 0.2, "max_retries": 0})).error
    assert type(failure) is errors.ProviderUnavailableError and "0.2 seconds" in failure.message


async def test_keep_alive_comments_are_silence():
    async def comments():
        while True:
            await asyncio.sleep(0.01)
            yield b": keep-alive\n\n"

    with pytest.raises(CallFailure, match="nothing came"):
        await anext(read_stream(comments(), CHAT.new_draft(), timeout=0.05))


async def test_chunks_that_keep_coming_do_not_time_out(provider):
    provider.queue(Reply(["a"] * 25, delay=0.1))
    assert (await ask(provider, settings={"timeout": 2})).text == "a" * 25


def three_a_minute(clock, message):
    served = []

    def respond(body):
        if sum(clock.now - moment < 60 for moment in served) >= 3:
            return error(429, message)
        served.append(clock.now)
        return "Done"

    return respond


@pytest.mark.parametrize("message", ["Too many requests", "please try again after 1 seconds"])
async def test_six_calls_finish_at_three_a_minute(provider, clock, message):
    provider.respond = three_a_minute(clock, message)
    assert [(await ask(provider)).text for _ in range(6)] == ["Done"] * 6


async def test_pacing_avoids_the_limit(provider, clock):
    provider.respond = three_a_minute(clock, "Too many requests")
    outcomes = [await ask(provider, settings={"rpm": 3}) for _ in range(6)]
    assert [[note.kind for note in each.notes] for each in outcomes] == [[]] + [["paced"]] * 5
    assert len(provider.requests) == 6


async def test_a_stopped_call_gives_its_slot_back(provider):
    endpoint = provider.settings.endpoint_for()
    notes = asyncio.Queue()
    await pacing.pace(endpoint, 0.1, notes.put)
    for _ in range(2):
        waiting = asyncio.create_task(pacing.pace(endpoint, 0.1, notes.put))
        assert 300 < (await notes.get()).wait <= 610
        waiting.cancel()
        await asyncio.wait([waiting])


async def test_the_last_retry_ends_in_a_typed_error(provider, clock):
    provider.respond = lambda body: error(429, "Slow down")
    outcome = await ask(provider, llm=OpenAILlm(max_retries=2))
    assert type(outcome.error) is errors.RateLimitError
    assert "after 3 attempts" in outcome.error.message and "LLM_RPM" in outcome.error.remedy
    assert [each.headers["x-stainless-retry-count"] for each in provider.received] == list("012")


ALL_SET = {"temperature": 0, "max_output_tokens": 9, "stop_sequences": ["x"]}


@pytest.mark.parametrize(
    ("refusal", "parameter", "renamed_to"),
    [
        (error(400, "invalid temperature: only 1 is allowed"), "temperature", None),
        (error(400, "Not with this model.", param="stop"), "stop", None),
        (
            error(400, "max_tokens: use 'max_completion_tokens'"),
            "max_tokens",
            "max_completion_tokens",
        ),
        (error(400, "'max_tokens' is too large for the context length"), "max_tokens", None),
        (json_response({"detail": [{"loc": ["stream_options"]}]}, 422), "stream_options", None),
        (error(400, "You must be verified to stream this model", param="stream"), "stream", None),
        (Reply(reasoning="Next I write"), "stop", None),
    ],
)
async def test_a_refused_parameter_is_adapted_once(provider, refusal, parameter, renamed_to):
    provider.respond = lambda body: refusal if parameter in body else "Done"
    first = await ask(provider, config=ALL_SET)
    second = await ask(provider, config=ALL_SET)
    [note] = first.notes
    assert (first.text, second.text, second.notes) == ("Done", "Done", [])
    assert (note.parameter, note.renamed_to) == (parameter, renamed_to)
    assert len(provider.requests) == 3
    assert provider.requests[2].get("max_completion_tokens") == (9 if renamed_to else None)
    assert first.record.request == provider.requests[1]


def refuse_temperature(body):
    return error(400, "invalid temperature") if "temperature" in body else "Done"


async def test_what_was_learnt_is_per_model_and_told_to_each_session(provider):
    provider.respond = refuse_temperature
    hot = {"temperature": 0.2}
    await ask(provider, settings=hot)
    new_session = await ask(provider, settings=hot, cache_key="another")
    assert (new_session.notes[0].parameter, new_session.record.attempts) == ("temperature", 1)
    assert (await ask(provider, settings=hot | {"model": "other"})).record.attempts == 2
    unguarded = await ask(provider, settings=hot, llm=OpenAILlm(adapt_parameters=False))
    assert type(unguarded.error) is errors.BadRequestError


async def test_an_adaptation_that_did_not_help_is_forgotten(provider):
    provider.queue(error(400, "temperature?"), error(400, "temperature?"), "Done")
    assert type((await ask(provider, config=ALL_SET)).error) is errors.BadRequestError
    await ask(provider, config=ALL_SET)
    assert provider.requests[-1]["temperature"] == 0


async def test_a_template_that_refuses_a_summary_first(provider):
    provider.queue(error(500, "Conversation roles must alternate user/assistant"), "Done")
    outcome = await ask(provider, Content.from_text("Summary", role="model"), "One", "Two")
    roles = [message["role"] for message in provider.requests[1]["messages"]]
    assert roles == ["user", "assistant", "user", "assistant", "user"]
    assert (outcome.text, outcome.notes[0].code) == ("Done", "request_reshaped")


async def test_missing_reasoning_is_filled_in(provider):
    provider.queue(error(400, "The `reasoning_content` in thinking mode must be passed back"), "Ok")
    await ask(provider, "Hi", Content.from_text("Hello", role="model"), "More")
    assert provider.requests[1]["messages"][1]["reasoning_content"] == " "


async def test_a_refused_schema_moves_into_the_instruction(provider):
    provider.queue(error(400, "This response_format type is unavailable now"), "{}")
    await ask(provider, config={"system_instruction": "Be brief.", "response_schema": {"a": 1}})
    body = provider.requests[1]
    assert body["response_format"] == {"type": "json_object"}
    assert body["messages"][0]["content"].startswith("Be brief.")
    assert '{"a": 1}' in body["messages"][0]["content"]


@pytest.mark.parametrize("fault", ["rate_limit", "cut_stream", "temperature"])
async def test_a_fault_injected_once(provider, clock, fault):
    provider.respond = lambda body: "It is sunny."
    outcome = await ask(provider, config=ALL_SET, faults=[fault])
    assert outcome.text == "It is sunny."
    assert [note.injected for note in outcome.notes] == [True]
    await ask(provider, config=ALL_SET)
    assert "temperature" in provider.requests[-1]


async def test_a_fault_injected_always(provider, clock):
    outcome = await ask(provider, faults=["rate_limit"] * 9)
    assert type(outcome.error) is errors.RateLimitError and "injected" in outcome.error.message
    assert (outcome.record.origin, clock.now) == ("injected", 3)


async def test_refusing_a_temperature_that_is_not_sent_says_so(provider):
    provider.queue("Done")
    [note] = (await ask(provider, faults=["temperature"])).notes
    assert note.code == "fault_not_applied"
