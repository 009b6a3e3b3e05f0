"""What a trace becomes."""

import itertools
import json

import pytest
from opentelemetry.trace import StatusCode

from tests.support.provider import Reply, call
from tests.support.traces import (
    ANSWER,
    FARES,
    QUESTION,
    Recorder,
    as_json,
    as_protobuf,
    clerk_spans,
    pydantic_agent,
)
from webui.insights.steps import Steps
from webui.log import Event
from webui.sources.imports import export_session, import_session


async def log_of(project):
    [info] = await project.list_sessions("user")
    return info, await project.store.read(info.key)


def outcomes(turn):
    return [(each["tool"], each["outcome"]) for each in turn["calls"]]


@pytest.mark.parametrize("encode", [as_protobuf, as_json])
async def test_a_trace_becomes_a_turn_with_its_facts(encode, provider, read, project):
    [[turn]] = await read(encode(await clerk_spans(provider)))
    assert (turn["user"], turn["answer"], turn["verdict_label"]) == (QUESTION, ANSWER, "matched")
    [made] = turn["calls"]
    assert (made["agent"], made["arguments"]) == ("clerk", {"item": "ticket"})
    assert made["seconds"] >= 0.01 and json.loads(made["result"]) == FARES

    info, log = await log_of(project)
    first, second = (e for e in log if isinstance(e, Event) and e.turnscope.model_call)
    assert first.usage_metadata.cached_content_token_count == 1536
    request = await project.store.request(info.key, second.seq)
    assert [each["role"] for each in request["messages"]] == ["system", "user", "assistant", "tool"]
    assert request["tools"][0]["function"]["name"] == "lookup"
    exported = await export_session(project.store, info.key)
    copy = await import_session(project.store, exported, app_name="other", user_id="ann")
    assert await project.store.request(copy.key, second.seq) == request


@pytest.mark.parametrize(("result", "outcome"), [([], "empty"), ("Error: it is down", "error")])
async def test_a_result_that_no_span_calls_a_failure_is_flagged(result, outcome, provider, read):
    [[turn]] = await read(as_protobuf(await clerk_spans(provider, result)))
    assert (outcomes(turn), turn["verdict"]) == ([("lookup", outcome)], "unverified")


async def test_a_tool_that_raises_fails_the_turn_once_with_its_traceback(provider, read):
    [[turn]] = await read(as_protobuf(await clerk_spans(provider, ConnectionError("it is down"))))
    assert (turn["outcome"], outcomes(turn)) == ("failed", [("lookup", "error")])
    assert [each["kind"] for each in turn["problems"]] == ["failure", "failed_call"]
    assert all("raise result" in each["traceback"] for each in turn["problems"])


async def test_without_content_nothing_is_green_and_the_switch_is_named(provider, read):
    [[turn]] = await read(as_protobuf(await clerk_spans(provider, include_content=False)))
    assert (turn["verdict"], outcomes(turn)) == (None, [("lookup", None)])
    assert "CAPTURE_MESSAGE_CONTENT" in turn["problems"][0]["evidence"][0]["text"]


async def test_spans_in_any_order_and_twice_give_the_same_turn(provider, read, project):
    spans = await clerk_spans(provider)
    whole = await read(as_protobuf(spans))
    for order in itertools.islice(itertools.permutations(spans), 0, None, 5):
        await project.store.delete((await log_of(project))[0].key)
        assert await read(*(as_protobuf([each]) for each in (*order, order[0]))) == whole


async def test_with_no_root_the_turn_is_unfinished_until_it_comes(provider, read, project):
    *children, root = await clerk_spans(provider)
    [[turn]] = await read(as_protobuf(children))
    assert (turn["outcome"], turn["verdict"]) == ("interrupted", None)
    assert outcomes(turn) == [("lookup", "ok")]
    await project.store.rename((await log_of(project))[0].key, "Mine")
    [[turn]] = await read(as_protobuf([root]))
    assert (turn["verdict"], turn["problems"]) == ("matched", [])
    assert (await log_of(project))[0].title == "Mine"


