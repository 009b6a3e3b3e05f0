"""Conversations that serve one question are one turn, and the cases of a batch stay apart."""

import asyncio
import shlex
import sys

import pytest

from tests.support.provider import Reply, call, error
from tests.support.watching import PROGRAMS, TOOLS, Seen, pipeline_model, result, system, user
from webui.base.errors import TurnscopeError
from webui.experiments.setup import TurnSetup
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.fork import fork
from webui.log.notes import StepStarted

QUESTION = "What does a ticket to Oslo cost?"
PRICE = call("price", city="Oslo")


def steps_of(seen):
    return [each for each in seen.log if isinstance(each, StepStarted)]


async def research(client, question=QUESTION, role="You research."):
    start = [system(role), user(question)]
    reply = await client.ask(*start, tools=TOOLS)
    return (await client.ask(*start, reply, result(reply, "9.80 euros"), tools=TOOLS))["content"]


async def write(client, *notes, question=QUESTION):
    await client.ask(system("You write."), user(f"{question}\nNotes:\n" + "\n".join(notes)))


async def test_a_router_two_agents_and_a_writer_are_one_turn(watched, provider):
    provider.respond = pipeline_model

    async def program(client):
        await client.ask(system("You route."), user(QUESTION))
        notes = await asyncio.gather(research(client), research(client, role="You check."))
        await write(client, *notes)

    seen = await watched(program)
    [turn] = seen.turns
    one, other, writer = steps_of(seen)
    assert [e.text for e in turn.events if e.author == "user" and not e.turnscope.hidden] == [
        QUESTION
    ]
    assert (one.fed_by, other.fed_by, {*writer.fed_by}) == ([], [], {one.branch, other.branch})
    assert writer.prompt.startswith("Notes:")
    assert (turn.answer.branch, seen.verdicts) == (writer.branch, ["matched"])


@pytest.mark.parametrize("carrier", ["prompt", "instruction", "reformatted"])
async def test_a_models_earlier_words_are_no_source(watched, provider, carrier):
    provider.queue(PRICE, "The ticket costs 19.80 euros.", "It is 19.80 euros.")

    async def program(client):
        note = await research(client)
        if carrier == "instruction":
            await client.ask(system(f"You write. Notes: {note}"), user(QUESTION))
        else:
            await write(client, note if carrier == "prompt" else "price=19.8")

    seen = await watched(program)
    [verdict] = seen.judged
    assert [each.text for each in verdict.missing] == ["19.80"]


async def test_context_that_the_program_gave_is_a_source(watched, provider):
    provider.queue(PRICE, "The ticket costs 9.80 euros.", "It is 9.80 euros, and a 2.50 euros fee.")

    async def program(client):
        await write(client, await research(client), "Every booking has a fee of 2.50 euros.")

    [verdict] = (await watched(program)).judged
    assert (len(verdict.found), verdict.missing) == (2, [])


async def test_pipelines_of_a_batch_stay_apart_in_any_order(watched, provider):
    provider.respond = pipeline_model
    questions = [f"What does ticket {number} cost?" for number in (1, 12, 13)]

    async def program(client):
        notes = await asyncio.gather(*(research(client, each) for each in questions))
        for question, note in zip(questions, notes, strict=True):
            await write(client, note, question=question)

    seen = await watched(program)
    asked = {turn.message.text: len({e.branch for e in turn.events}) for turn in seen.turns}
    assert asked == dict.fromkeys(questions, 2)


async def test_the_same_question_about_other_documents_is_a_batch(watched, provider):
    provider.respond = lambda body: "The total is not stated in this document."

    async def program(client):
        for document in ("Alpha", "Beta", "Alpha"):
            await client.ask(user(f"Context: {document}\nQuestion: What is the total?"))

    assert (await watched(program)).outcomes == ["answered"] * 3


async def test_a_step_that_gathers_several_answers_joins_their_turns(watched, provider):
    provider.queue("Oslo lies at a fjord.", "Rome lies on seven hills.", "Both are capitals.")

    async def program(client):
        parts = [(await client.ask(user(f"Describe {c}.")))["content"] for c in ("Oslo", "Rome")]
        await client.ask(user(f"Compare: {parts}"))

    seen = await watched(program)
    assert [turn.answer.text for turn in seen.turns] == ["Both are capitals."]
    assert len(steps_of(seen)[-1].fed_by) == 2


async def test_a_template_gives_its_question_as_the_title_and_only_what_is_new(watched, provider):
    question, plan = "三天一共卖出了多少个苹果？", ["计算周二卖出的数量", "计算三天的总数"]
    provider.queue(str(plan).replace("'", '"'), "30", "70")

    async def program(client):
        await client.ask(user(f"你是规划专家。\n\n问题: {question}\n\n请输出计划。"))
        history = ""
        for step in plan:
            prompt = f"你是执行专家。\n# 原始问题:\n{question}\n\n{plan}\n{history}\n当前: {step}"
            history += f"结果: {(await client.ask(user(prompt)))['content']}"

    seen = await watched(program)
    planner, first, second = steps_of(seen)
    assert (await seen.session.require()).title == question
    assert [turn.answer.text for turn in seen.turns] == ["70"]
    assert second.prompt == "结果: 30\n当前: 计算三天的总数"
    assert second.fed_by == [planner.branch, first.branch]


