"""Apps that are a `root_agent.yaml`."""

import sys

import pytest

from tests.support.hosts import answer
from tests.support.provider import call
from tests.support.server import dotenv
from webui.hosting.errors import AppLoadError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")

ROOT = """
name: desk
model: gemini-2.5-flash
instruction: 请回答。
sub_agents:
  - config_path: clerk.yaml
"""
CLERK = (
    "name: clerk\ninstruction: Count.\ntools:\n  - name: tools.stock\n  - name: {app}.more.ring\n"
)


def files(provider, app, count):
    return {
        f"{app}/root_agent.yaml": "\ufeff" + ROOT.replace("\n", "\r\n"),
        f"{app}/clerk.yaml": CLERK.format(app=app),
        f"{app}/tools.py": f"def stock(): return {count}",
        f"{app}/more.py": "def ring(): ...",
        f"{app}/.env": dotenv(provider.env),
    }


async def test_two_apps_each_get_their_own_modules(host_of, provider):
    host = host_of(files(provider, "one", 11) | files(provider, "two", 22), model="chosen")
    for name, count in [("one", "11"), ("two", "22")]:
        provider.queue(call("transfer_to_agent", agent_name="clerk"), call("stock"), "Done.")
        assert await answer(host.project(name)) == "Done."
        assert provider.requests[-1]["messages"][-1]["content"] == count
    assert not {"tools", "one", "one.more"} & sys.modules.keys()


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("root_agent.yaml", "name: [", r"root_agent\.yaml[\s\S]*line 1"),
        ("root_agent.yaml", "name: a\ninstruction: b\ntols: []", r"root_agent\.yaml[\s\S]*tols"),
        ("clerk.yaml", CLERK.format(app="one.gone"), r"root_agent\.yaml.*'one\.gone'"),
        (
            "tools.py",
            "\n1 / 0",
            r"tools\.py[\s\S]*division by zero|division by zero[\s\S]*tools\.py",
        ),
    ],
)
async def test_a_mistake_names_the_users_file(host_of, provider, file, text, words):
    project = host_of(files(provider, "one", 1) | {f"one/{file}": text}).project("one")
    with pytest.raises(AppLoadError, match=words):
        await project.load()
