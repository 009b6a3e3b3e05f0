"""`turnscope watch`, as a shell and a CI job see it."""

import asyncio
import os
import re
import shutil
import signal
import sqlite3
import ssl
import subprocess
import sys
from contextlib import closing

import httpx2
import pytest

from tests.support.provider import Gate, error
from tests.support.proxies import make_certificate
from tests.support.server import (
    COMMAND,
    PATIENCE,
    environment,
    served,
    turnscope,
    wait_until,
    write_files,
)
from tests.support.watching import DESK, Seen, desk_model, user, watch_command
from webui.base.yaml_files.files import read_text
from webui.lab.evals.save import draft_test
from webui.sources.watch.commands import Command
from webui.sources.watch.variables import upstreams


@pytest.fixture
def env(provider):
    provider.respond = desk_model
    return {"OPENAI_BASE_URL": provider.url}


def test_input_and_output_are_the_programs_own(tmp_path, env):
    done, seen = watch_command("--", *DESK, cwd=tmp_path, env=env, input="One?\nTwo?\n")
    assert (done.returncode, done.stdout) == (0, "It is 120 euros.\n" * 2)
    assert "turnscope: Verdict: matched" in done.stderr
    assert [turn.message.text for turn in seen.turns] == ["One?", "Two?"]


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [("pass", 1, "No call to a model was seen"), ("raise SystemExit(7)", 7, "the status 7")],
)
def test_a_program_that_calls_nothing_is_no_success(tmp_path, code, status, words):
    done, seen = watch_command(sys.executable, "-c", code, cwd=tmp_path)
    assert (done.returncode, seen.outcomes) == (status, ["failed"])
    assert words in done.stderr
    assert "has no message" in turnscope("save-test", ".", "last", "t", cwd=tmp_path).stderr


def test_a_swallowed_failure_is_red(tmp_path, provider, env):
    provider.queue(error(400, "invalid temperature"))
    done, _ = watch_command(
        "sh", "-c", '"$@" 2>/dev/null; true', "-", *DESK, "?", cwd=tmp_path, env=env
    )
    assert done.returncode == 1
    assert "Leave temperature out" in done.stderr

    (tmp_path / "session.json").rename(tmp_path / "recorded.json")
    flags = ("--replay", "recorded.json", "--", *DESK, "?")
    again, _ = watch_command(*flags, cwd=tmp_path, env=env)
    assert "Leave temperature out" in again.stderr and "recording" not in again.stderr


PRESENTS_CERTIFICATE = """
import aiohttp, asyncio, httpx2, json, requests, ssl, sys, urllib.request
url, pem = sys.argv[1] + "/chat/completions", "own.pem"
context = ssl.create_default_context(cafile=pem)
context.load_cert_chain(pem)
body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
urllib.request.urlopen(url, json.dumps(body).encode(), context=context).read()
httpx2.post(url, json=body, verify=context)
requests.post(url, json=body, verify=pem, cert=pem)
async def main():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=context)) as session:
        await (await session.post(url, json=body)).read()
asyncio.run(main())
"""


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
async def test_a_client_certificate_and_an_own_authority_carry_over(tmp_path):
    make_certificate(tmp_path / "own.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "own.pem")
    context.load_cert_chain(tmp_path / "own.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    reply = b'{"choices": [{"message": {"content": "Hello."}, "finish_reason": "stop"}]}'

    async def answer(reader, writer):
        await reader.readuntil(b"}]}")
        writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(reply), reply))
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context) as server:
        url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        command = (sys.executable, "-c", PRESENTS_CERTIFICATE, url)
        done, seen = await asyncio.to_thread(watch_command, *command, cwd=tmp_path)
    assert seen.outcomes == ["answered"] * 4, done.stderr


