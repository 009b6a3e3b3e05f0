import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.logs import Log
from webui.insights.cache import explain_miss, first_difference
from webui.insights.calls import Calls
from webui.log.content import GenerateContentResponseUsageMetadata
from webui.runtime.events import CacheDecision


def request(instruction="Be brief.", *messages, tools=("search",)):
    return {
        "messages": [
            {"role": "system", "content": instruction},
            *({"role": "user", "content": each} for each in messages),
        ],
        "tools": [{"type": "function", "function": {"name": name}} for name in tools],
    }


BEFORE = request("Be brief.", "Hello")
GROWN = request("Be brief.", "Hello", "More")


def why(after, *, cached=0, prompt=2000, idle=1, summary=False, before=BEFORE, **call):
    log = Log()
    log.reply("Hi", prompt=prompt, cached=0, timestamp=0)
    if summary:
        log.summary("They met.")
    log.reply("Again", prompt=prompt + 50, cached=cached, timestamp=idle, call=call)
    calls = Calls(log)
    return explain_miss(calls, calls.answered[-1], after, before)


@pytest.mark.parametrize(
    ("after", "circumstances", "cause"),
    [
        (request("Be kind.", "Hello"), {}, "instruction"),
        (request("Be kind.", "They met."), {"summary": True}, "instruction"),
        (request("Be brief.", "Hello", tools=("search", "book")), {}, "tools"),
        (request("Be brief.", "They met."), {"summary": True, "cached": 512}, "summary"),
        (request("Be brief.", "Goodbye"), {}, "history"),
        (GROWN, {"model": "other"}, "model"),
        (GROWN, {"idle": 900}, "expired"),
        (GROWN, {"idle": 900, "duration": 899}, "unknown"),
        (GROWN, {"prompt": 300}, "short"),
        (GROWN, {}, "unknown"),
        (None, {"summary": True}, "summary"),
        (None, {"instruction": "It is 17:05."}, "instruction"),
        (None, {"prompt": 300}, "unknown"),
        (None, {"cache": CacheDecision(action="prefix_changed", fingerprint="")}, "prefix"),
        (request("Be kind.", "Hello"), {"cached": None}, "instruction"),
    ],
)
def test_the_cause_is_named(after, circumstances, cause):
    assert why(after, **circumstances).cause == cause


def test_a_hit_and_an_unreported_result_need_no_explanation():
    assert why(GROWN, cached=1920) is None
    assert why(GROWN, cached=None) is None


def test_a_prompt_is_not_called_too_short_for_a_model_that_has_cached_less():
    log = Log()
    for cached in (0, 280, 0):
        log.reply("Hi", prompt=300, cached=cached)
    calls = Calls(log)
    assert explain_miss(calls, calls.answered[0], BEFORE, None).cause == "first"
    assert explain_miss(calls, calls.latest_miss, GROWN, BEFORE).cause == "unknown"


def test_a_clock_is_highlighted_whole_on_its_line():
    difference = first_difference(
        request("You sell tickets.\nIt is 17:05:03 in Oslo.\nBe brief."),
        request("You sell tickets.\nIt is 17:05:13 in Oslo.\nBe brief."),
    )
    assert (difference.part, difference.number) == ("instruction", 2)
    assert (difference.before.changed, difference.after.changed) == ("17:05:03", "17:05:13")
    assert (difference.after.head, difference.after.tail) == ("It is ", " in Oslo.")


def test_an_added_line_is_the_one_shown():
    difference = first_difference(request("Be brief."), request("Be brief.\nUser: Ann"))
    assert (difference.number, difference.before.changed) == (2, "")
    assert difference.after.changed == "User: Ann"


def test_a_cache_marker_is_no_difference():
    marked = request([{"type": "text", "text": "Be brief.", "cache_control": {}}], "Hello", "More")
    assert first_difference(BEFORE, marked) is None


@settings(derandomize=True, deadline=None)
@given(st.text("ab 1:\n", max_size=12), st.text("ab 1:\n", max_size=12))
def test_an_excerpt_is_a_line_of_its_text(old, new):
    difference = first_difference(request(old), request(new))
    assert (difference is None) == (old == new)
    if difference:
        for text, excerpt in ((old, difference.before), (new, difference.after)):
            line = f"{text}\n".split("\n")[difference.number - 1]
            assert excerpt.head + excerpt.changed + excerpt.tail == line


def test_not_reported_is_not_zero():
    log = Log()
    log.reply("a", prompt=1000)
    assert Calls(log).usage.hit_rate is None
    log.reply("b", prompt=1000, cached=900)
    calls = Calls(log)
    assert [call.result for call in calls.answered] == ["unreported", "hit"]
    assert calls.usage.hit_rate == 0.9


def test_each_agent_is_compared_with_its_own_last_reply():
    log = Log()
    first = log.reply("a", author="writer")
    log.reply("b", author="critic")
    log.reply("", author="writer", error_code="RateLimitError")
    last = log.reply("c", author="writer")
    assert Calls(log).by_seq[last.seq].previous.seq == first.seq


@pytest.mark.parametrize(("cached", "result"), [(140, "partial"), (1920, "hit")])
def test_after_a_stopped_reply_a_hit_must_still_be_earned(cached, result):
    log = Log()
    log.reply("Hal", details={"cut": "stopped"})
    log.reply("Again", prompt=2000, cached=cached)
    calls = Calls(log)
    assert calls.answered[-1].result == result
    miss = explain_miss(calls, calls.answered[-1], request("Be kind.", "Hello"), BEFORE)
    assert (miss and miss.difference.after.changed) == ("kind." if result == "partial" else None)


def test_failed_attempts_are_spend_and_replayed_calls_are_not():
    retried = GenerateContentResponseUsageMetadata(prompt_token_count=5, candidates_token_count=70)
    log = Log()
    log.reply("Replayed", prompt=1000, cached=900, output=1000, call={"origin": "replayed"})
    log.reply("Live", prompt=100, output=10, call={"failed_usage": [retried]})
    failed = log.reply("", prompt=20, output=8000, error_code="NoAnswerError")
    calls = Calls(log)
    assert (calls.usage.prompt, calls.usage.cached, calls.usage.output) == (125, 0, 8080)
    assert calls.by_seq[failed.seq].output == 8000


@pytest.mark.parametrize(("cached", "cause"), [(0, "first"), (64, "shared")])
def test_a_first_call_had_nothing_to_reuse_only_if_nothing_was_cached(cached, cause):
    log = Log()
    log.reply("Hi", prompt=300, cached=cached)
    calls = Calls(log)
    [call] = calls.answered
    assert explain_miss(calls, call, BEFORE, None).cause == cause
    call.agent = ""
    assert explain_miss(calls, call, BEFORE, None).cause == "summariser"
