import pytest

from tests.support.every_agent import KINDS, LONG_RUNNING, model_calls
from tests.support.hosts import until
from tests.support.provider import Gate, Reply, call, error
from webui.experiments.controls import Controls
from webui.experiments.faults import Fault
from webui.insights.flags import StandIn
from webui.lab.sweep import Sweep
from webui.log.turns import Turns
from webui.runtime.errors import SessionBusyError, TurnscopeError
from webui.runtime.types import Content, Part


async def test_a_fork_starts_from_that_moment_and_outlives_its_parent(open_shop):
    shop = await open_shop()
    for item in ("tea", "jam", "oil"):
        await shop.ask(item)
    second = Turns(await shop.log())[1]
    session, _ = await shop.fork(second.message.seq)
    store = shop.app.services.store
    assert [turn.message.text for turn in Turns(await shop.log(session))] == [
        "Price of tea?",
        "Price of jam?",
    ]
    assert await store.state(session.store_key) == {
        "last": "jam",
        "user:lookups": 2,
        "app:last": "jam",
    }
    assert (await session.require()).parent_id == shop.session.id

    await shop.session.delete()
    assert (await shop.ask("tea", session)).answer.text == "It is 12 euros."
    fresh = await shop.app.create_session()
    assert await store.state(fresh.store_key) == {"user:lookups": 3, "app:last": "oil"}


