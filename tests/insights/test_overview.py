import weakref
from types import SimpleNamespace

from tests.support.logs import Log
from webui.insights.digest import Digest, Digester
from webui.insights.overview import Overview
from webui.log import Retry, TurnEnded

DAY = 24 * 3600


def digest(log, **options):
    digester = Digester(**options)
    for entry in log:
        if miss := digester.add(entry):
            digester.add_miss(miss, None, None)
    return Digest.model_validate_json(digester.digest().model_dump_json())


def overview(*logs):
    return Overview(
        (SimpleNamespace(id=n), digest(log).model_dump_json()) for n, log in enumerate(logs)
    )


def look_up(log, city, result, took=None, answer="Sorry, the lookup failed.", **reply):
    log.ask(f"Weather in {city}?")
    event = log.tool("weather", result, {"city": city})
    [seen] = event.turnscope.observations
    seen.value, seen.duration = result, took
    log.answer(answer, **reply)
    return event


def test_failures_group_by_their_words_without_arguments_ids_and_numbers():
    log = Log()
    look_up(log, "Oslo", "Error: 503 for Oslo after 1.5s (request 9f8e7d6c-5b4a-3c2d)")
    look_up(log, "北京", "Error: 503 for 北京 after 30s (request a1b2c3d4-e5f6-7a8b)")
    look_up(log, "Rome", "Error: 401 for Rome")
    assert overview(log).groups("failure") == [
        ("tool:weather", "Error: 503 for * after *s (request *)", 2),
        ("tool:weather", "Error: 401 for *", 1),
    ]


def test_a_tools_rates_and_latency_lead_to_their_turns():
    one, other = Log(), Log()
    for took in range(1, 19):
        look_up(one, "Oslo", "Sunny", took, "Sunny.")
    slow = look_up(other, "Rome", "Error: down", 60)
    look_up(other, "Atlantis", "", 0.5)
    both = overview(one, other)
    [tool] = both.tools
    assert tool.outcomes == {"ok": 18, "error": 1, "empty": 1}
    assert (tool.latency(0.5), tool.latency(0.95)) == (9, 18)
    [failed] = both.turns_behind("call", "weather", "error")
    assert (failed.session.id, failed.number, failed.seq) == (1, 1, slow.seq)
    assert [turn.duration for turn in both.turns_behind("timed", "weather")[:2]] == [60, 18]
    assert len(both.turns_behind("call")) == 20


def test_tokens_split_by_day_and_model_and_a_first_call_is_no_cause_of_a_miss():
    log = Log()
    for day, model, cached in ((1, "a", 0), (1, "a", 900), (3, "b", 0), (3, "b", None)):
        log.ask("Hello")
        counts = {"prompt": 1000, "cached": cached, "output": 10}
        log.answer("Hello.", timestamp=day * DAY, call={"model": model}, **counts)
    found = overview(log)
    assert [(key[1], usage.prompt) for key, usage in found.spend.items()] == [
        ("a", 2000),
        ("b", 2000),
    ]
    assert len({day for day, _, _ in found.spend}) == 2
    assert found.usage.hit_rate == 0.3
    assert found.groups("miss") == [("model", "", 1)]


def test_only_real_retries_and_model_failures_count():
    log = Log()
    for injected in (False, True):
        log.ask("Hello")
        waits = {"attempt": 1, "max_attempts": 2, "wait": 1}
        log.note(Retry(cause="rate_limit", message="Slow down", injected=injected, **waits))
        call = {"origin": "injected" if injected else None}
        log.reply("", call=call, error_code="SAFETY", error_message="Blocked")
        log.note(TurnEnded(outcome="failed"))
    found = overview(log)
    assert found.groups("retry") == [("rate_limit", "", 1)]
    assert found.groups("failure") == [("turn:SAFETY", "Blocked", 1)]


def test_going_on_from_an_earlier_digest_gives_what_starting_over_does():
    log = Log()
    for turn in range(4):
        look_up(log, "Oslo", "Error: down", turn, "It is 21 degrees.", prompt=2000, cached=0)
    whole = digest(log)
    assert whole.unverified == 4
    for covered in range(len(log)):
        assert digest(log, earlier=digest(log[:covered]), covered=covered) == whole


def test_a_digested_log_is_freed_without_the_garbage_collector():
    log, digester = Log(), Digester()
    log.ask("How much is tea?")
    log.tool("price", "42 coins")
    answer = weakref.ref(log.answer("It costs 42 coins."))
    for entry in log:
        digester.add(entry)
    del log, digester, entry
    assert answer() is None
