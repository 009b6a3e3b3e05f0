"""The two products, and what differs in starting and driving them."""

import http.client
import json
import socket
import subprocess
import time
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.server import environment

from .conversation import history

PATIENCE = 300
"""Seconds."""

_APP = Path(__file__).with_name("weather")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Product:
    name = "weather"
    command: tuple[str, ...]
    page: str
    database: str
    chat: str
    composer: str
    imports: dict[str, str]

    def __init__(self, python, folder, model):
        self.python, self.home, self.app = Path(python), folder, folder / "apps" / "weather"
        self.app.mkdir(parents=True)
        for path in _APP.glob("*.py"):
            source = path.read_text(encoding="utf-8")
            for theirs, ours in self.imports.items():
                source = source.replace(theirs, ours)
            (self.app / path.name).write_text(source, encoding="utf-8")
        # ADK reads its consent to telemetry from the home folder.
        (folder / ".adk").mkdir()
        (folder / ".adk" / "config.json").write_text('{"telemetry": false}', encoding="utf-8")
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TURNSCOPE_HOME"), folder)
        keys = {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": model.key}
        self.env = environment({**homes, **keys, **model.env, "NO_GCE_CHECK": "true"})
        # It keeps one port, so that the browser's cache outlives a restart.
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    @contextmanager
    def serving(self):
        """Gives the seconds from launch to the first HTTP 200 for the page."""
        program, *arguments = self.command
        log = self.home / "server.log"
        began = time.perf_counter()
        with log.open("wb") as output:
            self._process = psutil.Popen(
                [self.python.with_name(program), *arguments, "--port", str(self.port)],
                cwd=self.app.parent,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            while not self._answers():
                assert self._process.poll() is None, log.read_text(encoding="utf-8")
                time.sleep(0.005)
            yield time.perf_counter() - began
        finally:
            self._process.terminate()
            self._process.wait(PATIENCE)

    @property
    def pid(self):
        return self._process.pid

    def memory(self):
        """Resident bytes of the server and its children."""
        family = (self._process, *self._process.children(recursive=True))
        return sum(process.memory_info().rss for process in family)

    def link(self, session=None):
        query = f"&session={session}" if session else ""
        return f"{self.url}{self.page}?app={self.name}&userId=user{query}"

    def new_session(self, events=0):
        body = {"sessionId": uuid.uuid4().hex, "events": history(events)}
        session = json.loads(self.post(f"/apps/{self.name}/users/user/sessions", body))
        assert len(session["events"]) == events
        return session["id"]

    def get(self, path):
        with _DIRECT.open(self.url + path, timeout=PATIENCE) as response:
            return response.read().decode()

    def post(self, path, body):
        headers = {"content-type": "application/json"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        with _DIRECT.open(request, timeout=PATIENCE) as response:
            return response.read().decode()

    def _answers(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request("GET", self.page)
            response = connection.getresponse()
            assert response.status == 200, response.read()
            return bool(response.read())
        except ConnectionRefusedError:
            return False
        finally:
            connection.close()


class Turnscope(Product):
    command = ("turnscope", "web", "--no-open")
    page = "/"
    database = ".turnscope/sessions.db"
    chat = "[data-testid=chat]"
    composer = "[data-testid=composer]"
    imports = {
        "integrations.openai": "models",
        ".sqlite_session_service": "",
        "google.adk": "webui.runtime",
        "google.genai": "webui.runtime",
    }


class Adk(Product):
    command = ("adk", "web")
    page = "/dev-ui/"
    database = ".adk/session.db"
    chat = "app-chat-panel"
    composer = "textarea.chat-input-box"
    imports = {}
