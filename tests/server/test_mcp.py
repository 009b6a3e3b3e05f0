"""`turnscope mcp`, as a real process behind the SDK's own client."""

import json
import re
import shlex
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.support.cafe import fix, write_cafe
from tests.support.server import COMMAND, environment, turnscope, write_files

NOISE = 'import os\nprint("loading")\nos.write(1, b"{not json\\n")\n'
RUNS_CODE = {"send_message", "sweep_turn", "save_test", "run_tests"}


@asynccontextmanager
async def assistant(folder, env=None):
    """Gives a function that calls a tool, and returns its text."""
    arguments = [*COMMAND[1:], "mcp", str(folder)]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=environment(env))
    unreadable = []

    async def note(message):
        if isinstance(message, Exception):
            unreadable.append(message)

    async with Client(server, message_handler=note) as client:

        async def use(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result.content
            return result.content[0].text

        use.tools = (await client.list_tools()).tools
        yield use
    assert not unreadable


async def test_an_assistant_finds_the_bug_fixes_it_and_keeps_it_fixed(tmp_path):
    async with assistant(tmp_path) as use:
        assert len(use.tools) <= 10
        assert {t.name for t in use.tools if not t.annotations.read_only_hint} == RUNS_CODE
        assert "agent.py" in await use("list_sessions", fails=True)

        cafe = write_cafe(tmp_path)
        fix(cafe, "from webui", f"{NOISE}from webui")
        fix(cafe, "    return", '    open(__file__ + ".ran", "a").write("x")\n    return')
        ran = cafe / "agent.py.ran"
        ask = {"message": "How much is a Flat White?", "model": "demo"}
        assert "verdict unverified" in await use("send_message", **ask)

        shown = await use("show_session")
        assert shown.startswith(turnscope("show", cafe).stdout)
        assert "http://127.0.0.1:8000/?app=cafe&userId=user&session=" in shown
        row = int(re.search(r"#(\d+) «price_of", shown)[1])
        assert '| {"drink": "Flat White"}' in await use("read_row", row=row)
        assert "problems: 2" in await use("list_sessions")
        assert "&row=" in await use("search_sessions", query="flat white")
        assert "price_of: 1 calls, 0 failed, 1 empty" in await use("get_overview")

        fix(cafe, "get(drink)", "get(drink.lower()")
        assert "SyntaxError" in await use("send_message", fails=True, **ask)
        fix(cafe, "lower()", "lower())")
        assert "verdict matched" in await use("send_message", **ask)
        assert "verdict: matched" in await use("save_test", name="capitals")

        swept = await use("sweep_turn", model="demo")
        assert swept.count(": invented «") == 3 and "kind=" not in swept
        assert "verdict matched" in await use("show_session")
        assert "1 of 1 passed" in await use("run_tests")
        assert "real_tools" in await use("run_tests", fails=True, live_model=True)
        assert ran.read_text() == "xx"
        assert "1 of 1 passed" in await use("run_tests", real_tools=True)

        fix(cafe, ".lower()", "")
        failed = await use("run_tests", real_tools=True)
        assert "0 of 1 passed" in failed and "expected the verdict matched" in failed
        run = re.search(r"session (run-\S+)", failed)[1]
        assert "verdict unverified" in await use("show_session", session_id=run)

        write_files(tmp_path, {"other/agent.py": (cafe / "agent.py").read_text("utf-8")})
        assert "several apps: cafe, other" in await use("send_message", fails=True, **ask)
        assert " of cafe " in await use("show_session")


PROGRAM = """
import sys, openai
print("noise")
open("ran", "a").write("x")
messages = [{"role": "user", "content": sys.argv[1]}]
openai.OpenAI().chat.completions.create(model="m", messages=messages)
"""


async def test_a_watched_program_runs_again_only_when_asked(tmp_path, provider):
    watched = {"version": 1, "commands": [shlex.join([COMMAND[0], "ask.py", "{message}"])]}
    write_files(tmp_path, {"ask.py": PROGRAM, "watch.yaml": json.dumps(watched)})
    provider.queue("Hello.")
    env = {"OPENAI_BASE_URL": provider.env["LLM_BASE_URL"], "OPENAI_API_KEY": "none"}
    async with assistant(tmp_path, env) as use:
        assert "answered «Hello.»" in await use("send_message", message="Hi")
        await use("save_test", name="hello")
        assert "real_tools" in await use("run_tests", fails=True)
        assert (tmp_path / "ran").read_text() == "x"
        assert "1 of 1 passed" in await use("run_tests", real_tools=True)
