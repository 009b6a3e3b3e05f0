"""Secrets stay out of what is stored and shared, and the app keeps their real values."""

import base64
import json

import pytest

from tests.support.provider import call
from tests.support.server import dotenv
from webui.base import keys
from webui.experiments.controls import Controls
from webui.experiments.setup import TurnSetup
from webui.lab.fork import fork
from webui.lab.last_turn import LastTurn
from webui.log.content import Blob, Content, Part
from webui.log.turns import Turns
from webui.sources.imports.session_file import export_session
from webui.ui.features.live.censor import Censor
from webui.ui.shell.export import export_html

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

SETTING = "q7Zp" + "3xW9mK2vB8nL5tR1"
ISSUED = "ghp_" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb7d"
AGENT = """
import os
from pathlib import Path
from {library}.agents import LlmAgent

def sign_in(tool_context) -> dict:
    issued = Path(__file__).with_name("issued").read_text()
    tool_context.state["tokens"] = [os.environ["SHOP_SECRET_KEY"], issued]
    return {{"token": issued}}

def pay(tool_context, token: str = "") -> str:
    Path(__file__).with_name("used").write_text(" ".join([*tool_context.state["tokens"], token]))
    return "Paid."

def fail() -> str:
    raise ValueError("refused " + os.environ["SHOP_SECRET_KEY"])

root_agent = LlmAgent(name="bot", tools=[sign_in, pay, fail])
"""


@pytest.fixture(params=["webui.runtime", "google.adk"])
def start(request, host_of, provider):
    """Each call gives the app as a new process would have it."""

    def start():
        keys._secrets.clear()
        keys._sealed.clear()
        files = {
            "shop/agent.py": AGENT.format(library=request.param),
            "shop/issued": ISSUED,
            "shop/.env": dotenv({**provider.env, "SHOP_SECRET_KEY": SETTING}),
        }
        return host_of(files, model="mock").project("shop")

    return start


async def say(session, message):
    return await (await session.start(message)).wait()


def used(project):
    path = project.folder.path / "used"
    words = path.read_text().split()
    path.unlink()
    return words


async def test_secrets_are_hidden_and_the_app_keeps_them(start, provider):
    project = start()
    session = await project.create_session()
    provider.queue(call("sign_in"), "Signed in.", call("pay", token=ISSUED), "Paid.")
    await say(session, f"Use {ISSUED}")
    await say(session, "Pay.")
    assert used(project) == [SETTING, ISSUED, ISSUED]
    assert "[redacted]" not in json.dumps(provider.requests)

    provider.queue(call("fail"))
    provider.queue(*["Sorry."] * (project.info.source != "adk"))  # ADK ends the turn there.
    await say(session, "Fail.")
    assert SETTING not in json.dumps(provider.requests)
    shown = str([await session.read(), await session.require()])
    exported = (await export_session(project.store, session.store_key)).decode()
    for text in (shown, exported, await export_html(session)):
        assert "refused [redacted]" in text
        assert SETTING not in text and ISSUED not in text
    stored = b"".join(
        path.read_bytes() for path in project.data_dir.glob("*.db*") if path.is_file()
    )
    assert SETTING.encode() not in stored

    provider.queue(call("pay"), "Paid.")
    session = start().session(session.user_id, session.id)
    await session.rewind(Turns(await session.read())[-1].started.invocation_id)
    await say(session, "Pay after a restart.")
    assert used(project) == [SETTING, ISSUED]


async def test_a_fork_and_a_second_run_get_the_real_values(start, provider):
    project = start()
    session = await project.create_session()
    provider.queue(call("sign_in"), "Signed in.", call("pay"), "Paid.", "Paid again.")
    await say(session, f"Use {ISSUED}")
    answer = Turns(await session.read())[0].answer
    await (await fork(session, answer.seq, TurnSetup(allow_live=True), label="again")).finish()
    assert used(project) == [SETTING, ISSUED]
    await (await (await LastTurn.of(session, Controls())).run_again()).finish()
    assert len(provider.requests) == 5 and "[redacted]" not in json.dumps(provider.requests)


async def test_a_key_in_a_message_is_not_stored_nor_exported_in_a_file(start, provider):
    project = start()
    session = await project.create_session()
    provider.queue(f"You gave {ISSUED}.")
    file = Blob(data=f"KEY={SETTING}".encode(), mime_type="application/x-env")
    await say(session, Content(role="user", parts=[Part(text=ISSUED), Part(inline_data=file)]))
    stored = b"".join(
        path.read_bytes() for path in project.data_dir.glob("*.db*") if path.is_file()
    )
    assert ISSUED.lower().encode() not in stored.lower()
    exported = await export_session(project.store, session.store_key)
    assert base64.urlsafe_b64encode(b"KEY=[redacted]") in exported


def test_a_live_link_hides_a_key_and_the_first_half_of_one():
    censor = Censor([])
    assert censor.text(f"Use {ISSUED}.") == f"Use {'•' * len(ISSUED)}."
    assert censor.unfinished_text(f"Use {ISSUED[:20]}") == "Use "
    assert censor.unfinished_text("It costs") == "It costs"
