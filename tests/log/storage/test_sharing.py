"""Many sessions, threads and processes on one database."""

import asyncio
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.server import running
from tests.support.stored import AT, KEY, add_turn
from webui.runtime.errors import SessionBusyError
from webui.runtime.sessions import SqliteSessionService

ROOT = Path(__file__).parents[3]

# It never closes its service, and must exit all the same.
SCRIPT = """
import asyncio, sys
from tests.support.stored import *
from webui.runtime.errors import *
from webui.runtime.sessions import SqliteSessionService
service = SqliteSessionService(sys.argv[1])
async def main():
{body}
asyncio.run(main())
"""


@pytest.fixture
async def service(tmp_path):
    service = SqliteSessionService(tmp_path / "a.db")
    yield service
    await service.close()


@pytest.fixture
def start(tmp_path):
    """Runs `body` in another process, and returns once that has printed a line."""
    with ExitStack() as stack:

        def start(body):
            source = SCRIPT.format(body=textwrap.indent(textwrap.dedent(body), "    "))
            process = stack.enter_context(running("-c", source, tmp_path / "a.db", cwd=ROOT))
            assert process.stdout.readline() == "ready\n"
            return process

        yield start


async def test_fifty_sessions_on_five_event_loops(service):
    async def chat(name):
        key = KEY._replace(session_id=name)
        await service.create_session(**key._asdict())
        for turn in range(4):
            state = {"who": name, f"app:{name}": turn}
            request = await add_turn(service, f"{name} {turn}", name, key=key, state=state)
        assert await service.get_request(**key._asdict(), seq=15) == request

    async def ten(loop):
        await asyncio.gather(*(chat(f"s{loop}{index}") for index in range(10)))

    await asyncio.gather(*(asyncio.to_thread(asyncio.run, ten(loop)) for loop in range(5)))

    infos = await service.store.infos("shop")
    assert len(infos) == 50
    for info in infos:
        session = await service.get_session(**info.key._asdict())
        said = [text for turn in range(4) for text in (f"{info.id} {turn}", info.id)]
        assert [event.text for event in session.events] == said
        assert session.state == {"who": info.id} | {f"app:{each.id}": 3 for each in infos}


async def test_processes_create_the_database_together_and_take_turns(service, start):
    body = """
        input("ready\\n")
        try:
            await service.create_session(**AT)
        except AlreadyExistsError:
            pass
        done = 0
        while done < 25:
            try:
                await add_turn(service, "{name}", str(done))
                done += 1
            except SessionBusyError:
                await asyncio.sleep(0.001)
    """
    processes = [start(body.format(name=name)) for name in "abc"]
    for process in processes:
        process.stdin.write("\n")
    assert [process.wait(120) for process in processes] == [0, 0, 0]

    session = await service.get_session(**AT)
    texts = [event.text for event in session.events]
    turns = sorted(zip(texts[::2], map(int, texts[1::2]), strict=True))
    assert turns == [(name, turn) for name in "abc" for turn in range(25)]
    assert {note.outcome for note in session.log[3::4]} == {"answered"}
    request = await service.get_request(**AT, seq=299)
    assert [message["content"] for message in request["messages"][1:]] == texts[:-1]


async def test_a_killed_process_frees_its_session(service, start):
    process = start("""
        session = await service.create_session(**AT)
        async with service.claim(**AT):
            await service.append_note(session, TurnStarted(number=1))
            input("ready\\n")
    """)
    assert await service.store.settle(KEY) is None
    with pytest.raises(SessionBusyError):
        await add_turn(service, "one", "1")

    process.kill()
    process.wait()
    await add_turn(service, "one", "1")
    log = (await service.get_session(**AT)).log
    assert [log[1].outcome, log[-1].outcome] == ["interrupted", "answered"]


async def test_a_reader_never_makes_a_turn_busy(service, start):
    await service.create_session(**AT)
    reader = start("""
        print("ready", flush=True)
        while True:
            await service.store.settle(KEY)
    """)
    for turn in range(50):
        await add_turn(service, "again", str(turn))
    assert reader.poll() is None
    assert {note.outcome for note in (await service.get_session(**AT)).log[3::4]} == {"answered"}


async def test_a_kill_during_a_migration(service, start):
    await service.create_session(**AT, state={"k": 1})
    await service.close()
    process = start("""
        from webui.log.storage import schema
        async def endless(db):
            input("ready\\n")
        schema.MIGRATIONS.append(["DROP TABLE state", endless])
        await service.get_session(**AT)
    """)
    process.kill()
    process.wait()
    assert (await service.get_session(**AT)).state == {"k": 1}