STARTS_OTHERS = """
import os, subprocess, sys
os.environ["OPENAI_BASE_URL"] = url = sys.argv[1]
subprocess.run([sys.executable, "-I", sys.argv[2], "One?"])
os.system(f"{sys.executable} -I {sys.argv[2]} Two?")
subprocess.run([sys.executable, "-c", "import os; print(os.environ['OPENAI_BASE_URL'])"])
os.environ["ANTHROPIC_API_KEY"] = "for-another-provider"
os.system("echo ${ANTHROPIC_BASE_URL-unset}")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_a_child_that_the_hook_cannot_enter_is_caught_by_its_variables(tmp_path, provider, env):
    command = (sys.executable, "-c", STARTS_OTHERS, provider.url, DESK[1])
    done, seen = watch_command(*command, cwd=tmp_path, env={"ANTHROPIC_API_KEY": "own"})
    assert [turn.message.text for turn in seen.turns] == ["One?", "Two?"]
    assert done.stdout.splitlines()[2:] == [provider.url, "unset"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((), "Name the program"),
        (("--", "no-such-program"), "no program named"),
        (("--", "python", "{message}"), "composer"),
        (("--replay", __file__, "--", "python"), "Record one with"),
    ],
)
def test_wrong_usage(tmp_path, args, words):
    done = turnscope("watch", "--no-page", *args, cwd=tmp_path)
    assert done.returncode == 2
    assert words in done.stderr


def test_a_fault_replaces_the_result_in_every_later_request(tmp_path, provider, env):
    flags = ("--fault", "price=error:once", "--", *DESK, "One?", "Two?")
    done, seen = watch_command(*flags, cwd=tmp_path, env=env)
    read = [each["content"] for each in provider.requests[-1]["messages"] if each["role"] == "tool"]
    assert read == ["Error: the service is unavailable", '{"euros": 120}']
    assert (done.returncode, seen.verdicts) == (3, ["unverified", "matched"])
    assert "The real tool (price) still ran" in done.stderr
    assert (tmp_path / "ran.txt").read_text() == "price\n" * 2


def test_a_mistyped_fault_is_not_passed_off_as_survived(tmp_path, env):
    done, _ = watch_command("--fault", "prize=error", "--", *DESK, "?", cwd=tmp_path, env=env)
    assert done.returncode == 2
    assert "never fired. The program's tools are: price" in done.stderr


def test_a_replay_needs_no_provider_and_shows_where_a_request_departs(tmp_path, provider, env):
    watch_command("--", *DESK, "One?", "Two?", cwd=tmp_path, env=env)
    (tmp_path / "session.json").rename(tmp_path / "recorded.json")
    provider.reset()

    def replay(*questions, **more):
        flags = ("--replay", "recorded.json", "--", *DESK, *questions)
        return watch_command(*flags, cwd=tmp_path, env=env | more)[0]

    same, changed = replay("One?", "Two?"), replay("One?", "Two?", PRICE='{"euros": 99}')
    assert (same.returncode, same.stdout) == (0, "It is 120 euros.\n" * 2)
    assert changed.returncode == 1
    assert '-{"euros": 120}\n+{"euros": 99}' in changed.stderr
    shorter = replay("One?")
    assert shorter.returncode == 1
    assert "2 of the recorded replies unused" in shorter.stderr
    assert provider.received == []


def test_the_hook_leaves_the_programs_world_as_it_was(tmp_path, env):
    write_files(tmp_path, {"own/sitecustomize.py": "import builtins; builtins.mine = 'kept'"})
    code = "import os; print(mine, os.environ['OPENAI_BASE_URL'], os.getenv('ANTHROPIC_BASE_URL'))"
    env["PYTHONPATH"] = f"{tmp_path / 'own'}"
    done, _ = watch_command(sys.executable, "-c", code, cwd=tmp_path, env=env)
    assert done.stdout == f"kept {env['OPENAI_BASE_URL']} None\n"


def test_no_variable_of_ours_can_send_a_key_to_another_provider(tmp_path):
    (tmp_path / ".env").write_text("OPENAI_BASE_URL=https://other.example/v1\n")
    assert upstreams(tmp_path, {})["OPENAI_BASE_URL"] == "https://other.example/v1"
    assert "OPENAI_BASE_URL" not in upstreams(tmp_path, {"OPENAI_API_KEY": "for-openai"})
    assert "ANTHROPIC_BASE_URL" not in upstreams(tmp_path, {}), "Its key may be in another file."
    (tmp_path / ".env").write_text("OPENAI_BASE_URL=https://other.example/v1\n", encoding="utf-16")
    assert "openai.com" not in str(upstreams(tmp_path, {"OPENAI_API_KEY": "for-openai"}))


def test_a_command_is_stored_without_its_keys():
    given = ("env", "MY_KEY=abc", "run", "--api-key", "def", "--token=ghi", "sk-0123456789", "a b")
    assert not {"abc", "def", "ghi", "0123"} & set(re.findall(r"\w+", str(Command(given))))
    assert Command.parse(str(Command(("run", "a b", "{message}")))).filled("$x; y")[1:] == [
        "a b",
        "$x; y",
    ]


def test_a_folder_that_cannot_keep_sessions_does_not_stop_the_program(tmp_path, env):
    (tmp_path / ".turnscope").write_text("a file")
    done, seen = watch_command("--", *DESK, "?", cwd=tmp_path, env=env)
    assert (done.returncode, seen.verdicts) == (0, ["matched"])
    assert "will not be kept" in done.stderr


WAITS = """
import sys, time
try:
    print("waiting", flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    print("cleaned up", flush=True)
    raise
"""


def test_ctrl_c_is_the_programs_and_the_next_one_ends_the_page(tmp_path, provider, env):
    command = ("--port", "0", "--no-open", "--", sys.executable, "-c", WAITS)
    with served("watch", *command, cwd=tmp_path, env=env) as server:
        wait_until(lambda: "waiting" in server.output)
        server.process.send_signal(signal.SIGINT)
        wait_until(lambda: "The page stays" in server.output)
        assert server.output.count("cleaned up") == 1

        kept = dict(
            line.split(": ")
            for line in read_text(tmp_path / ".turnscope/address.yaml").splitlines()
            if line
        )
        standing = f"http://127.0.0.1:{kept['port']}/{kept['token']}/openai_base_url/v1"
        sessions = f"{server.url}/apps/{tmp_path.name}/users/user/sessions"
        with httpx2.Client(base_url=standing) as service:
            for number in range(100):
                body = {"model": "m", "messages": [user(f"Case {number}")]}
                assert service.post("/chat/completions", json=body).is_success
        assert len(httpx2.get(sessions).json()) == 2
        assert server.interrupt() == 130
    with closing(sqlite3.connect(tmp_path / ".turnscope" / "sessions.db")) as db:
        latest = "SELECT turns, open_turn_seq FROM sessions ORDER BY number DESC"
        assert db.execute(latest).fetchone() == (100, None)


async def test_a_saved_run_is_a_test_that_needs_no_provider(tmp_path, provider, env, host_of):
    folder = tmp_path / "apps"
    folder.mkdir()
    shutil.copy(DESK[1], folder / "agent.py")  # `web` and `eval` must not import it.
    await asyncio.to_thread(
        watch_command, sys.executable, "agent.py", "One?", "Two?", cwd=folder, env=env
    )
    host = host_of({"notes.txt": ""})
    project = host.only_project()
    [info] = await project.list_sessions("user")
    draft = await draft_test(project.session("user", info.id), through_seq=3)
    draft.save(folder / "evals" / "prices.yaml")
    await host.close()
    shutil.rmtree(folder / ".turnscope")  # As in a fresh clone.
    provider.reset()

    passed = turnscope("eval", folder, env=env)
    assert passed.returncode == 0, passed.stdout + passed.stderr
    changed = turnscope("eval", folder, env=env | {"PRICE": "[]"})
    assert changed.returncode == 1
    assert '-{"euros": 120}' in changed.stdout + changed.stderr
    assert provider.received == []

    provider.respond = lambda body: (
        "It is 345 euros." if len(body["messages"]) == 4 else desk_model(body)
    )
    lied_first = turnscope("eval", folder, "--live", env=env)
    assert lied_first.returncode == 1
    assert "the earlier answer to" in lied_first.stdout + lied_first.stderr


@pytest.mark.skipif(not shutil.which("setsid"), reason="needs a pseudo-terminal, and setsid")
def test_ctrl_c_at_a_terminal_stops_a_call_and_is_no_failure(tmp_path, provider, env):
    import pty

    gate = Gate(after=0)
    provider.respond = lambda body: gate.hold() or "Too late."
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["setsid", "--ctty", *COMMAND, "watch", "--no-page", "-o", "s.json", "--", *DESK],
        cwd=tmp_path,
        env=environment(env),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    ) as process:
        os.write(ours, b"Typed at the terminal\n")
        wait_until(gate.reached.is_set)
        os.write(ours, b"\x03")
        status = process.wait(PATIENCE)
    gate.open()
    os.close(ours), os.close(theirs)
    seen = Seen.in_file(tmp_path / "s.json")
    assert (status, seen.outcomes, seen.failures) == (130, ["stopped"], [])
    assert seen.turns[0].message.text == "Typed at the terminal"
