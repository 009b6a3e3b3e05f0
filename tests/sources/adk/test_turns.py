"""Apps of the real google-adk package, against a model server on loopback."""

import base64
import json

import pytest

from tests.support.adk_apps import adk_files
from tests.support.hosts import answer, until
from tests.support.provider import Gate, Provider, Raw, Reply, call, error
from webui.experiments.setup import TurnSetup
from webui.insights.calls import Calls
from webui.insights.verdicts import Verdicts
from webui.lab.evals.files import path_for
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.fork import fork
from webui.log.turns import Turns
from webui.runtime.events import CompactionFailed, Event, Notice, PendingCalls, Retry, TurnEnded
from webui.runtime.types import Content, FunctionResponse, Part

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")


async def say(session, message=None, outcome="answered", **options):
    turn = await session.start(message, **options)
    result = await turn.wait()
    assert result.outcome == outcome, result.error
    return turn


async def log_of(session):
    return await session.project.services.store.read(session.store_key)


async def request_of(session, seq):
    return await session.project.services.store.request(session.store_key, seq)


def events(entries):
    return [entry for entry in entries if isinstance(entry, Event)]


def observations(entries):
    return [each for event in events(entries) for each in event.turnscope.observations or ()]


def failures(entries):
    return [event.turnscope.failure for event in events(entries) if event.turnscope.failure]


def reply_to(turn, response):
    [pending] = PendingCalls(events(turn.entries)).values()
    result = FunctionResponse(id=pending.call.id, name=pending.call.name, response=response)
    return Content(role="user", parts=[Part(function_response=result)])


def texts(request):
    return [message.get("content") for message in request["messages"][1:]]


@pytest.mark.parametrize("streaming", [True, False])
async def test_requests_and_results_are_logged_as_they_were_sent(adk_app, provider, streaming):
    asked = [call("stock", item=item) for item in ("tea", "gold", "moon")]
    provider.queue(
        asked, Reply("417 on shelf 25, until 19:30.", prompt_tokens=900, cached_tokens=512)
    )
    session = await adk_app("shop").create_session()
    turn = await say(session, "Tea?", streaming=streaming)

    log = await log_of(session)
    assert [entry.to_json() for entry in log] == [entry.to_json() for entry in turn.entries]
    calls = Calls(log).answered
    assert [await request_of(session, each.seq) for each in calls] == provider.requests
    assert (calls[1].cached, calls[1].record.base_url) == (512, provider.url)
    assert [each.text for each in observations(log)] == texts(provider.requests[1])[2:]
    assert [each.outcome for each in observations(log)] == ["ok", "error", "empty"]
    assert all(each.duration is not None for each in observations(log))
    figures = Verdicts(log)[log[-1].answer_seq].figures
    assert [figure.text for figure in figures if figure.source] == ["417", "25", "19:30"]
    partials = [each.text async for each in turn if isinstance(each, Event) and each.partial]
    assert "".join(partials) == ("417 on shelf 25, until 19:30." if streaming else "")


@pytest.mark.parametrize("name", ["shop", "line", "boss"])
async def test_a_tool_that_raises_is_flagged_and_fails_the_turn(adk_app, provider, name):
    provider.queue(*[call("clerk", request="Go")][: name == "boss"], call("stock", item="bomb"))
    session = await adk_app(name).create_session()
    turn = await say(session, "Bomb?", "failed")

    raised = observations(turn.entries)[0]
    assert (raised.tool, raised.outcome, raised.args) == ("stock", "error", {"item": "bomb"})
    assert "never read this" in raised.text
    assert "raise ValueError" in raised.traceback
    [failure] = failures(e for e in events(turn.entries) if not e.turnscope.hidden)
    assert "the shelf fell over" in failure.traceback
    for each in (raised.traceback, failure.traceback):
        assert each.splitlines()[1].endswith("in stock")

    provider.respond = lambda body: "Fine."
    await say(session, "And now?")
    assert "fell over" not in json.dumps(provider.requests)


@pytest.mark.parametrize("name", ["shop", "line"])
async def test_stop_keeps_the_text_but_does_not_give_it_to_adk(adk_app, provider, name):
    provider.queue(Reply("Half an answer", gate=Gate(after=1)))
    session = await adk_app(name).create_session()
    turn = await session.start("Hello")
    await until(lambda: turn.live.read({})[1])
    turn.stop()
    assert (await turn.wait()).outcome == "stopped"
    [cut] = [event for event in events(turn.entries) if event.turnscope.cut == "stopped"]
    assert cut.text == "Half"
    assert await request_of(session, cut.seq) == provider.requests[0]
    assert not any(event.error_code for event in events(turn.entries))

    provider.respond = lambda body: "Whole."
    await say(session, "Again")
    assert texts(provider.requests[1]) == ["Hello", "Again"]