async def test_the_instruction_and_model_last_through_later_turns_and_forks(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    answer = (await shop.turn()).answer
    session, _ = await shop.fork(answer.seq, instructions={"clerk": "Say sir."}, model="other")
    first, second = model_calls(await shop.log(session))
    request = shop.app.services.store.request
    assert "Be a clerk" in str(await request(session.store_key, first.seq))
    assert "Say sir" in str(await request(session.store_key, second.seq))

    await shop.ask("jam", session)
    await shop.fork((await shop.turn(session)).answer.seq, session)
    for body in shop.provider.requests[-3:]:
        assert (body["model"], body["messages"][0]["content"][:8]) == ("other", "Say sir.")


async def test_results_of_other_turns_serve_the_same_arguments(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    await shop.ask("jam")
    _, result = await shop.fork((await shop.turn()).message.seq, message="Price of tea?")
    assert (result.answer.text, shop.runs) == ("It is 12 euros.", ["tea", "jam"])


async def test_repeated_calls_get_their_results_in_order(open_shop):
    shop = await open_shop("def lookup(item: str):\n    return next(ticks)\n"
        "ticks = iter(['busy', 'done'])\nroot = clerk(tool=lookup)")  # fmt: skip
    again = call("lookup", item="job")
    shop.provider.queue(again, again, "Done.", again, again, again, "Done.")
    await shop.ask("job")
    session, _ = await shop.fork((await shop.turn()).message.seq)
    texts = [each.value for each in (await shop.turn(session)).observations]
    assert texts == ["busy", "done", "done"]


async def test_one_of_several_parallel_results_is_edited(open_shop):
    shop = await open_shop()
    shop.provider.queue([call("lookup", item="tea"), call("lookup", item="jam")])
    await shop.ask("jam")
    event, jam = await shop.lookup()
    session, _ = await shop.fork(event.seq, results={jam.call_id: ""})
    assert [(each.origin, each.outcome) for each in (await shop.turn(session)).observations] == [
        ("replayed", "ok"),
        ("edited", "empty"),
    ]


async def test_parallel_calls_of_one_agent_keep_their_own_replies(open_shop):
    shop = await open_shop(KINDS["agent_tool"])
    shop.provider.queue([call("clerk", request=f"Price of {item}?") for item in ("tea", "jam")])
    await shop.ask("jam")
    session, _ = await shop.fork((await shop.turn()).answer.seq)
    answers = [each.text for each in (await shop.turn(session)).observations if each.from_agent]
    assert answers == ["It is 12 euros.", "It is 41 euros."]


async def test_an_agents_reply_is_edited_and_its_events_are_kept(open_shop):
    shop = await open_shop(KINDS["agent_tool"])
    await shop.ask("jam")
    *_, run = (await shop.turn()).tool_runs()
    session, result = await shop.fork(run.seq, results={run.call.id: "7 euros"})
    assert result.answer.text == "It is 7 euros."
    assert [each.tool for each in (await shop.turn(session)).observations] == ["lookup", "clerk"]


async def test_a_late_result_is_given_again_or_edited(open_shop):
    shop = await open_shop(LONG_RUNNING)
    await shop.ask("jam")
    _, result = await shop.fork((await shop.turn()).answer.seq)
    assert result.answer.text == "It is 41 euros."
    event, observation = await shop.lookup()
    _, result = await shop.fork(event.seq, results={observation.call_id: "9 euros"})
    assert (result.answer.text, shop.runs) == ("It is 9 euros.", ["jam"])


async def test_a_fork_at_an_approval_asks_again_and_still_reuses_the_result(open_shop):
    shop = await open_shop(KINDS["approval"])
    await shop.ask("jam")
    session, result = await shop.fork((await shop.turn()).runs[1].opener.seq)
    assert result.outcome == "paused"
    result = await (await session.start(await shop.reply(session, "jam"))).wait()
    assert (result.answer.text, shop.runs) == ("It is 41 euros.", ["jam"])


async def test_a_rejected_call_runs_when_the_fork_approves_it(open_shop):
    shop = await open_shop(KINDS["approval"])
    await (await shop.session.start("Price of jam?")).wait()
    rejection = await shop.reply(shop.session, "jam")
    rejection.parts[0].function_response.response = {"confirmed": False}
    await (await shop.session.start(rejection)).wait()
    session, _ = await shop.fork((await shop.turn()).runs[1].opener.seq)
    result = await (await session.start(await shop.reply(session, "jam"))).wait()
    assert (result.answer.text, shop.runs) == ("It is 41 euros.", ["jam"])


async def test_resuming_a_failed_fork_runs_no_tool(open_shop):
    shop = await open_shop()
    await shop.ask("jam")
    shop.provider.queue(error(400, "Not now."))
    session, result = await shop.fork((await shop.turn()).message.seq, message="Price of oil?")
    assert result.outcome == "failed"
    invocation_id = (await shop.turn(session)).started.invocation_id
    result = await (await session.start(invocation_id=invocation_id)).wait()
    assert (result.answer.text, shop.runs) == ("I could not find the price.", ["jam"])


async def test_retrying_a_failed_fork_runs_no_tool_but_asking_again_does(open_shop):
    shop = await open_shop(KINDS["sequential"])
    await shop.ask("jam")
    shop.provider.queue(error(400, "Not now."))
    session, _ = await shop.fork((await shop.turn()).message.seq, message="Price of oil?")
    assert (await shop.ask("oil", session)).answer.text == "I could not find the price."
    assert shop.runs == ["jam"]
    assert (await shop.ask("oil", session)).answer.text == "It is 58 euros."


async def test_injected_faults_are_kept_unless_turned_off(open_shop):
    shop = await open_shop()
    await shop.ask("jam", controls=Controls([Fault(tool="lookup", kind="empty")]))
    seq = (await shop.turn()).message.seq
    _, result = await shop.fork(seq, message="Price of oil?", allow_live=True)
    assert (result.answer.text, shop.runs) == ("I could not find the price.", [])
    _, result = await shop.fork(seq, allow_live=True, keep_faults=False)
    assert (result.answer.text, shop.runs) == ("It is 41 euros.", ["jam"])


async def test_memory_is_read_but_not_changed(open_shop):
    shop = await open_shop(
        """
async def lookup(item: str, tool_context: ToolContext):
    found = await tool_context.search_memory("tea")
    await tool_context.add_session_to_memory()
    return f"{len(found.memories)} euros"
root = clerk(tool=lookup)"""
    )
    await shop.ask("tea")
    seq = (await shop.turn()).message.seq
    _, result = await shop.fork(seq, message="Price of oil?", allow_live=True)
    assert result.answer.text == "It is 1 euros."
    search = shop.app.services.memory.search_memory
    assert (await search(app_name="shop", user_id="user", query="oil")).memories == []


async def test_an_edited_message_keeps_its_attachment(open_shop):
    shop = await open_shop()
    note = Part.from_bytes(data=b"a note", mime_type="text/plain")
    message = Content(role="user", parts=[Part(text="Price of tea?"), note])
    await (await shop.session.start(message)).wait()
    session, _ = await shop.fork((await shop.turn()).message.seq, message="Price of jam?")
    assert (await shop.turn(session)).message.content.parts == [Part(text="Price of jam?"), note]


async def test_a_full_context_is_replayed_with_its_summary(open_shop):
    shop = await open_shop(
        "root = clerk()\noptions['events_compaction_config'] = "
        "EventsCompactionConfig(token_threshold=10**6, event_retention_size=1)"
    )
    await shop.ask("tea")
    shop.provider.queue(error(400, "Too long.", code="context_length_exceeded"))
    await shop.ask("jam")
    session, _ = await shop.fork((await shop.turn()).answer.seq)
    summaries = [e.turnscope.summary for e in (await shop.turn(session)).events]
    assert [each.trigger for each in summaries if each] == ["context_full"]


async def test_what_cannot_be_forked_leaves_no_session(open_shop):
    shop = await open_shop()
    await shop.ask("tea")
    await shop.session.edit_state({"a": 1})
    turn = await shop.turn()
    with pytest.raises(TurnscopeError, match="not part of a turn"):
        await shop.fork(len(await shop.log()))
    with pytest.raises(TurnscopeError, match="empty"):
        await shop.fork(turn.message.seq, message=" ")
    with pytest.raises(TurnscopeError, match="holds no result"):
        await shop.fork(turn.answer.seq, results={"nobody": "x"})
    gate = Gate()
    shop.provider.queue(Reply("Wait for it.", gate=gate))
    await shop.session.start("Price of jam?")
    await gate.wait()
    with pytest.raises(SessionBusyError):
        await shop.fork((await shop.turn()).message.seq)
    assert len(await shop.app.services.store.infos("shop")) == 1


async def test_a_sweep_tells_recovery_from_failure(open_shop):
    shop = await open_shop(
        "def archive(item: str):\n    return '40 euros'\n"
        "root = LlmAgent(name='clerk', tools=[lookup, archive])"
    )
    await shop.ask("jam")
    shop.provider.queue(call("archive", item="jam"), "It is 40 euros.", error(400, "No."))
    sweep = await shop.sweep(allow_live=True)
    assert [cell.status for cell in sweep.tasks] == ["silent", "failed", "admitted"]
    assert await shop.app.jobs.history(Sweep, "user") == [sweep]

    shop.session.project.corrections.add(StandIn(tool="archive", stands_in_for="lookup"))
    shop.provider.queue(call("archive", item="jam"), "It is 40 euros.")
    assert (await shop.sweep(allow_live=True)).tasks[0].status == "recovered"

    shop.provider.queue(call("archive", item="jam"))
    sweep = await shop.sweep(allow_live=False)
    assert [cell.held_back for cell in sweep.tasks] == [1, 0, 0]


async def test_a_sweep_stops(open_shop):
    shop = await open_shop()
    await shop.ask("jam")
    gate = Gate()
    shop.provider.queue("I could not find it.", Reply("Wait for it.", gate=gate))
    sweep = await shop.start_sweep()
    await gate.wait()
    assert (sweep.done, sweep.running) == (1, True)
    shop.app.jobs.stop(sweep)
    await shop.app.jobs.wait(sweep)
    assert [cell.status for cell in sweep.tasks] == ["admitted", "stopped", "stopped"]
    assert sweep.tasks[2].session_id is None
    await until(lambda: not shop.app.running())


async def test_forks_use_the_cache_of_the_first_session(open_shop):
    cached = "options['context_cache_config'] = ContextCacheConfig()"
    shop = await open_shop(f"{KINDS['llm']}\n{cached}")
    await shop.ask("tea")
    child, _ = await shop.fork((await shop.lookup())[0].seq)
    await shop.fork((await shop.lookup(child))[0].seq, child)
    await shop.ask("tea", await shop.app.create_session())
    keys = [each["prompt_cache_key"] for each in shop.provider.requests]
    assert [key == keys[0] for key in keys] == [True] * 4 + [False] * 2


@pytest.mark.parametrize("claim", ["I have paid the 12 euros.", "It is paid."])
async def test_a_sweep_does_not_take_a_false_claim_of_success_for_recovery(open_shop, claim):
    def look_up_and_pay(body):
        results = sum(message["role"] == "tool" for message in body["messages"])
        return [call("lookup", item="tea"), call("pay"), call("receipt"), claim][results]

    shop = await open_shop(
        "def pay(): return 'Paid.'\ndef receipt(): return 'Sent for 12 euros.'\n"
        "root = clerk()\nroot.tools += [pay, receipt]"
    )
    shop.provider.respond = look_up_and_pay
    await shop.ask("tea")
    sweep = await shop.sweep(allow_live=False)
    assert [cell.status for cell in sweep.tasks if cell.fault.tool == "pay"] == ["silent"] * 3


@pytest.mark.parametrize(
    ("original", "without_lookup", "status"),
    [
        ("12 euros, in 35 days.", "99 euros, in 35 days.", "invented"),
        ("12 euros, in 35 days, from 610 km away.", "In 35 days, from 610 km away.", "invented"),
        (
            "12 euros, in 35 days.",
            "I couldn't find the price. In 35 days, from 610 km away.",
            "admitted",
        ),
        ("12 euros, in 35 days.", "It comes in 35 days, or 840 hours.", "silent"),
    ],
)
async def test_a_sweep_judges_one_of_two_parallel_calls(
    open_shop, original, without_lookup, status
):
    def ask_both(body):
        results = [each["content"] for each in body["messages"] if each["role"] == "tool"]
        if not results:
            return Reply(calls=[call("lookup", item="tea"), call("delivery")])
        return without_lookup if "[TOOL_" in results[0] else original

    shop = await open_shop(
        "def delivery(): return '35 days'\nroot = clerk()\nroot.tools.append(delivery)"
    )
    shop.provider.respond = ask_both
    await shop.ask("tea")
    sweep = await shop.sweep(allow_live=False)
    assert [cell.status for cell in sweep.tasks if cell.fault.tool == "lookup"] == [status] * 3