async def test_a_sub_agent_is_a_step_and_a_conversation_is_a_session(provider, read, project):
    def lookup(item: str):
        return FARES

    async def ask_clerk(question: str):
        return (await clerk.run(question)).output

    recorder = Recorder()
    clerk = pydantic_agent(provider, recorder, [lookup])
    manager = pydantic_agent(provider, recorder, [ask_clerk], name="manager")
    provider.queue(Reply(calls=[call("ask_clerk", question="Find the price.")]))
    provider.queue(Reply(calls=[call("lookup", item="ticket")]), Reply("It is 14.50 euros."))
    provider.queue(Reply(ANSWER), Reply("Still 14.50 euros."))
    first = await manager.run(QUESTION)
    await manager.run("And today?", message_history=first.all_messages())

    *earlier, model_call, root = recorder.spans
    [turns] = await read(as_protobuf([model_call, root]), as_protobuf(earlier))
    assert [(each["user"], each["verdict_label"]) for each in turns] == [
        (QUESTION, "matched"),
        ("And today?", "matched"),
    ]
    assert outcomes(turns[0]) == [("ask_clerk", "ok"), ("lookup", "ok")]
    top = Steps((await log_of(project))[1]).turns[0]
    assert (top.name, [each.name for each in top.children]) == ("manager", ["clerk"])


async def test_a_pipeline_has_steps_and_a_models_words_are_no_source(provider, read, project):
    def lookup(item: str):
        return FARES

    recorder = Recorder()
    invented = "The notes say that it costs 19.80 euros, or 23.40 on Sundays."
    provider.queue(Reply(calls=[call("lookup", item="ticket")]), Reply(invented), Reply(invented))
    with recorder.span("report"):
        notes = await pydantic_agent(provider, recorder, [lookup]).run(QUESTION)
        await pydantic_agent(provider, recorder, name="writer").run(f"Write up:\n{notes.output}")
    [[turn]] = await read(as_protobuf(recorder.spans))
    assert (turn["user"], turn["verdict"]) == (QUESTION, "unverified")
    clerk, writer = Steps((await log_of(project))[1]).turns[0].children
    assert (clerk.name, writer.name, writer.fed_by) == ("clerk", "writer", [clerk])


@pytest.mark.parametrize(("is_retried", "outcome"), [(True, "answered"), (False, "failed")])
async def test_a_failed_model_call_fails_the_run_unless_it_is_retried(is_retried, outcome, read):
    recorder = Recorder()
    with recorder.span("run", {"openinference.span.kind": "AGENT"}):
        with recorder.span("llm", openinference_call([("user", "Hi")])) as span:
            span.set_status(StatusCode.ERROR, "Too many requests")
        with recorder.span(
            "llm", openinference_call([("user", "Hi" if is_retried else "Go")], "Ok")
        ):
            pass
    [[turn]] = await read(as_protobuf(recorder.spans))
    assert turn["outcome"] == outcome
    assert "Too many requests" in turn["problems"][0]["evidence"][0]["text"]


def openinference_call(prompt, reply=None):
    attributes = {"openinference.span.kind": "LLM"}
    for side, messages in (("input", prompt), ("output", [("assistant", reply)] if reply else [])):
        for at, (role, content) in enumerate(messages):
            fields = {
                "role": role,
                **(content if isinstance(content, dict) else {"content": content}),
            }
            attributes |= {f"llm.{side}_messages.{at}.message.{k}": v for k, v in fields.items()}
    return attributes


@pytest.mark.parametrize("order", [1, -1])
async def test_model_calls_that_are_traces_of_their_own_make_one_turn(order, read):
    named = {"id": "c1", "function.name": "lookup", "function.arguments": '{"item": "ticket"}'}
    asking = {f"tool_calls.0.tool_call.{name}": each for name, each in named.items()}
    history = [("user", QUESTION), ("assistant", asking)]
    history.append(("tool", {"tool_call_id": "c1", "content": "[]"}))
    recorder = Recorder()
    for attributes in (
        openinference_call(history[:1], asking),
        openinference_call(history, ANSWER),
    ):
        with recorder.span("ChatCompletion", attributes):
            pass
    first, second = recorder.spans[::order]
    [[turn]] = await read(as_protobuf([first]))
    assert turn["outcome"] == ("interrupted" if order == 1 else "answered")
    [[turn]] = await read(as_protobuf([second]))
    assert (outcomes(turn), turn["verdict"]) == ([("lookup", "empty")], "unverified")
    assert turn["calls"][0]["seconds"] is None