@pytest.mark.parametrize("name", ["shop", "line"])
async def test_a_model_failure_keeps_its_request_and_can_be_resumed(adk_app, provider, name):
    provider.queue(error(429, "slow", headers={"retry-after-ms": "1"}), error(400, "too hot"))
    session = await adk_app(name).create_session()
    turn = await say(session, "Hello", "failed")

    [retry] = [entry for entry in turn.entries if isinstance(entry, Retry)]
    assert (retry.cause, retry.author) == ("rate_limit", "clerk")
    [failed] = [event for event in events(turn.entries) if event.error_code]
    assert "too hot" in failed.turnscope.failure.message
    assert failed.turnscope.model_call.attempts == 2
    assert await request_of(session, failed.seq) == provider.requests[1]

    provider.respond = lambda body: "Hi."
    resumed = await say(session, invocation_id=turn.invocation_id)
    assert (resumed.entries[0].number, resumed.entries[0].resumed) == (1, True)
    assert not (await say(session, invocation_id=turn.invocation_id)).entries


@pytest.mark.parametrize("streaming", [True, False])
async def test_a_blank_reply_is_no_answer(adk_app, provider, streaming):
    provider.queue("")
    await say(await adk_app("shop").create_session(), "Hello", "failed", streaming=streaming)


async def test_stop_ends_a_hanging_tool_and_the_turn_can_be_resumed(adk_app, provider):
    provider.queue(call("odd", kind="hang"), "It was stopped.")
    session = await adk_app("odd").create_session()
    turn = await session.start("Go")
    await until(lambda: any(event.get_function_calls() for event in events(turn.entries)))
    turn.stop()
    assert (await turn.wait()).outcome == "stopped"
    [aborted] = observations(turn.entries)

    resumed = await say(session, invocation_id=turn.invocation_id)
    assert (await resumed.wait()).answer.text == "It was stopped."
    assert texts(provider.requests[1])[-1] == aborted.text


@pytest.mark.parametrize(
    ("kind", "outcome"),
    [("nan", "answered"), ("surrogate", "answered"), ("cycle", "failed"), ("exit", "failed")],
)
async def test_the_session_goes_on_after_an_odd_result(adk_app, provider, kind, outcome):
    provider.queue(call("odd", kind=kind))
    provider.respond = lambda body: "Fine."
    session = await adk_app("odd").create_session()
    turn = await say(session, "Go", outcome)
    assert turn.entries[-1].outcome == outcome
    await say(session, "And now?")


async def test_a_broken_stream_keeps_its_text(adk_app, provider):
    provider.queue(Reply("Half an answer", cut_after=2))
    turn = await say(await adk_app("shop").create_session(), "Hello", "failed")
    assert [failure.partial_text for failure in failures(turn.entries)] == ["Half an"]


async def test_what_callbacks_cover_up_still_shows(adk_app, provider):
    session = await adk_app("guarded").create_session()
    assert not Calls((await say(session, "forbidden")).entries).by_seq

    provider.queue(call("stock", item="bomb"), error(400, "too hot"))
    turn = await say(session, "Bomb?")
    [result] = observations(turn.entries)
    assert (result.outcome, result.text) == ("error", '{"count": 0}')
    [notice] = [entry for entry in turn.entries if isinstance(entry, Notice)]
    assert "too hot" in notice.message


async def test_a_summary_follows_the_answer_and_outlives_a_restart(adk_app, provider):
    provider.queue("One.", "Two.", "They counted.", "Three.")
    session = await adk_app("brief").create_session()
    await say(session, "1")
    *_, ended, summary = (await say(session, "2")).entries
    assert isinstance(ended, TurnEnded)
    covered = summary.turnscope.summary
    assert (covered.first_seq, covered.last_seq, covered.event_count) == (2, 7, 4)
    assert await request_of(session, summary.seq) == provider.requests[2]

    await say(adk_app("brief").session("user", session.id), "3")
    assert texts(provider.requests[3]) == ["They counted.", "3"]


