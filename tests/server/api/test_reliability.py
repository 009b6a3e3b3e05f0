"""Load, limits and odd names, through real server processes."""

import base64
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import httpx2

from tests.support.hosts import BARE_AGENT
from tests.support.provider import Reply, call
from tests.support.server import PATIENCE, served, write_files
from webui.base.limits import MAX_MESSAGE_CHARS, MAX_UPLOAD_BYTES

ODD_TOOLS = """
import sys, threading
from webui import LlmAgent
from webui.runtime.tools import FunctionTool

def odd(kind: str):
    if kind == "exit":
        sys.exit(3)
    cycle = []
    cycle.append(cycle)
    values = {"huge": "x" * 50_000_000, "bytes": b"\\xff", "nan": float("nan"), "cycle": cycle}
    return values.get(kind, chr(0xD800) + " half")

def hang():
    threading.Event().wait()

root_agent = LlmAgent(name="bot", tools=[odd, FunctionTool(hang, timeout=0.1)])
"""


def send(client, session_id, text, user="u", app=None):
    message = {"role": "user", "parts": [{"text": text}]}
    body = {"appName": app, "userId": user, "sessionId": session_id, "newMessage": message}
    return client.post("/run", json=body)


def texts(session):
    return [event["content"]["parts"][0]["text"] for event in session.json()["events"]]


def client_of(server):
    return httpx2.Client(base_url=server.url, timeout=PATIENCE, trust_env=False)


def test_fifty_sessions_at_once_on_two_servers_that_share_their_data(tmp_path, provider):
    folder = write_files(tmp_path, {"shop/agent.py": BARE_AGENT})
    provider.respond = lambda body: Reply([each["content"] for each in body["messages"][-3:]])
    with (
        served("api_server", folder, env=provider.env) as one,
        served("web", folder, env=provider.env) as two,
        client_of(one) as first,
        client_of(two) as second,
    ):

        def converse(number):
            here, there = (first, second) if number % 2 else (second, first)
            address = f"/apps/shop/users/u/sessions/s{number}"
            here.post(address).raise_for_status()
            send(here, f"s{number}", f"<a{number}>").raise_for_status()
            send(there, f"s{number}", f"<b{number}>").raise_for_status()
            return texts(here.get(address))

        with ThreadPoolExecutor(50) as pool:
            conversations = list(pool.map(converse, range(50)))
    for number, (a, echo, b, last) in enumerate(conversations):
        assert (a, b) == (f"<a{number}>", f"<b{number}>")
        assert echo.endswith(a)
        assert last == a + echo + b


def test_a_tool_that_misbehaves_gets_a_clear_observation_and_the_server_lives(tmp_path, provider):
    expected = {
        "exit": "sys.exit(3)",
        "huge": "50,000,000",
        "bytes": "bytes",
        "nan": "nan",
        "cycle": "itself",
        "surrogate": "half",
    }
    provider.queue([*(call("odd", kind=kind) for kind in expected), call("hang")], "Done.")
    folder = write_files(tmp_path, {"shop/agent.py": ODD_TOOLS})
    with served("api_server", folder, env=provider.env) as server, client_of(server) as client:
        client.post("/apps/shop/users/u/sessions/s").raise_for_status()
        assert send(client, "s", "Go").json()[-1]["content"]["parts"] == [{"text": "Done."}]
        assert client.get("/apps/shop/users/u/sessions/s").status_code == 200
    read = [each["content"] for each in provider.requests[-1]["messages"] if each["role"] == "tool"]
    for text, words in zip(read, [*expected.values(), "may still be running"], strict=True):
        assert words in text.lower()


def test_a_damaged_database_is_named_and_the_other_apps_go_on(tmp_path):
    files = {f"{name}/agent.py": BARE_AGENT for name in ("bad", "good")}
    write_files(tmp_path, files | {"bad/.turnscope/sessions.db": "not a database " * 100})
    with served("web", tmp_path) as server, client_of(server) as client:
        refused = client.post("/apps/bad/users/u/sessions")
        assert (refused.status_code, "is damaged" in refused.text) == (503, True)
        assert client.get("/?app=bad").status_code == 200
        assert client.post("/apps/good/users/u/sessions").status_code == 200


def test_a_long_log_arrives_whole_and_what_is_past_a_limit_stores_nothing(
    client, model, user, session
):
    refused = send(client, "s1", "x" * (MAX_MESSAGE_CHARS + 1), user, "full")
    assert (refused.status_code, f"{MAX_MESSAGE_CHARS:,}" in refused.text) == (413, True)
    blob = {"mimeType": "a/b", "data": base64.b64encode(bytes(MAX_UPLOAD_BYTES + 1)).decode()}
    upload = {"filename": "big", "artifact": {"inlineData": blob}}
    assert client.post(f"{session}/artifacts", json=upload).status_code == 413
    assert client.get(f"{session}/artifacts").json() == []

    log = "第 1 行 " + "x" * 2_000_000 + "\nlast line"
    model.queue("Read.")
    send(client, "s1", log, user, "full").raise_for_status()
    assert model.requests[0]["messages"][-1]["content"] == log
    assert texts(client.get(session)) == [log, "Read."]


def test_names_stay_inside_the_data_folder(tmp_path):
    name = "../out"
    folder = write_files(tmp_path / "a/b", {"shop/agent.py": BARE_AGENT, "../out/agent.py": ""})
    step = quote(name.replace("/", "\\"), safe="")
    before = set(tmp_path.rglob("*"))
    with served("api_server", folder) as server, client_of(server) as client:
        assert send(client, "s", "hi", app=name).status_code == 404
        address = f"/apps/shop/users/{step}/sessions/{step}"
        client.post(address).raise_for_status()
        artifact = {"filename": name, "artifact": {"text": "kept"}}
        client.post(f"{address}/artifacts", json=artifact).raise_for_status()
        assert client.get(f"{address}/artifacts/{quote(name, safe='')}").json() == {"text": "kept"}
    made = set(tmp_path.rglob("*")) - before
    assert all(path.is_relative_to(folder / "shop/.turnscope") for path in made)
