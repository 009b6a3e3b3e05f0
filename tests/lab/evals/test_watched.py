"""Tables in a folder whose agent is a command."""

import shlex
import sys

import pytest

from tests.support.provider import error
from tests.support.server import turnscope, write_files
from webui.base.yaml_files import dump_yaml

PROGRAM = """
    import json, os, sys, urllib.request

    def ask(text):
        body = {"model": "m", "messages": [{"role": "user", "content": text}]}
        headers = {"content-type": "application/json"}
        headers["authorization"] = "Bearer " + os.environ["OPENAI_API_KEY"]
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        try:
            urllib.request.urlopen(request).read()
        except OSError:
            pass

    for step in sys.argv[2:]:
        ask(f"{step}: {sys.argv[1]}")
"""


def line(*steps):
    return " ".join([shlex.quote(sys.executable), "agent_loop.py", "{message}", *steps])


@pytest.fixture
def table(tmp_path, provider):
    commands = dump_yaml({"version": 1, "commands": [line("first"), line("plan", "answer")]})
    files = {"agent_loop.py": PROGRAM, "watch.yaml": commands, "cases.txt": "Hi"}
    folder = write_files(tmp_path, files)
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": provider.key}
    return lambda *more: turnscope("eval", folder, "--cases", folder / "cases.txt", *more, env=env)


def test_a_table_runs_and_names_the_chosen_command(table, provider):
    provider.queue("Hello.")
    done = table("--command", line("first"))
    assert (done.returncode, line("first") in done.stdout) == (0, True), done.stdout + done.stderr
    assert [each["messages"][0]["content"] for each in provider.requests] == ["first: Hi"]


@pytest.mark.parametrize(
    ("status", "ending", "words"),
    [
        (429, "1 provider failure", "went on after RateLimitError"),
        (400, "1 passed", "1 with a failed model call"),
    ],
)
def test_a_swallowed_failure_is_not_silent(table, provider, status, ending, words):
    provider.queue(error(status, "No."), "Hello.")
    done = table()
    assert (done.stdout.splitlines()[-1], words in done.stdout) == (ending, True), done.stdout
    assert line("plan", "answer") in done.stdout