@pytest.mark.parametrize(
    ("template", "questions"),
    [
        (
            "You are a careful travel agent. Be brief.\n\n{}\n\nThink first, then reply.",
            "What is {}?",
        ),
        (
            "你是一位细心的旅行顾问，请先想清楚再作答，不要编造任何价格。请看：{}\n"
            + "要简短。" * 9,
            "{}在哪？",
        ),
    ],
)
async def test_runs_of_a_template_without_a_label_have_their_own_titles(
    watched, provider, template, questions
):
    provider.respond = lambda body: "Hello."
    questions = [questions.format(each) for each in ("Oslo", "Rome", "Oslo", "Osaka")]
    for question in questions:
        await watched(lambda client, q=question: client.ask(user(template.format(q))))
    infos = await watched.project.list_sessions("user")
    assert [each.title for each in sorted(infos, key=lambda each: each.created)] == questions


async def test_a_failed_step_fails_the_turn_unless_it_is_retried(watched, provider):
    def program(attempts):
        async def run(client):
            for _ in range(attempts):
                await client.ask(system("You research."), user(QUESTION))
            await write(client, "none")

        return run

    provider.queue(error(429, "Slow down"), "Hello.", error(429, "Slow down"), "Found.", "Hello.")
    assert (await watched(program(1))).outcomes == ["failed"]
    assert (await watched(program(2))).outcomes == ["answered"]


async def test_a_late_step_resumes_its_turn(watched, provider):
    provider.respond = pipeline_model

    async def program(client):
        note = await research(client)
        while (await watched.project.list_sessions("user"))[0].turn_open:
            await asyncio.sleep(0.01)
        await write(client, note)

    [turn] = (await watched(program, patience=0)).turns
    assert (len(turn.runs), turn.answer.text) == (2, "In short: The ticket costs 9.80 euros.")


async def test_an_unknown_model_is_named_as_it_was_sent(watched, provider):
    provider.queue(error(404, "No such model", code="model_not_found"))
    seen = await watched(lambda client: client.ask(user("Hi")), TurnSetup(model="gpt-99"))
    assert "gpt-99" in seen.failures[0].message


async def test_an_edited_message_changes_only_the_message(watched, provider):
    provider.queue("Hello.", Reply("Bye."))
    tools = [{"type": "function", "function": {"name": "ship", "description": "shipping, hi"}}]
    seen = await watched(lambda client: client.ask(system("Say hi."), user("hi"), tools=tools))
    await (await fork(seen.session, 2, TurnSetup(message="bye"), "")).finish()
    assert provider.requests[1] == provider.requests[0] | {
        "messages": [system("Say hi."), user("bye")]
    }


PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}


@pytest.mark.parametrize(
    "content",
    [
        lambda said: f"Be brief.\nQuestion: {said}\n\nSay hi first, as in: they say hi",
        lambda said: [{"type": "text", "text": said}, PICTURE],
        lambda said: [{"type": "text", "text": each} for each in ("It is Monday.", said)],
    ],
)
async def test_a_message_is_edited_inside_a_template_or_among_blocks(watched, provider, content):
    provider.respond = lambda body: "Hello."
    seen = await watched(lambda client: client.ask(user(content("hi"))))
    message = seen.turns[0].message
    await forked(seen, message.seq, message=message.text.replace("hi", "bye"))
    assert provider.requests[1]["messages"] == [user(content("bye"))]


async def test_an_edit_that_cannot_be_placed_is_refused_and_not_ignored(watched, provider):
    provider.respond = lambda body: "Hello."
    blocks = [{"type": "text", "text": each} for each in ("It is Monday.", "hi")]
    seen = await watched(lambda client: client.ask(user(blocks)))
    again = await forked(seen, seen.turns[0].message.seq, message="bye")
    assert "cannot be edited" in again.failures[0].message and len(provider.requests) == 1


@pytest.fixture
async def pipeline(host_of, provider, monkeypatch):
    """A finished run of a real program, whose researcher feeds a writer."""
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    provider.respond = pipeline_model
    command = shlex.join([sys.executable, str(PROGRAMS / "pipeline.py"), "Hello there", QUESTION])
    session = (
        await host_of({"p/watch.yaml": f"commands: {command}"}).only_project().create_session()
    )
    await (await session.start()).wait()
    return Seen(await session.read(), session)


async def forked(seen, seq, **changes):
    rerun = await fork(seen.session, seq, TurnSetup(**changes), "a change")
    await rerun.finish()
    return Seen(await rerun.session.read(), rerun.session)


async def passes_as_a_test(seen, path):
    (await draft_test(seen.session)).save(path)
    tested = await run_test(seen.session.project, path, "recorded")
    return (tested.status, tested.differences) == ("passed", [])


async def test_a_fork_runs_the_program_on_replay_up_to_the_edit(pipeline, provider, tmp_path):
    [run] = pipeline.turns[1].tool_runs()
    provider.requests.clear()
    again = await forked(pipeline, run.seq, results={run.call.id: "7 euros"}, allow_live=True)
    assert len(again.turns) == 2
    assert again.turns[1].answer.text == "In short: The ticket costs 7 euros."
    assert len(provider.requests) == 2, "Only what follows the edit goes to the model."
    assert await passes_as_a_test(pipeline, tmp_path / "original.yaml")
    assert await passes_as_a_test(again, tmp_path / "fork.yaml")


async def test_a_fork_that_runs_the_program_can_change_its_question(pipeline):
    message = pipeline.turns[1].message
    again = await forked(pipeline, message.seq, message="And to Rome?", allow_live=True)
    assert [turn.message.text for turn in again.turns] == ["Hello there", "And to Rome?"]


async def test_a_fork_without_the_program_says_what_it_lacks(pipeline):
    [run] = pipeline.turns[1].tool_runs()
    again = await forked(pipeline, run.seq, results={run.call.id: "7 euros"})
    assert again.notices == ["part_of_run"]
    with pytest.raises(TurnscopeError, match="did not run the program"):
        await draft_test(again.session)
