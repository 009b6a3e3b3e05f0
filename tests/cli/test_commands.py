import json
import os
import socket
import sys
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.support.hosts import BARE_AGENT
from tests.support.provider import Gate, Reply, call
from tests.support.server import dotenv, served, turnscope, wait_until, write_files

COMMANDS = ["web", "api_server", "run", "create", "doctor", "eval", "export"]
fetch = build_opener(ProxyHandler({})).open


def post(url, body):
    return fetch(Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"}))


def test_help_lists_every_command():
    listing = turnscope("--help").stdout
    assert all(f"\n  {name} " in listing for name in COMMANDS)
    assert turnscope("--version").stdout.startswith("turnscope, version ")


@pytest.mark.parametrize("args", [["--help"], ["run", "--help"]])
def test_help_imports_nothing_heavy(args):
    done = turnscope(*args, command=(sys.executable, "-X", "importtime", "-m", "webui"))
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pydantic", "nicegui", "fastapi", "openai", "asyncio"}


def test_on_windows_too_arguments_arrive_as_typed():
    script = (
        "import os, types, click.core\nfrom webui.cli import main\n"
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})\nmain()"
    )
    done = turnscope("$WORD", command=(sys.executable, "-c", script), env={"WORD": "filled"})
    assert "No such command '$WORD'" in done.stderr


def test_a_path_may_start_with_a_tilde_that_no_shell_has_expanded(tmp_path):
    home = {"HOME": str(tmp_path / "home"), "USERPROFILE": str(tmp_path / "home")}
    assert turnscope("create", "~/bot", env=home, cwd=tmp_path).returncode == 0
    assert (tmp_path / "home/bot/agent.py").exists()


def test_a_library_that_the_launch_puts_off_still_works():
    script = (
        "import sys\nfrom webui.patches.quick_imports import quick_imports\n"
        "with quick_imports(): import aiohttp\n"
        "print('aiohttp' in sys.modules, aiohttp.ClientSession.__module__)"
    )
    assert turnscope("-c", script, command=[sys.executable]).stdout == "False aiohttp.client\n"


def test_a_busy_port_a_wrong_folder_and_an_empty_one_get_one_line(tmp_path):
    write_files(tmp_path, {"apps/a/agent.py": "", "apps/b/agent.py": "", "empty/notes.txt": ""})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for args, words in [
            (("web", "apps", "--port", port), f"Port {port} is in use"),
            (("web", "gone", "--port", 0), "gone does not exist"),
            (("api_server", "empty", "--port", 0), "turnscope create"),
            (("run", "apps", "hi"), "several apps: a, b"),
        ]:
            done = turnscope(*args, cwd=tmp_path)
            [line] = done.stderr.splitlines()
            assert (done.returncode, words in line) == (2, True), line


def test_with_no_command_it_serves_the_examples():
    with served() as server:
        assert fetch(server.url).status == 200
        assert "weather" in json.load(fetch(f"{server.url}/list-apps"))


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_a_running_turn_and_ends_cleanly(tmp_path, provider):
    write_files(tmp_path, {"shop/agent.py": BARE_AGENT})
    gate = Gate(after=1)
    provider.queue(Reply(["Half", " more"], gate=gate))
    with served("web", tmp_path, env=provider.env) as server:
        post(f"{server.url}/apps/shop/users/user/sessions", {"sessionId": "s"})
        message = {"role": "user", "parts": [{"text": "hi"}]}
        request = {"appName": "shop", "userId": "user", "sessionId": "s", "newMessage": message}
        with post(f"{server.url}/run_sse", {**request, "streaming": True}) as stream:
            assert b"Half" in stream.readline()
            assert server.interrupt() == 0
        assert len(server.output.splitlines()) == 2, server.output
    gate.open()
    turnscope("export", tmp_path, "s", "-o", tmp_path / "s.json")
    assert '"stopped"' in (tmp_path / "s.json").read_text(encoding="utf-8")


def test_ctrl_c_ends_cleanly_though_a_tool_blocks_its_loop(tmp_path, provider):
    tool = "import time\nasync def nap():\n    print('asleep', flush=True)\n    time.sleep(600)\n"
    write_files(tmp_path, {"shop/agent.py": tool + BARE_AGENT.replace('"bot"', '"b", tools=[nap]')})
    provider.queue(call("nap"))
    with served("api_server", tmp_path, env=provider.env) as server:
        post(f"{server.url}/apps/shop/users/user/sessions", {"sessionId": "s"})
        request = {"userId": "user", "sessionId": "s", "newMessage": {"parts": [{"text": "hi"}]}}
        with post(f"{server.url}/run_sse", request) as stream:
            wait_until(lambda: "asleep" in server.output)
            assert server.interrupt() == 0
            assert b"could not be stopped" in stream.read()
        assert "Traceback" not in server.output


@pytest.mark.parametrize(
    ("template", "replies"),
    [
        ("plain", [call("count_stock", item="apple"), "It is 12."]),
        (
            "react",
            ["Action: price[pear]", "Action: calculator[15*0.8]", "Action: Finish[It is 12.]"],
        ),
        ("plan", ['["Multiply"]', "Action: calculator[3*4]", "It is 12."]),
        ("reflection", ["It is 12.", '{"need_improve": false, "reason": "Fine."}']),
        ("workflow", ["It is 12."]),
    ],
)
def test_each_template_makes_an_app_that_answers(tmp_path, provider, template, replies):
    created = turnscope("create", "my-shop", "--template", template, cwd=tmp_path)
    assert "turnscope web my-shop" in created.stdout
    example = (tmp_path / "my-shop/.env.example").read_text(encoding="utf-8")
    write_files(tmp_path, {"my-shop/.env": example + dotenv(provider.env)})
    provider.queue(*replies)
    done = turnscope("run", "my-shop", "How many?", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "It is 12.\n"), done.stderr
    assert "Warning" not in done.stderr
    assert "TOOL_ERROR" not in done.stderr


def test_create_refuses_a_bad_name_and_never_overwrites(tmp_path):
    write_files(tmp_path, {"shop/agent.py": "mine"})
    assert turnscope("create", "shop", cwd=tmp_path).returncode == 2
    assert turnscope("create", "2 shops", cwd=tmp_path).returncode == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["shop", "agent.py"]
    assert (tmp_path / "shop/agent.py").read_text(encoding="utf-8") == "mine"