@pytest.mark.parametrize(
    ("reply", "words"), [(error(400, "not today"), "not today"), ("", "blank")]
)
async def test_a_failed_summary_shows(adk_app, provider, reply, words):
    provider.queue("One.", "Two.", reply)
    session = await adk_app("brief").create_session()
    await say(session, "1")
    note = (await say(session, "2")).entries[-1]
    assert isinstance(note, CompactionFailed)
    assert words in note.failure.message


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        ({"confirmed": True}, "ok"),
        ({"confirmed": False}, "error"),
        ({"response": '{"confirmed": true}'}, "ok"),
        ({"confirmed": "false"}, "error"),
    ],
)
@pytest.mark.parametrize("name", ["shop", "line"])
async def test_an_approval_outlives_a_restart(adk_app, provider, name, response, outcome):
    provider.queue(call("refund", amount=30))
    provider.respond = lambda body: "Done."
    session = await adk_app(name).create_session()
    paused = await say(session, "Refund", "paused")
    assert [each.outcome for each in observations(paused.entries)] == [None]

    restarted = adk_app(name).session("user", session.id)
    resumed = await say(restarted, reply_to(paused, response))
    assert resumed.invocation_id == paused.invocation_id
    result = observations(resumed.entries)[-1]
    assert (result.outcome, result.text) == (outcome, texts(provider.requests[1])[-1])
    *_, run = Turns([*paused.entries, *resumed.entries])[0].tool_runs()
    assert run.confirmed is (outcome == "ok")


async def test_state_artifacts_memory_and_rewind(adk_app, provider):
    app = adk_app("shop")
    session = await app.create_session()
    provider.queue(call("note", text="a"), "Noted.", call("note", text="b"), "Noted.", "Yes.")
    await say(session, "My parrot is Polly")
    second = await say(session, "Note b")
    assert observations(second.entries)[0].value == {"before": "fbff61"}

    await session.rewind(second.invocation_id)
    assert await app.services.store.state(session.store_key) == {"note": "a", "user:note": "b"}
    saved = await app.services.artifacts.load_artifact(**session.key, filename="note.bin")
    assert saved.inline_data.data == b"\xfb\xffa"
    await session.edit_state({"note": "edited"})
    await say(session, "Still there?")
    assert "Note b" not in texts(provider.requests[-1])
    assert "Note: edited" in provider.requests[-1]["messages"][0]["content"]

    provider.queue(call("recall", query="parrot"), "Polly.")
    await answer(app, "Its name?")
    assert "My parrot is Polly" in texts(provider.requests[-1])[-1]


async def test_parallel_agents_each_get_their_own_request(adk_app, provider):
    provider.respond = lambda body: Reply("one two three", delay=0.02)
    session = await adk_app("line").create_session()
    calls = Calls((await say(session, "Go")).entries).answered
    assert sorted(each.agent for each in calls) == ["ann", "bob", "clerk"]
    for each in calls:
        request = await request_of(session, each.seq)
        assert request in provider.requests
        assert f'"{each.agent}"' in request["messages"][0]["content"]


async def test_an_agent_tool_shows_its_inner_events(adk_app, provider):
    provider.queue(call("clerk", request="Tea?"), call("stock", item="tea"), "417, or 999.", "999.")
    session = await adk_app("boss").create_session()
    turn = await say(session, "Tea?")
    inner, outer = observations(turn.entries)
    nested = [event for event in events(turn.entries) if event.turnscope.hidden]
    assert [event.turnscope.parent_call_id for event in nested] == [outer.call_id] * 3
    assert (inner.tool, outer.from_agent) == ("stock", True)
    calls = Calls(turn.entries).answered
    assert [await request_of(session, each.seq) for each in calls] == provider.requests
    assert Verdicts(turn.entries)[turn.entries[-1].answer_seq].kind == "partial"


async def test_a_workflow_has_a_graph_pauses_and_fails_loudly(adk_app, provider):
    app = adk_app("flow")
    edges = [(edge.source, edge.target, edge.route) for edge in (await app.load()).root.edges]
    assert edges == [("START", "sort", None), ("sort", "ask", "ask"), ("ask", "writer", None)]
    session = await app.create_session()
    paused = await say(session, "Go", "paused")

    provider.queue("Tea is a leaf.")
    resumed = await say(
        adk_app("flow").session("user", session.id), reply_to(paused, {"result": "tea"})
    )
    assert (await resumed.wait()).answer.text == "Tea is a leaf."
    [made] = Calls(resumed.entries).answered
    assert await request_of(session, made.seq) == provider.requests[0]

    [failure] = failures((await say(await app.create_session(), "crash", "failed")).entries)
    assert 'raise KeyError("unsortable")' in failure.traceback
    assert failure.traceback.splitlines()[1].endswith("in sort")


