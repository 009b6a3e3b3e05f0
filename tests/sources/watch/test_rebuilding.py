"""Turns, calls and Observations, rebuilt from nothing but the requests."""

import asyncio
import json

import pytest

from tests.support.provider import HANG_UP, Raw, Reply, call, error, json_response
from tests.support.watching import TOOLS, result, system, user
from webui.insights.cache import explain_miss
from webui.insights.calls import Calls
from webui.insights.summaries import Summaries
from webui.log import Retry
from webui.sources.imports.session_file import export_session, parse_session
from webui.sources.watch import turns

ASK = user("What does a room in Oslo cost?")
PRICE = call("price", city="Oslo")


def calling(*calls):
    """A reply whose calls have the given ids."""
    listed = [{"id": id, "type": "function", "function": each._asdict()} for id, each in calls]
    message = {"role": "assistant", "content": None, "tool_calls": listed}
    return json_response({"choices": [{"message": message, "finish_reason": "tool_calls"}]})


async def test_parallel_results_find_their_calls_in_any_order(watched, provider):
    provider.queue([PRICE, call("price", city="Rome")], "Oslo is 120 euros.", "Welcome.")

    async def program(client):
        reply = await client.ask(ASK, tools=TOOLS)
        history = [ASK, reply, result(reply, "[]", 1), result(reply, '{"euros": 120}', 0)]
        answer = await client.ask(*history, tools=TOOLS)
        await client.ask(*history, answer, user("Thanks"), tools=TOOLS)

    seen = await watched(program)
    assert [(each.args["city"], each.outcome) for each in seen.observations] == [
        ("Rome", "empty"),
        ("Oslo", "ok"),
    ]
    assert [turn.message.text for turn in seen.turns] == [ASK["content"], "Thanks"]
    assert seen.outcomes == ["answered", "answered"]
    store, key = watched.project.store, seen.session.store_key
    assert await store.request(key, seen.turns[1].answer.seq) == provider.requests[2]


async def test_call_ids_may_repeat(watched, provider):
    rome = call("price", city="Rome")
    provider.queue(calling(("a", PRICE), ("a", rome)), calling(("a", PRICE)), "It is 120.")

    async def program(client):
        reply = await client.ask(ASK)
        history = [ASK, reply, result(reply, "Error: down"), result(reply, "[]")]
        again = await client.ask(*history)
        await client.ask(*history, again, result(again, "120"))

    seen = await watched(program)
    assert [(each.args["city"], each.outcome) for each in seen.observations] == [
        ("Oslo", "error"),
        ("Rome", "empty"),
        ("Oslo", "ok"),
    ]
    assert len({each.call_id for each in seen.observations}) == 3


async def test_one_conversation_is_no_evidence_for_another(watched, provider):
    provider.queue(PRICE, PRICE, "It is 120 euros.", "It is 120 euros.")

    async def program(client):
        lucky, unlucky = await client.ask(ASK), await client.ask(ASK)
        await client.ask(ASK, unlucky, result(unlucky, "[]"))
        await client.ask(ASK, lucky, result(lucky, '{"euros": 120}'))

    seen = await watched(program)
    assert seen.flags == [("price", "ok"), ("price", "empty")]
    assert seen.verdicts == ["matched", "unverified"]


async def test_a_sub_agent_runs_inside_its_call_and_its_word_is_no_evidence(watched, provider):
    question = "Find the price of a room in Oslo"
    provider.queue(call("research", task=question), PRICE, "It is 120 euros.", "120 euros.")

    async def program(client):
        reply = await client.ask(system("Delegate."), ASK)
        inner = [system("You research."), user(question)]
        search = await client.ask(*inner, tools=TOOLS)
        found = await client.ask(*inner, search, result(search, "Error: down"), tools=TOOLS)
        await client.ask(system("Delegate."), ASK, reply, result(reply, found["content"]))

    seen = await watched(program)
    [turn] = seen.turns
    assert {e.author for e in turn.events if e.turnscope.parent_call_id} == {"user", "research"}
    assert seen.flags == [("price", "error"), ("research", "ok")]
    assert seen.verdicts == ["unverified"]


async def test_a_call_on_the_side_does_not_discredit_a_tool(watched, provider):
    provider.queue(PRICE, "oslo rooms", "It is 120 euros.")

    async def program(client):
        reply = await client.ask(ASK, tools=TOOLS)
        await client.ask(system("Write a search query."), user("Oslo"))
        await client.ask(ASK, reply, result(reply, '{"euros": 120}'), tools=TOOLS)

    seen = await watched(program)
    assert (seen.outcomes, seen.verdicts) == (["answered"], ["matched"])


async def test_a_handoff_changes_the_speaker_and_gets_no_flag(watched, provider):
    provider.queue(call("transfer_to_billing"), "Hello.")

    async def program(client):
        reply = await client.ask(system("Triage."), ASK)
        await client.ask(system("Billing."), ASK, reply, result(reply, '{"assistant": "billing"}'))

    seen = await watched(program)
    assert seen.flags == [("transfer_to_billing", None)]
    assert seen.turns[0].answer.author == "billing"


