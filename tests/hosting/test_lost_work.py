"""What was on screen outlives a killed process, and a full disk can be made room on."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.hosts import BARE_AGENT, until
from tests.support.provider import Gate, Reply
from tests.support.server import write_files
from webui.insights.verdicts import last_verdict
from webui.log import writer

FILES = {"shop/agent.py": BARE_AGENT}


def saved_pieces(session):
    with closing(sqlite3.connect(session.project.data_dir / "sessions.db")) as database:
        return [body for (body,) in database.execute("SELECT body FROM drafts")]


async def test_a_streaming_reply_outlives_its_process(host_of, provider, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SAVE_SECONDS", 0.005)
    words, gate = [f"word{number}." for number in range(12)], Gate(after=10)
    provider.queue(Reply(words, reasoning="Hm.", delay=0.01, gate=gate), "The rest.")
    session = await host_of(FILES).project("shop").create_session()
    turn = await session.start("talk")
    await until(lambda: "word9." in "".join(saved_pieces(session)))
    assert "".join(saved_pieces(session)).count("word0.") == 1
    # The files as a kill would leave them.
    shutil.copytree(session.project.data_dir, tmp_path / "left" / "shop")
    gate.open()
    assert (await turn.wait()).answer.text == "".join(words)
    assert saved_pieces(session) == []

    left = host_of(FILES, data_dir=tmp_path / "left").project("shop").session("user", session.id)
    await left.require()
    reply, ended = (await left.read())[-2:]
    assert (reply.text, reply.content.reasoning) == ("".join(words[:10]), "Hm.")
    assert (reply.turnscope.cut, ended.outcome) == ("interrupted", "interrupted")
    assert saved_pieces(left) == []
    resumed = await left.start(invocation_id=ended.invocation_id)
    assert (await resumed.wait()).answer.text == "The rest."
    assert last_verdict(await left.read()).answer == f"{reply.text} The rest."


_ON_A_FULL_DISK = """
import asyncio, contextlib, pathlib, sys
from webui.base.errors import StorageError
from webui.log import Event, TurnStarted
from webui.server.host import Host

apps, disk = map(pathlib.Path, sys.argv[1:])

def fill():
    with contextlib.suppress(OSError), open(disk / "filler", "ab", buffering=0) as filler:
        while filler.write(bytes(4096)):
            pass

async def write(project, name, count):
    session = await (await project.create_session("user", name)).load()
    await project.services.sessions.append_note(session, TurnStarted(number=1))
    for _ in range(count):
        await project.services.sessions.append_event(session, Event(message="word " * 200))

async def delete(project, name):
    await project.session("user", name).delete()
    print(sorted(info.id for info in await project.list_sessions("user")))

async def main():
    async with Host(apps, data_dir=disk) as host:
        project = host.project("shop")
        for name, count in [("a", 400), ("b", 5), ("c", 5)]:
            await write(project, name, count)
    fill()
    async with Host(apps, data_dir=disk) as host:
        project = host.project("shop")
        for name in "abc":
            fill()
            with contextlib.suppress(StorageError):
                await write(project, "d", 10_000)
                sys.exit("The disk is not full.")
            await delete(project, name)
            await project.session("user", "d").delete()

asyncio.run(main())
"""


def test_sessions_can_be_deleted_on_a_full_disk(tmp_path):
    apps, disk = write_files(tmp_path / "apps", FILES), tmp_path / "disk"
    disk.mkdir()
    small_disk = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=8m tmpfs "$0" && "$@"',
        disk,
    ]
    if not shutil.which("unshare") or subprocess.run([*small_disk, "true"]).returncode:
        pytest.skip("This system lets no user mount a small disk.")
    command = [*small_disk, sys.executable, "-c", _ON_A_FULL_DISK, apps, disk]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.stdout.replace(", 'd'", "").replace("'d'", "").splitlines() == [
        "['b', 'c']",
        "['c']",
        "[]",
    ], ran.stderr
