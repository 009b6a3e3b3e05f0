"""Results that come back as text, whatever the form of the call."""

import pytest

from tests.support.provider import call
from tests.support.watching import TOOLS, system, user
from webui.experiments.faults import Fault
from webui.experiments.setup import TurnSetup

ASK = user("What does a ticket cost?")
ANSWER = "It costs 120 euros."
CODE_AGENT = system("Write code, and end with final_answer(answer).\ndef price(city: str) -> str")
REACT = system("Reply with Thought: and Action:, and wait for the Observation:.")
PLAIN = system("You can look prices up.")


def said(text):
    return {"role": "assistant", "content": text}


@pytest.mark.parametrize(
    ("instruction", "reply", "label", "answer"),
    [
        (PLAIN, "[TOOL_CALL:price:city=Oslo]", "工具执行结果：\n", ANSWER),
        (PLAIN, "I will look. [price: Oslo]", "Result: ", ANSWER),
        (PLAIN, "price[Oslo]", "Tool price returned: ", ANSWER),
        (PLAIN, '[price(city="Oslo")]', "[Tool result] ", ANSWER),
        (PLAIN, "Action: price: Oslo\nPAUSE", "Observation: ", ANSWER),
        (PLAIN, "Action: price[Oslo]", "Observation: ", f"Action: Finish[{ANSWER}]"),
        (
            PLAIN,
            '<tool_call>{"name": "price", "arguments": {"city": "Oslo"}}</tool_call>',
            "<tool_response>\n",
            ANSWER,
        ),
        (REACT, "Action: price[Oslo]", "", f"Action: Finish[{ANSWER}]"),
        (
            REACT,
            'Thought: Look.\nAction: price\nAction Input: {"city": "Oslo"}',
            "Observation: ",
            f"Thought: Done.\nAnswer: {ANSWER}",
        ),
        (
            CODE_AGENT,
            "Thought: Look.\n<code>\nprint(price('Oslo'))\n",
            "Observation:\n",
            f"<code>\ntext = {ANSWER!r}\nfinal_answer(text)\n</code>",
        ),
    ],
)
@pytest.mark.parametrize(("found", "flag"), [("120 euros", "ok"), ("Error: it is down", "error")])
async def test_a_call_in_text_is_answered_in_a_user_message(
    watched, provider, instruction, reply, label, answer, found, flag
):
    provider.queue(reply, answer)

    async def program(client):
        await client.ask(instruction, ASK)
        await client.ask(instruction, ASK, said(reply), user(label + found))

    seen = await watched(program)
    [observation] = seen.observations
    assert (seen.flags, observation.text) == ([("price", flag)], found)
    assert seen.verdicts == ["matched" if flag == "ok" else "unverified"]
    assert seen.turns[0].answer.text == ANSWER
    assert observation.duration is None and observation.gap > 0


async def test_a_rebuilt_prompt_need_not_describe_its_protocol(watched, provider):
    provider.queue("price[Oslo]", ANSWER)

    async def program(client):
        await client.ask(ASK)
        await client.ask(user(f"{ASK['content']}\nprice[Oslo]\nResult: No results found."))

    seen = await watched(program)
    assert (seen.flags, seen.verdicts) == ([("price", "empty")], ["unverified"])


async def test_calls_by_protocol_share_out_a_result_in_text(watched, provider):
    calls = [call("price", city="Oslo"), call("price", city="Rome")]
    provider.queue(calls, call("final_answer", answer=ANSWER))

    async def program(client):
        await client.ask(ASK, tools=TOOLS, tool_choice="required")
        results = user("Observation:\n120 euros\n[]")
        await client.ask(ASK, said("Calling tools: …"), results, tools=TOOLS)

    seen = await watched(program)
    assert seen.flags == [("price", "ok"), ("price", "empty")]
    assert [turn.answer.text for turn in seen.turns] == [ANSWER]


async def test_a_fault_replaces_each_of_two_equal_results(watched, provider):
    provider.queue([call("price", city="Oslo"), call("price", city="Rome")], ANSWER)

    async def program(client):
        await client.ask(ASK, tools=TOOLS)
        await client.ask(ASK, said("Calling."), user("Observation:\n120\n120"), tools=TOOLS)

    await watched(program, TurnSetup(faults=[Fault.parse("price=empty")]))
    assert provider.requests[-1]["messages"][-1]["content"] == "Observation:\n[]\n[]"


async def test_an_error_may_be_added_to_the_question(watched, provider):
    provider.queue(call("price", city="Oslo"), call("final_answer", answer=ANSWER))

    async def program(client):
        for more in ("", "\nError:\nError executing tool 'price': it is down"):
            await client.ask(user(ASK["content"] + more), tools=TOOLS, tool_choice="required")

    seen = await watched(program)
    assert (seen.flags, seen.verdicts) == ([("price", "error")], ["unverified"])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("```python\nprint(total(1))\n```", "Output: 3. Why?"),
        ("```python\nprint(total(1))\n```", "Error: total is not defined"),
        ("Use total(prices)", "Error: total is not defined"),
        ("Use total(prices)", "And for two?"),
        ("It is cheap.", "Result: I bought one."),
    ],
)
async def test_a_persons_next_message_is_no_result(watched, provider, reply, words):
    provider.queue(reply, "I see.")

    async def program(client):
        await client.ask(ASK)
        await client.ask(ASK, said(reply), user(words))

    seen = await watched(program)
    assert (seen.flags, [turn.message.text for turn in seen.turns]) == ([], [ASK["content"], words])


async def test_an_agent_that_code_calls_is_a_sub_agent(watched, provider):
    code, task = (
        "<code>\nprint(clerk('Find the price in Oslo.'))\n</code>",
        "Find the price in Oslo.",
    )
    provider.queue(code, call("price", city="Oslo"), "120 euros", f"<code>final_answer({ANSWER!r})")

    async def program(client):
        await client.ask(CODE_AGENT, ASK)
        inner = system("You are the clerk."), user(f"From your manager: {task}")
        await client.ask(*inner, tools=TOOLS)
        await client.ask(*inner, said("Calling."), user("Observation: []"), tools=TOOLS)
        await client.ask(CODE_AGENT, ASK, said(code), user("Observation: 120 euros"))

    seen = await watched(program)
    assert (seen.flags, seen.verdicts) == ([("price", "empty"), ("code", "ok")], ["unverified"])