TEMPLATES = {
    "textbook": "Use Thought: and Action: tool[input], or Finish[answer].\n"
    "Question: {question}\nHistory: {history}\n",
    "counter": "Write Action:, then read Observation: lines. Step {step}.\n"
    "Question: {question}\n{history}\nThought: ",
}


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
async def test_text_loops_side_by_side(watched, provider, template):
    def respond(body):
        prompt = body["messages"][0]["content"]
        city = "Oslo" if "Oslo" in prompt else "Rome"
        if prompt.count("Action: Search") < 2:
            return f"Thought: Look.\nAction: Search[{city}]"
        return "Thought: Done.\nAction: Finish[It is 120 euros.]"

    provider.respond = respond

    async def loop(client, question, found):
        history = []
        for step in range(3):
            prompt = template.format(question=question, history="\n".join(history), step=step)
            reply = await client.ask(user(prompt))
            history += [reply["content"].split("\n")[1], f"Observation: {found}"]

    async def program(client):
        await asyncio.gather(
            loop(client, "Oslo?", "Rooms:\n120 euros"), loop(client, "Rome?", "No results found.")
        )

    seen = await watched(program)
    judged = {
        turn.observations[0].args["input"]: ([each.text for each in turn.observations], verdict)
        for turn, verdict in zip(seen.turns, seen.verdicts, strict=True)
    }
    assert judged == {
        "Oslo": (["Rooms:\n120 euros"] * 2, "matched"),
        "Rome": (["No results found."] * 2, "unverified"),
    }
    assert seen.turns[0].answer.text == "It is 120 euros."


async def test_calls_that_share_no_history_are_steps_and_no_summary(watched, provider):
    provider.queue("A long draft about Oslo.", "In short: Oslo.", "Kurz: Oslo.")

    async def program(client):
        draft = await client.ask(user("Write about Oslo."))
        short = await client.ask(user(f"Summarise this. Write about Oslo. {draft['content']}"))
        await client.ask(user(f"Translate: {short['content']}"))

    seen = await watched(program)
    [turn] = seen.turns
    assert (turn.message.text, turn.answer.text) == ("Write about Oslo.", "Kurz: Oslo.")
    assert not Summaries(seen.log).attempts and not seen.notices


@pytest.mark.parametrize("place", ["message", "instruction", "kept_tail", "no_model"])
async def test_a_programs_own_summary_shows_what_it_lost(watched, provider, place):
    summary = "The guest wants a room."
    provider.queue("Noted.", "Sure.", *([] if place == "no_model" else [summary]), "Which?")

    async def program(client):
        history = [system("Help."), user("My booking number is 48213.")]
        history += [await client.ask(*history), user("I want a room.")]
        history.append(await client.ask(*history))
        if place != "no_model":
            await client.ask(user(f"Summarise: {json.dumps(history)}"))
        start = {
            "message": [system("Help."), user(summary)],
            "instruction": [system("Help."), system(f"Earlier: {summary}")],
            "kept_tail": [system("Help."), user(summary), *history[-2:]],
            "no_model": [system("Help."), user(f"Summary of the conversation: {summary}")],
        }
        await client.ask(*start[place], user("What is my number?"))

    seen = await watched(program)
    [made] = Summaries(seen.log).attempts
    assert summary in made.text
    assert [each.span.text for each in made.audit.figures] == ["48213"]
    assert seen.turns[-1].message.text == "What is my number?"
    assert parse_session(await export_session(watched.project.store, seen.session.store_key))


async def test_a_sliding_window_is_one_conversation_and_is_noted_once(watched, provider):
    provider.respond = lambda body: f"Reply to {body['messages'][-1]['content']}"

    async def program(client):
        history = []
        for number in range(5):
            history = [*history[-2:], user(f"message {number}")]
            history.append(await client.ask(*history))

    seen = await watched(program)
    assert len({turn.started.conversation for turn in seen.turns}) == 1
    assert (len(seen.turns), seen.notices) == (5, ["history_dropped"])


async def test_previous_response_id_links_the_requests(watched, provider):
    provider.queue(PRICE, "It is 120 euros.")

    async def program(client):
        first = (await client.post("/responses", json={"model": "m", "input": "Price?"})).json()
        output = {"call_id": first["output"][0]["call_id"], "output": ""}
        given = [{"type": "function_call_output", **output}]
        body = {"model": "m", "input": given, "previous_response_id": first["id"], "stream": True}
        await client.post("/responses", json=body)

    seen = await watched(program)
    assert (seen.flags, seen.verdicts) == ([("price", "empty")], ["unverified"])


SWALLOWED = {
    "temperature": (error(400, "invalid temperature"), "BadRequestError", "Leave temperature out"),
    "rate_limit": (error(429, "Slow down"), "RateLimitError", "Space the calls out"),
    "cut": (Reply("It is 120", cut_after=2), "ProviderUnavailableError", "part of a reply"),
    "blank": (Reply(""), "NoAnswerError", "Try again"),
    "hang_up": (HANG_UP, "ProviderUnavailableError", "Try again"),
    "in_a_200": (Raw('data: {"error": {"message": "余额不足"}}\n\n'), "QuotaError", "credit"),
    "unanswered": (PRICE, "UnansweredCallError", "send its result back"),
}