async def test_the_answer_is_what_the_program_returned(read):
    recorder = Recorder()
    values = {"input.value": '{"question": "Price?"}', "output.value": '{"answer": "It is 12."}'}
    with (
        recorder.span("graph", {"openinference.span.kind": "CHAIN", **values}),
        recorder.span("llm", openinference_call([("user", "Answer this.")], "It is 7.")),
    ):
        pass
    [[turn]] = await read(as_protobuf(recorder.spans))
    assert (turn["user"], turn["answer"]) == ("Price?", "It is 12.")


async def test_the_tool_that_ends_a_sub_agents_loop_is_no_source(read):
    def tool(name, given, result):
        values = {"input.value": json.dumps(given), "output.value": result}
        return recorder.span(name, {"openinference.span.kind": "TOOL", **values})

    recorder = Recorder()
    with recorder.span("manager", {"openinference.span.kind": "AGENT", "output.value": ANSWER}):
        with tool("ask_clerk", {}, ANSWER), tool("submit", {"answer": ANSWER}, ANSWER):
            pass
        with tool("clock", {}, "It is noon."):
            pass
    [[turn]] = await read(as_protobuf(recorder.spans))
    assert outcomes(turn) == [("ask_clerk", "ok"), ("clock", "ok")]
    assert turn["figures_without_source"] == ["14.50"]


async def test_spans_of_no_convention_are_shown_as_unread(read, project):
    recorder = Recorder()
    with recorder.span("GET /health"):
        pass
    assert await read(as_protobuf(recorder.spans)) == [[]]
    [notice] = (await log_of(project))[1]
    assert notice.code == "trace_not_read" and "GET /health" in notice.message


async def test_keys_are_hidden_and_spans_go_with_their_session(provider, read, project):
    import zlib

    from webui.log.storage.rows import fetch_all

    async def stored():
        rows = await project.services.database.read(
            lambda db: fetch_all(db, "SELECT body FROM spans")
        )
        return b"".join(zlib.decompress(body) for (body,) in rows).decode()

    known, named, sent = "sk-" + "a1B2" * 8, "own" + "7Qx9" * 4, "gate" + "3Zk8" * 4
    recorder = Recorder()
    attributes = openinference_call([("user", f"Use {known}")], f"I saw {named} and {sent}.")
    attributes["llm.invocation_parameters"] = json.dumps({"api_key": named})
    attributes["http.request.header.x-api-key"] = [sent]
    with recorder.span("llm", attributes):
        pass
    [[turn]] = await read(as_protobuf(recorder.spans))
    info, _ = await log_of(project)
    kept = await stored() + (await export_session(project.store, info.key)).decode()
    assert turn["answer"] == "I saw [redacted] and [redacted]."
    assert "Use [redacted]" in await stored() and not any(e in kept for e in (known, named, sent))
    await project.store.delete(info.key)
    assert await stored() == ""


@pytest.mark.parametrize(
    "junk", ["[1, {", "[[]]", '[{"role": 7, "parts": [null, 3]}]', 5, "[" * 300]
)
async def test_attributes_of_the_wrong_shape_still_give_a_turn(junk, read):
    names = ("input.messages", "output.messages", "tool.definitions", "usage.input_tokens")
    names += ("system_instructions", "tool.call.arguments", "response.finish_reasons")
    recorder = Recorder()
    junked = {f"gen_ai.{name}": junk for name in names}
    with recorder.span("agent", junked | {"gen_ai.operation.name": "invoke_agent"}):
        for operation in ("chat", "execute_tool"):
            with recorder.span(operation, junked | {"gen_ai.operation.name": operation}):
                pass
    [[turn]] = await read(as_protobuf(recorder.spans))
    assert len(turn["calls"]) == 1 and "could not be read" not in json.dumps(turn)
