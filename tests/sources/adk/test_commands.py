"""Apps of the real google-adk package, through the terminal and the HTTP API."""

import json

import httpx2
from google.adk.events import Event
from google.adk.sessions import Session

from tests.support.adk_apps import adk_files
from tests.support.provider import call, error
from tests.support.server import PATIENCE, dotenv, served, turnscope, write_files


def test_run_answers_with_a_verdict_and_takes_faults(tmp_path, provider):
    app = write_files(tmp_path, adk_files(provider, "shop")) / "shop"
    provider.queue(call("stock", item="gold"), "We have 12 bars, at 950 each.", "")
    invented = turnscope("run", app, "Gold?", "--session-id", "s")
    assert (invented.returncode, invented.stdout) == (3, "We have 12 bars, at 950 each.\n")
    assert "not sold here" in invented.stderr

    blank = turnscope("run", app, "Sure?", "--session-id", "s")
    assert blank.returncode == 1
    assert "blank" in blank.stderr
    assert provider.requests[-1]["messages"][1]["content"] == "Gold?"

    provider.queue(call("stock", item="tea"), "We have 12.")
    broken = turnscope("run", app, "Tea?", "--fault", "stock=empty")
    assert broken.returncode == 3
    assert provider.requests[-1]["messages"][-1]["content"] == '{"result": ""}'


def test_the_api_gives_what_adks_models_accept(tmp_path, provider):
    folder = write_files(tmp_path, adk_files(provider, "shop"))
    provider.queue(call("stock", item="tea"), "We have 417.")
    address = "/apps/shop/users/u/sessions/s"
    message = {"role": "user", "parts": [{"text": "Tea?"}]}
    body = {"userId": "u", "sessionId": "s", "newMessage": message, "streaming": True}
    with (
        served("api_server", folder) as server,
        httpx2.Client(base_url=server.url, timeout=PATIENCE, trust_env=False) as client,
    ):
        client.post(address).raise_for_status()
        lines = client.post("/run_sse", json=body).text.split("\n\n")[:-1]
        session = Session.model_validate(client.get(address).json())
    sent = [Event.model_validate(json.loads(line.removeprefix("data: "))) for line in lines]
    assert [event.id for event in sent if not event.partial] == [e.id for e in session.events[1:]]
    assert {event.id for event in sent if event.partial} == {sent[-1].id}
    assert sent[-1].content.parts[0].text == "We have 417."


def test_what_adk_logs_holds_no_key_and_no_escape(tmp_path, provider):
    files = adk_files(provider, "shop")
    files["shop/agent.py"] += "\nimport logging\nlogging.basicConfig(format='LOG %(message)s')"
    provider.queue(error(401, f"Not a key: {provider.key}"), call("stock\x1b[2J"), "Sorry.")
    done = turnscope("run", write_files(tmp_path, files) / "shop", input="one\ntwo")
    assert "LOG " in done.stderr
    assert "Not a key: [redacted]" in done.stderr
    assert provider.key not in done.stderr
    assert "\x1b" not in done.stderr


def test_a_session_goes_on_after_a_kill_in_mid_tool(tmp_path, provider):
    files = adk_files(provider, "shop")
    files["shop/agent.py"] += "\nimport os\ndef die(): os._exit(9)\nclerk.tools = [die]"
    app = write_files(tmp_path, files) / "shop"
    provider.queue(call("die"), "Still here.")
    assert turnscope("run", app, "Go", "--session-id", "s").returncode == 9
    done = turnscope("run", app, "Hello?", "--session-id", "s")
    assert (done.returncode, done.stdout) == (0, "Still here.\n")
    assert "The last turn was interrupted" in done.stderr


def test_the_doctor_says_that_it_has_not_tried_adks_models(tmp_path, provider):
    done = turnscope("doctor", write_files(tmp_path, adk_files(provider, "shop")))
    assert "shop calls its models through google-adk, so they were not tried" in done.stdout


def test_the_doctor_names_a_missing_gemini_key_and_tries_the_model_in_its_place(tmp_path, provider):
    source = "from google.adk import Agent\nroot_agent = Agent(name='a', model='gemini-2.5-flash')"
    app = write_files(tmp_path, {"shop/agent.py": source, "shop/.env": dotenv(provider.env)})
    provider.respond = lambda body: "Fine."
    lacking = turnscope("doctor", app)
    assert lacking.returncode != 0 and "needs GOOGLE_API_KEY" in lacking.stdout
    replaced = turnscope("doctor", app, "--model", "test-model")
    assert replaced.returncode == 0 and "not tried" not in replaced.stdout
