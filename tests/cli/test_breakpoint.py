"""`breakpoint()` in a tool opens pdb in the terminal that started Turnscope."""

import os
import re
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from tests.support.provider import call
from tests.support.server import PATIENCE, running, write_files

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")

AGENT = """
from webui import LlmAgent
from webui.runtime.tools import FunctionTool

def double(number: int) -> int:
    breakpoint()
    return number * 2

root_agent = LlmAgent(name="maths", tools=[FunctionTool(double, timeout=None, in_thread={})])
"""


class Terminal:
    def __init__(self, screen, process):
        self._screen = screen
        self._unread = ""
        self.process = process

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self._unread)):
            assert select.select([self._screen], [], [], PATIENCE)[0], self._unread
            self._unread += os.read(self._screen, 4096).decode(errors="replace")
        self._unread = self._unread[found.end() :]
        return found

    def debug(self):
        self.wait_for(r"\(Pdb\)")
        os.write(self._screen, b"p number + 100\n")
        self.wait_for(r"121[\s\S]*\(Pdb\)")
        os.write(self._screen, b"c\n")


@pytest.fixture(params=[True, False], ids=["in_thread", "on_the_loop"])
def terminal(request, tmp_path, provider, monkeypatch):
    monkeypatch.delenv("PYTHONBREAKPOINT", raising=False)
    env = provider.env | {"TERM": "xterm"}
    folder = write_files(tmp_path, {"maths/agent.py": AGENT.format(request.param)}) / "maths"
    provider.queue(call("double", number=21), "It is 42.")

    @contextmanager
    def start(command, *args):
        screen, tty = os.openpty()
        with (
            os.fdopen(screen, "rb"),
            os.fdopen(tty, "rb") as keyboard,
            running("-m", "webui", command, folder, *args, env=env, terminal=keyboard) as process,
        ):
            keyboard.close()
            yield Terminal(screen, process)

    return start


def test_under_run(terminal):
    with terminal("run", "Double 21.") as shown:
        shown.debug()
        shown.wait_for("It is 42.")
        assert shown.process.wait(PATIENCE) == 0


def test_under_web(terminal):
    with terminal("web", "--port", "0", "--no-open") as shown, ThreadPoolExecutor() as pool:
        url = shown.wait_for(r"Turnscope is at (http://[^/]+)/")[1]
        with httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client:
            client.post("/apps/maths/users/user/sessions/s", json={}).raise_for_status()
            message = {"role": "user", "parts": [{"text": "Double 21."}]}
            body = {"appName": "maths", "userId": "user", "sessionId": "s", "newMessage": message}
            turn = pool.submit(client.post, "/run", json=body)
            shown.wait_for(r"agent\.py\(\d+\)double")
            assert client.get("/").status_code == 200, "the page must live on during the pause"
            shown.debug()
            assert "It is 42." in turn.result().text
