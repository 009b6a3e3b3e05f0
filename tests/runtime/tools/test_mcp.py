import sys
from pathlib import Path

import psutil
import pytest

from tests.support.dialogue import Dialogue
from tests.support.provider import call
from tests.support.server import running
from webui.insights.verdicts import Verdicts
from webui.runtime.agents import LlmAgent
from webui.runtime.events import Notice
from webui.runtime.tools import calculator
from webui.runtime.tools.mcp_tool import (
    McpToolset,
    StdioConnectionParams,
    StreamableHTTPConnectionParams,
)

mcp = pytest.importorskip("mcp")
SERVER = str(Path(__file__).with_name("mcp_server.py"))


def over_stdio(*args, command=sys.executable, **options):
    server = mcp.StdioServerParameters(command=command, args=list(args))
    return StdioConnectionParams(server_params=server, **options)


@pytest.fixture
def http_server():
    with running(SERVER, "http") as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"


@pytest.fixture
async def connect():
    chats = []

    def connect(params, **options):
        toolset = McpToolset(connection_params=params, **options)
        chats.append(Dialogue(LlmAgent(name="clerk", tools=[toolset, calculator])))
        return chats[-1], toolset

    yield connect
    for chat in chats:
        await chat.runner.close()


async def test_results_over_stdio_and_the_server_ends_with_the_runner(provider, connect):
    chat, _ = connect(over_stdio(SERVER))
    others = ("tides_today", "silent", "refuse", "chart", "pid")
    provider.queue([call("add", a=2, b=-2), call("add", a="x"), *map(call, others)], "Done.")
    await chat.say("Go")
    total, invalid, tides, silent, refused, chart, pid = chat.observations
    assert (total.outcome, total.text) == ("ok", "0")
    assert (invalid.outcome, tides.outcome, silent.outcome) == ("error", "empty", "empty")
    assert refused.text.startswith("[TOOL_ERROR]") and "harbour is closed" in refused.text
    assert chart.text == "The chart:\n<image/png content, not shown>"
    declared = provider.requests[0]["tools"][0]["function"]
    assert declared["description"] == "Adds two numbers."
    assert declared["parameters"]["required"] == ["a", "b"]

    assert psutil.pid_exists(pid.value)
    await chat.runner.close()
    assert not psutil.pid_exists(pid.value)


async def test_neither_text_nor_structured_content_is_dropped(provider, connect):
    chat, _ = connect(over_stdio(SERVER))
    results = [
        (["Berth 7."], {}),
        (["Berth 7."], {"fee": 9}),
        (['{"fee":9}'], {"fee": 9}),
        ([], {}),
    ]
    provider.queue([call("berth", words=words, data=data) for words, data in results], "Done.")
    await chat.say("Go")
    assert [(each.outcome, each.value) for each in chat.observations] == [
        ("ok", "Berth 7."),
        ("ok", 'Berth 7.\n{"fee": 9}'),
        ("ok", {"fee": 9}),
        ("ok", {}),
    ]


async def test_structured_reasons_from_a_local_server_behind_no_proxy(
    provider, connect, http_server, monkeypatch
):
    monkeypatch.setenv("http_proxy", provider.url)  # Which is no proxy, and would answer 404.
    monkeypatch.setenv("no_proxy", "")
    chat, _ = connect(StreamableHTTPConnectionParams(url=http_server))
    said = ([], '["Failed."]', ['{\n "why": "No berth"\n}'])
    provider.queue([call("moor", words=each) for each in said], "Done.")
    await chat.say("Go")
    assert [each.text for each in chat.observations] == [
        '[TOOL_ERROR] {"why": "No berth"}',
        '[TOOL_ERROR] Failed.\n{"why": "No berth"}',
        '[TOOL_ERROR] {\n "why": "No berth"\n}',
    ]


async def test_a_hang_and_a_death_are_flagged_and_the_server_starts_again(provider, connect):
    chat, toolset = connect(over_stdio(SERVER).server_params)
    next(tool for tool in await toolset.get_tools() if tool.name == "hang").timeout = 0.2
    provider.queue(call("hang"), call("die"), call("add", a=1, b=2), "Done.")
    await chat.say("Go")
    hung, died, total = chat.observations
    assert hung.outcome == died.outcome == "error"
    assert "timed out" in hung.text and "is unavailable" in died.text
    assert total.text == "3"


async def test_http_with_headers_a_filter_a_prefix_and_a_dead_server(
    provider, connect, http_server
):
    params = StreamableHTTPConnectionParams(url=http_server, headers={"x-caller": "tests"})
    chat, _ = connect(params, tool_filter=["caller", "die"], tool_name_prefix="port")
    provider.queue(call("port_caller"), call("port_die"), call("port_caller"), "Done.")
    await chat.say("Go")
    offered = {tool["function"]["name"] for tool in provider.requests[-1]["tools"]}
    assert offered == {"port_caller", "port_die", "calculator"}
    caller, *dead = chat.observations
    assert caller.text == "tests"
    assert [(each.outcome, "unavailable" in each.text) for each in dead] == [("error", True)] * 2


@pytest.mark.parametrize(
    "params",
    [
        over_stdio(command="no-such-mcp-server"),
        over_stdio("-c", "raise SystemExit(1)"),
        over_stdio("-c", "import sys; sys.stdin.read()", timeout=0.5),
    ],
    ids=["missing", "crashes", "silent"],
)
async def test_a_server_that_never_starts_leaves_the_other_tools(provider, connect, params):
    chat, _ = connect(params)
    provider.queue(call("calculator", expression="1+1"), "Two.")
    assert await chat.say("Go") == "Two."
    (notice,) = chat.entries(Notice)
    assert f"The MCP server {params.label} is unavailable" in notice.message
    failure, total = chat.observations
    assert (failure.outcome, total.outcome) == ("error", "ok")
    assert all(failure.text in body["messages"][0]["content"] for body in provider.requests)


async def test_an_answer_given_without_the_server_does_not_look_fine(provider, connect):
    chat, _ = connect(over_stdio(command="no-such-mcp-server"))
    provider.queue("High tide is at 14:05.", "Still 14:05.")
    await chat.say("When is high tide?")
    await chat.say("And tomorrow?")
    assert [verdict.kind for verdict in Verdicts(chat.log).values()] == ["unverified"] * 2


async def test_each_call_waits_for_approval(provider, connect):
    chat, _ = connect(over_stdio(SERVER), require_confirmation=True)
    provider.queue([call("add", a=1, b=2), call("die")], "Three.")
    await chat.say("Go")
    adding, dying = chat.pending
    await chat.reply(dying, confirmed=False)
    assert chat.outcome == "paused"
    assert await chat.reply(adding, confirmed=True) == "Three."
    rejected, total = (each for each in chat.observations if each.outcome)
    assert "rejected" in rejected.text
    assert total.text == "3"


async def test_a_misspelt_filter_is_pointed_out(provider, connect):
    chat, _ = connect(over_stdio(SERVER), tool_filter=["add", "tides"])
    provider.queue("Hello.")
    await chat.say("Go")
    (notice,) = chat.entries(Notice)
    assert "tool_filter names tides," in notice.message
    assert "tides.today" in notice.message


async def test_without_the_package_the_remedy_is_given(provider, connect, monkeypatch):
    chat, _ = connect(over_stdio(SERVER))
    monkeypatch.setitem(sys.modules, "mcp", None)
    provider.queue("Hello.")
    await chat.say("Go")
    assert "pip install mcp" in chat.entries(Notice)[0].message
