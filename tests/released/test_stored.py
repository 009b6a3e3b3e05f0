"""What the release stored opens whole, through the commands, HTTP and the documented names."""

from xml.etree import ElementTree

import httpx2
import pytest

from tests.released.files import SESSIONS, STORED, lost, read_json, released_export
from tests.support.server import in_process, served, turnscope
from webui.demo import DEMO_MODEL, demo_url
from webui.insights.verdicts import Verdicts
from webui.runtime.memory import SqliteMemoryService
from webui.runtime.sessions import SqliteSessionService

USER = {"app_name": "shop", "user_id": "user"}


@pytest.mark.parametrize("session_id", SESSIONS)
def test_a_session_exports_all_that_it_did(shop_folder, tmp_path, session_id):
    done = in_process("export", shop_folder, session_id, "-o", tmp_path / "now.json")
    assert done.returncode == 0, done.stderr
    assert lost(released_export(session_id), read_json(tmp_path / "now.json")) == []


def test_the_api_gives_all_that_it_did(shop_folder):
    with served("api_server", shop_folder) as server:
        sessions = f"{server.url}/apps/shop/users/user/sessions"
        with httpx2.Client(base_url=sessions, trust_env=False, timeout=None) as client:
            assert {each["id"] for each in client.get(sessions).json()} == set(SESSIONS)
            assert (
                lost(read_json(STORED / "api/original.json"), client.get("original").json()) == []
            )
            assert client.get("original/artifacts/quote.txt").json() == {
                "text": "tea costs 12 euros"
            }


async def test_the_services_read_the_database(shop_folder):
    path = shop_folder / ".turnscope/sessions.db"
    sessions, memory = SqliteSessionService(path), SqliteMemoryService(path)
    session = await sessions.get_session(**USER, session_id="original")
    assert session.state == {"branch": "北京", "last": "tea", "user:last": "tea", "app:last": "tea"}
    verdicts = Verdicts(session.log)
    kinds = [verdict.kind for verdict in verdicts.values()]
    assert kinds == ["matched", "disclosed", "partial", "unverified", "matched"]
    request = await sessions.get_request(**USER, session_id="original", seq=min(verdicts))
    assert request["messages"][-1]["content"] == "tea costs 12 euros"
    assert (await memory.search_memory(**USER, query="gold")).memories
    await sessions.close()
    await memory.close()


def test_a_fork_goes_on_with_its_own_instruction_and_model(shop_folder, provider):
    provider.queue("Good day, sir.")
    done = turnscope("run", shop_folder, "Hello", "--session-id", "fork", env=provider.env)
    assert (done.returncode, done.stdout) == (0, "Good day, sir.\n"), done.stderr
    (request,) = provider.requests
    assert request["model"] == "other-model"
    assert request["messages"][0]["content"].startswith("Say sir.")


def test_a_session_goes_on_from_its_summary(shop_folder, provider):
    provider.queue("Hello again.")
    done = turnscope("run", shop_folder, "Hello", "--session-id", "original", env=provider.env)
    assert done.returncode == 0, done.stderr
    assert "They asked for prices." in str(provider.requests[0]["messages"])


@pytest.mark.parametrize("mode", ["--recorded", "--real-tools"])
def test_an_eval_passes_on_its_recording(shop_folder, tmp_path, mode):
    # Its third turn works around a failure, which that release called `matched`.
    saved = shop_folder / "evals/prices.yaml"
    before = saved.read_text(encoding="utf-8")
    outdated = "- '3'\n      verdict: matched"
    saved.write_text(before.replace(outdated, outdated.replace("matched", "partial")), "utf-8")
    done = in_process("eval", shop_folder, mode, "--junit", tmp_path / "report.xml")
    assert done.returncode == 0, done.stdout + done.stderr
    (case,) = ElementTree.parse(tmp_path / "report.xml").iter("testcase")
    assert case.get("name") == "prices"


def test_a_demo_script_answers(shop_folder):
    demo = {"LLM_BASE_URL": demo_url(shop_folder), "LLM_MODEL_ID": DEMO_MODEL, "LLM_API_KEY": "no"}
    chat = "Price of jam?\nAre you busy?\nPrice of gold?\nWe are closed.\n"
    assert turnscope("run", shop_folder, input=chat, env=demo).stdout.splitlines() == [
        "It is 41 euros.",
        "Free again.",
        "I could not find the price.",
        "You said: We are closed.",
    ]


def test_only_a_lost_or_changed_value_is_a_loss():
    assert lost({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3}) == []
    assert len(lost({"a": [1, 2], "b": 1, "c": 1}, {"a": [1], "b": 2})) == 3
