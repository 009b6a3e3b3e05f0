"""The index follows the log, whoever writes it, and is never more than a saving of work."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from tests.support.logs import Log
from tests.support.provider import call
from tests.support.server import PATIENCE
from tests.support.shop import SHOP_APPS
from webui.experiments.faults import Fault
from webui.experiments.setup import TurnSetup
from webui.hosting import index
from webui.insights.digest import Digester
from webui.insights.flags import Correction
from webui.lab.fork import fork
from webui.log.content import Blob, Content, Part
from webui.log.storage import SessionDump, SessionKey
from webui.sources.imports import export_session, import_session


@pytest.fixture
def start(host_of, provider):
    """Each call is the shop as another process has it."""
    return lambda: host_of({"shop/agent.py": SHOP_APPS["shop/agent.py"]}).project("shop")


@pytest.fixture
def ask(provider):
    async def ask(session, item, answer="It costs 42 coins.", setup=None):
        provider.queue(call("price", item=item), answer)
        await (await session.start(f"How much is {item}?", setup)).wait()
        return session

    return ask


async def reading(project):
    async with asyncio.timeout(PATIENCE):
        while (found := await project.index.read()).waiting:
            await asyncio.sleep(0.01)
    return found


async def figures(project):
    found = await reading(project)
    assert not found.unreadable
    overview = found.overview
    kinds = ("turn", "call", "failure", "unverified", "spend")
    return tuple(map(overview.count, kinds))


def change_database(project, statement):
    with closing(sqlite3.connect(project.data_dir / "sessions.db")) as db, db:
        return db.execute(statement).fetchall()


async def test_it_follows_turns_other_processes_rewinds_and_deletions(start, ask):
    ours, theirs = start(), start()
    first = await ask(await ours.create_session(), "tea")
    assert await figures(ours) == (1, 1, 0, 0, 2)
    await ask(first, "comet", "A comet costs 900 coins.")
    assert await figures(ours) == (2, 2, 1, 1, 4)
    row = ours.index.row(await first.require())
    assert (row.model, row.problems) == ("test-model", 2)

    await ask(await theirs.create_session("ann"), "tea")
    assert await figures(ours) == (3, 3, 1, 1, 6)
    await first.rewind((await first.read())[-1].invocation_id)
    await ask(first, "tea")
    assert await figures(ours) == (4, 4, 1, 1, 8)  # What was rewound did happen, and was paid for.
    await first.delete()
    assert await figures(ours) == (1, 1, 0, 0, 2)
    assert len(change_database(ours, "SELECT * FROM digests")) <= 1


async def test_injected_replayed_and_copied_entries_are_left_out(start, ask, provider):
    project = start()
    session = await ask(await ask(await project.create_session(), "tea"), "rice")
    provider.queue("Rice costs 42 coins.")
    answer = (await session.read())[-1].answer_seq
    await (await fork(session, answer, TurnSetup(), "again")).finish()
    assert await figures(project) == (3, 2, 0, 0, 5)

    broken = TurnSetup(faults=[Fault(tool="price", kind="error")])
    provoked = await ask(await project.create_session(), "tea", "It costs 7 coins.", broken)
    assert await figures(project) == (4, 2, 0, 0, 7)
    assert project.index.row(await provoked.require()).problems == 2  # As in its own header.


async def test_an_import_counts_once_whether_or_not_its_original_is_here(start, ask):
    project = start()
    session = await ask(await project.create_session(), "comet", "Sorry, the lookup failed.")
    exported = await export_session(project.store, session.store_key)
    for user in ("ann", "bob"):
        await import_session(project.store, exported, app_name="shop", user_id=user)
    assert await figures(project) == (1, 1, 1, 0, 2)
    await session.delete()
    assert await figures(project) == (1, 1, 1, 0, 2)


async def test_a_correction_changes_the_figures_and_undoing_it_brings_them_back(start, ask):
    project = start()
    await ask(await project.create_session(), "tea")
    assert await figures(project) == (1, 1, 0, 0, 2)
    correction = Correction(tool="price", text="*coins", outcome="error")
    project.corrections.add(correction)
    assert (await figures(project))[2] == 1
    project.corrections.remove(correction)
    assert await figures(project) == (1, 1, 0, 0, 2)


async def test_it_outlives_a_restart_but_not_a_change_of_rules(start, ask, monkeypatch):
    first = start()
    await ask(await first.create_session(), "comet", "A comet costs 900 coins.")
    expected = await figures(first)
    await first.index.close()
    assert (await start().index.read()).waiting == 0

    change_database(first, "UPDATE digests SET body = '{}'")
    monkeypatch.setattr(index, "_our_rules", lambda: "a later release")
    assert await figures(start()) == expected


async def test_a_damaged_digest_is_made_again(start, ask):
    first = start()
    await ask(await first.create_session(), "tea")
    expected = await figures(first)
    await first.index.close()
    change_database(first, "UPDATE digests SET body = 'not JSON'")
    assert await figures(start()) == expected


async def test_a_damaged_session_is_named_and_the_others_count(start, ask):
    project = start()
    damaged = await ask(await project.create_session(), "tea")
    await ask(await project.create_session(), "rice")
    change_database(project, "DELETE FROM entries WHERE session = 1 AND seq = 3")
    found = await reading(project)
    assert [info.id for info, _ in found.unreadable] == [damaged.id]
    assert found.overview.count("turn") == 1


async def test_a_turn_of_a_long_session_costs_only_its_own_entries(start, ask, monkeypatch):
    project, log = start(), Log()
    for _ in range(80):
        log.ask("Hello")
        log.answer("Hello.")
    dump = SessionDump(id="long", app_name="shop", user_id="user", log=log)
    await project.store.restore(SessionKey("shop", "user", "long"), dump)
    session = project.session("user", "long")
    await figures(project)
    await ask(session, "tea")
    await figures(project)

    folded, add = [], Digester.add
    monkeypatch.setattr(Digester, "add", lambda self, each: folded.append(each) or add(self, each))
    before = (await session.require()).last_seq
    await ask(session, "rice")
    assert (await figures(project))[:2] == (82, 2)
    assert folded == await session.read(after=before)


async def test_a_session_that_begins_with_only_files_is_named_after_them(start, provider):
    session = await start().create_session()
    files = [Blob(data=b"1", mime_type="text/plain", display_name=n) for n in ("账单.txt", "b.txt")]
    provider.queue("Read.")
    message = Content(role="user", parts=[Part(inline_data=each) for each in files])
    await (await session.start(message)).wait()
    assert (await session.require()).name == "账单.txt, b.txt"


async def test_a_forks_new_name_goes_with_its_export_but_not_to_its_own_forks(start):
    project = start()
    store, original = project.store, await project.create_session()
    forked = await store.fork(original.store_key, through_seq=0, label="colder")
    assert forked.name == "colder"
    await store.rename(forked.key, "The fix")
    exported = await export_session(store, forked.key)
    imported = await import_session(store, exported, app_name="shop", user_id="ann")
    assert (imported.name, imported.label) == ("The fix", "colder")
    assert (await store.fork(forked.key, through_seq=0, label="warmer")).name == "warmer"
