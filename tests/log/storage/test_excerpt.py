"""The end of a long log is judged and counted on an excerpt as it is on the whole."""

import random

import pytest

from tests.support.logs import Log
from tests.support.stored import AT, KEY
from webui.insights.counts import Counts
from webui.insights.verdicts import Verdicts, answers
from webui.log import Event, TurnStarted
from webui.runtime.sessions import InMemorySessionService

LOOK_BACK = 4


def any_history(chance):
    log = Log()
    for _ in range(100):
        amounts = [chance.randrange(1000, 1030) for _ in range(4)]
        log.ask(f"I have ${amounts[0]}.")
        if chance.random() < 0.3:
            failures = ["[TOOL_ERROR] closed", "[TOOL_EMPTY] nothing"]
            log.tool("price", chance.choice([*failures, *[f"It costs ${amounts[1]}."] * 3]))
        instruction = f"The fee is ${amounts[2]}." if chance.random() < 0.1 else None
        log.answer(f"That is ${amounts[3]}.", call={"instruction": instruction})
    return log


def counts_of(entries):
    counts = Counts()
    for entry in entries:
        counts.add(entry)
    return {name: count for name, count in counts.items() if name != "ok"}


def verdicts_after(seq, entries):
    return {at: verdict for at, verdict in Verdicts(entries).items() if at > seq}


async def stored(log):
    service = InMemorySessionService()
    session = await service.create_session(**AT)
    for entry in log:
        await service.append_entry(session, entry)
    return service.store


@pytest.mark.parametrize("seed", range(8))
async def test_an_excerpt_gives_the_same_verdicts_and_counts(seed, monkeypatch):
    monkeypatch.setattr(answers, "LOOK_BACK", LOOK_BACK)
    store = await stored(any_history(random.Random(seed)))
    whole = await store.read(KEY)
    first = [entry.seq for entry in whole if isinstance(entry, TurnStarted)][-6]
    sources, end = await store.sources(KEY, first, LOOK_BACK + 8), whole[first - 1 :]
    assert len(sources) < len(whole) * 0.75
    assert verdicts_after(first, sources + end) == verdicts_after(first, whole)
    assert counts_of(await store.troubles(KEY, first) + end) == counts_of(whole)


async def test_what_was_rewound_long_ago_is_no_source():
    log = Log()
    log.ask("Hello")
    log.answer("Hello.")
    undone = log[-1].invocation_id
    log.ask("The fee?")
    log.tool("fee", "[TOOL_ERROR] the fee of $1234 is unpaid")
    log.answer("Sorry, that failed.")
    log.append(Event(author="user", actions={"rewind_before_invocation_id": undone}))
    for _ in range(5):
        log.ask("The price?")
        log.tool("price", "It costs $7000.")
        log.answer("It is $7000, and a fee of $1234.")
    store = await stored(log)
    whole = await store.read(KEY)
    first = [entry.seq for entry in whole if isinstance(entry, TurnStarted)][-1]
    excerpt = await store.sources(KEY, first, 2) + whole[first - 1 :]
    [verdict] = verdicts_after(first, excerpt).values()
    assert len(verdict.missing) == 1