async def test_gemini_gets_its_thought_signatures_back_after_a_restart(adk_app, provider):
    signature = base64.b64encode(b"\xfb\xff\x00signed").decode()
    asking = {"functionCall": {"name": "stock", "args": {"item": "tea"}}}
    answers = [{"text": text} for text in ("417.", "Yes.", "Still 417.")]
    parts = iter([asking | {"thoughtSignature": signature}, *answers])

    def gemini(request):
        candidate = {"content": {"role": "model", "parts": [next(parts)]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 90, "cachedContentTokenCount": 40}
        return Raw(f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n")

    provider.other = gemini
    session = await adk_app("gemini").create_session()
    turn = await say(session, "Tea?")
    await say(adk_app("gemini").session("user", session.id), "Sure?")
    before, after = (each.body["contents"] for each in provider.received[1:])
    assert after[: len(before)] == before
    assert (
        base64.urlsafe_b64decode(after[1]["parts"][0]["thoughtSignature"]) == b"\xfb\xff\x00signed"
    )

    _, last = Calls(turn.entries).answered
    assert (last.record.model, last.record.base_url, last.cached) == ("gemini-3-pro", None, 40)
    rebuilt = await request_of(session, last.seq)
    assert [message["role"] for message in rebuilt["messages"]][1:] == ["user", "assistant", "tool"]
    assert rebuilt["tools"][0]["function"]["parameters"]["required"] == ["item"]

    rerun = await fork(session, last.seq, TurnSetup(), "again")
    assert (await rerun.finish()).answer.text == "Still 417."
    assert provider.received[-1].body["contents"] == before

    path = path_for(session.project, "gemini")
    (await draft_test(session.project.session("user", session.id))).save(path)
    assert (await run_test(session.project, path, "recorded")).report() == ""


async def test_each_app_has_its_own_key_and_none_is_logged(host_of, provider):
    with Provider() as other:
        host = host_of(adk_files(provider, "shop") | adk_files(other, "brief"))
        other.queue("Hi.")
        provider.queue(call("stock", item=provider.key), error(401, f"Bad key {provider.key}"))
        assert await answer(host.project("brief")) == "Hi."
        session = await host.project("shop").create_session()
        turn = await say(session, "Hello", "failed")
        for each in (provider, other):
            assert {r.headers["authorization"] for r in each.received} == {f"Bearer {each.key}"}
    assert "Bad key [redacted]" in failures(turn.entries)[0].message
    stored = [
        path.read_bytes()
        for path in host.project("shop").data_dir.glob("sessions.db*")
        if path.is_file()
    ]
    assert b"Bad key" in b"".join(stored)
    assert provider.key.encode() not in b"".join(stored)


async def test_a_refused_turn_stores_nothing(adk_app):
    session = await adk_app("shop").create_session()
    stray = Content(parts=[Part(function_response=FunctionResponse(id="x", name="stock"))])
    for kind, words, options in [
        (ValueError, "not found", {"message": stray}),
        (ValueError, "empty", {"message": " "}),
        (ValueError, "no turn", {"invocation_id": "e-invented"}),
    ]:
        with pytest.raises(kind, match=words):
            await session.start(**options)
    assert await log_of(session) == []


async def test_mcp_results_and_a_tool_that_returns_nothing_are_flagged_rightly(host_of, provider):
    server = """
        from mcp.server.mcpserver import MCPServer
        server = MCPServer("shelf")

        @server.tool()
        def look(item: str) -> str:
            return {"tea": "12 left", "gold": ""}[item]

        server.run()
    """
    files = adk_files(provider, "shop") | {"shop/shelf.py": server}
    files["shop/agent.py"] += """
import pathlib, sys
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
from mcp import StdioServerParameters

def ring() -> None: ...

script = str(pathlib.Path(__file__).with_name("shelf.py"))
shelf = StdioServerParameters(command=sys.executable, args=[script])
connection = StdioConnectionParams(server_params=shelf, timeout=90)
clerk.tools = [McpToolset(connection_params=connection), ring]
"""
    looks = [call("look", item=item) for item in ("tea", "gold", "bomb")]
    provider.queue([*looks, call("ring")], "Done.")
    turn = await (await host_of(files).project("shop").create_session()).start("Look.")
    await turn.wait()
    events = [entry for entry in turn.entries if isinstance(entry, Event)]
    outcomes = [each.outcome for event in events for each in event.turnscope.observations or ()]
    assert outcomes == ["ok", "empty", "error", "ok"]
