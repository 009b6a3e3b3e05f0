"""Moves the ADK app of docs/adk.md, and runs the ReAct app of docs/runtime.md."""

import re
import shlex
from pathlib import Path

from tests.support.provider import call
from tests.support.server import dotenv, turnscope, write_files


def blocks(page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```\w+\n(.*?)```", text, re.S)


ADK_APP, NEW_IMPORTS = blocks("adk.md")[-2:]
REACT_APP, COMMANDS = (block for block in blocks("runtime.md") if "trains" in block)


def test_an_adk_app_runs_once_its_imports_are_replaced(tmp_path, provider):
    moved = re.sub(r"google\.(adk|genai)", "webui.runtime", ADK_APP)
    assert set(NEW_IMPORTS.split("\n")) <= set(moved.split("\n"))
    write_files(tmp_path, {"weather/agent.py": moved, "weather/.env": dotenv(provider.env)})
    provider.queue(call("get_weather", city="Oslo"), "It is 14 degrees.")
    done = turnscope("run", "weather", "Oslo?", "--model", provider.model, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "It is 14 degrees.\n")
    assert "Verdict: matched" in done.stderr


def test_the_react_app_answers_and_is_caught_when_its_tool_dies(tmp_path, provider):
    write_files(tmp_path, {"trains/agent.py": REACT_APP, "trains/.env": dotenv(provider.env)})
    replies = ["Thought: Look.\nAction: Timetable[Bergen]", "Action: Finish[At 23:03.]"]
    provider.queue(*replies * 2)
    working, broken = (
        turnscope(*shlex.split(line)[1:], cwd=tmp_path) for line in COMMANDS.splitlines()
    )
    assert working.stdout == "At 23:03.\n", working.stderr
    assert (working.returncode, broken.returncode) == (0, 3)