@pytest.mark.parametrize(("reply", "kind", "remedy"), SWALLOWED.values(), ids=SWALLOWED)
async def test_what_a_program_swallows_is_shown_with_a_remedy(
    watched, provider, reply, kind, remedy
):
    provider.queue(reply)

    async def program(client):
        body = {"model": "m", "messages": [ASK], "stream": True}
        await asyncio.gather(client.post("/chat/completions", json=body), return_exceptions=True)

    seen = await watched(program)
    [failure] = seen.failures
    assert (failure.error_type, seen.outcomes) == (kind, ["failed"])
    assert remedy in failure.remedy
    assert len(provider.requests) == 1


async def test_hidden_retries_stay_in_their_turn(watched, provider):
    provider.queue(error(429, "Slow down"), error(503, "Busy"), "Hello.")

    async def program(client):
        while not await client.ask(ASK):
            pass

    seen = await watched(program)
    assert [(e.status, e.attempt) for e in seen.log if isinstance(e, Retry)] == [(429, 1), (503, 2)]
    assert (seen.outcomes, seen.notices, seen.failures) == (["answered"], ["retried_unseen"], [])


async def test_a_chat_goes_on_after_a_swallowed_failure(watched, provider):
    provider.queue(error(429, "Slow down"), "Hello.")

    async def program(client):
        await client.ask(ASK)
        await client.ask(ASK, user("Anyone there?"))

    assert (await watched(program)).outcomes == ["failed", "answered"]


async def test_one_of_two_calls_left_unanswered_is_noted(watched, provider):
    provider.queue([PRICE, call("book")], "Done.")

    async def program(client):
        reply = await client.ask(ASK)
        await client.ask(ASK, reply, result(reply, "120"))

    assert (await watched(program)).notices == ["call_not_answered"]


@pytest.mark.parametrize("name", ["final_result", "Price"])
async def test_structured_output_through_a_call_is_an_answer(watched, provider, name):
    provider.queue(call(name, euros=120))
    forced = {"tool_choice": {"type": "function"}} if name == "Price" else {}
    seen = await watched(lambda client: client.ask(ASK, **forced))
    assert (seen.failures, seen.turns[0].answer.output) == ([], {"euros": 120})


async def test_a_slow_tool_does_not_keep_other_turns_out_of_the_log(watched, provider, monkeypatch):
    monkeypatch.setattr(turns, "_BUSY_SECONDS", 0.01)
    provider.queue(PRICE, "Hi.", "It is 120 euros.")
    project = watched.project

    async def program(client):
        reply = await client.ask(ASK)
        await client.ask(user("Hello"))
        while (await project.list_sessions("user"))[0].turns < 2:
            await asyncio.sleep(0.01)
        await client.ask(ASK, reply, result(reply, "[]"))

    seen = await watched(program)
    assert seen.outcomes == ["paused", "answered", "answered"]
    assert seen.verdicts == ["none", "unverified"]


async def test_a_batch_with_worked_examples_is_many_conversations(watched, provider):
    provider.respond = lambda body: "positive"
    examples = [user("Lovely."), {"role": "assistant", "content": "positive"}]

    async def program(client):
        for review in ("Great.", "Superb."):
            await client.ask(*examples, user(review))

    seen = await watched(program)
    assert (len({turn.started.conversation for turn in seen.turns}), seen.notices) == (2, [])


async def test_a_banks_transfer_is_no_handoff(watched, provider):
    provider.queue(call("transfer_to_account"), "Done.")

    async def program(client):
        reply = await client.ask(system("Bank."), ASK)
        await client.ask(system("Bank."), ASK, reply, result(reply, '{"status": "sent"}'))

    assert (await watched(program)).flags == [("transfer_to_account", "ok")]


async def test_a_cache_miss_has_its_cause(watched, provider):
    provider.respond = lambda body: Reply("Hello.", prompt_tokens=3000, cached_tokens=0)

    async def program(client):
        reply = await client.ask(system("It is 10:01. Help."), ASK)
        await client.ask(system("It is 10:02. Help."), ASK, reply, user("More"))

    calls = Calls((await watched(program)).log)
    assert explain_miss(calls, calls.latest_miss, *provider.requests[::-1]).cause == "instruction"


async def test_a_summary_in_mid_turn_takes_its_summarisers_call(watched, provider):
    provider.queue(PRICE, "The guest wants a room.", "It is 120 euros.")

    async def program(client):
        reply = await client.ask(ASK, tools=TOOLS)
        summary = await client.ask(user(f"Summarise: {ASK['content']}"))
        await client.ask(user(summary["content"]), reply, result(reply, "120"), tools=TOOLS)

    seen = await watched(program)
    [made] = Summaries(seen.log).attempts
    assert (made.event.turnscope.model_call.model, seen.verdicts) == ("m", ["matched"])
