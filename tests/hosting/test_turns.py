import asyncio
import gc
import sqlite3
import weakref
from contextlib import asynccontextmanager, closing

import pytest

from tests.support.hosts import BARE_AGENT, answer, until
from tests.support.provider import Gate, Reply, call, error
from webui.experiments.setup import TurnSetup
from webui.hosting.errors import UnsupportedError
from webui.hosting.news import News
from webui.runtime.errors import SessionBusyError, SessionNotFoundError
from webui.runtime.events import Event, TurnEnded, live_events
from webui.runtime.types import Content, FunctionResponse, Part

FILES = {"shop/agent.py": BARE_AGENT}


class Follower:
    def __init__(self):
        self.stored = []
        self.streamed = ""
        self.notices = []

    @property
    def outcomes(self):
        return [entry.outcome for entry in self.stored if isinstance(entry, TurnEnded)]

    async def follow(self, session, after):
        async for batch in session.follow(after):
            for entry in batch:
                if entry.seq:
                    self.stored.append(entry)
                elif isinstance(entry, Event):
                    self.streamed += entry.text
                else:
                    self.notices.append(entry.message)


@asynccontextmanager
async def following(session, after=0):
    follower = Follower()
    async with asyncio.TaskGroup() as tasks:
        task = tasks.create_task(follower.follow(session, after))
        yield follower
        task.cancel()


async def log_of(session):
    return await session.project.services.store.read(session.store_key)


@pytest.fixture
async def session(host_of, provider):
    return await host_of(FILES).project("shop").create_session()


async def held_turn(session, provider):
    """A turn that has streamed "one two " and waits at the gate."""
    gate = Gate(after=2)
    provider.queue(Reply(["one ", "two ", "three"], gate=gate))
    turn = await session.start("count")
    streamed = ""
    async for entry in turn:
        streamed += "" if entry.seq else entry.text
        if streamed == "one two ":
            return turn, gate
    raise AssertionError(await turn.wait())


async def test_a_follower_that_joins_in_mid_turn_gets_the_text_so_far(session, provider):
    turn, gate = await held_turn(session, provider)
    async with following(session) as late:
        await until(lambda: late.streamed)
        assert late.streamed == "one two "
        gate.open()
        await until(lambda: late.outcomes)
    assert (await turn.wait()).answer.text == "one two three"
    assert "one two three".startswith(late.streamed)
    assert [entry.seq for entry in late.stored] == [entry.seq for entry in await log_of(session)]


async def test_followers_that_join_at_any_moment_have_no_gap_or_repeat(session, provider):
    provider.respond = lambda body: Reply(list("abcdefgh"), delay=0.002)

    async def converse():
        for _ in range(8):
            await (await session.start("go")).wait()

    async def join():
        after = (await session.require()).last_seq
        seqs, drafts, finished = [], {}, set()
        async for batch in session.follow(after):
            for entry in batch:
                if entry.seq:
                    seqs.append(entry.seq)
                    finished.add(getattr(entry, "id", None))
                else:
                    assert entry.id not in finished
                    drafts[entry.id] = drafts.get(entry.id, "") + entry.text
            if after + len(seqs) >= 8 * 4:
                break
        assert seqs == list(range(after + 1, 8 * 4 + 1))
        assert all("abcdefgh".startswith(text) for text in drafts.values())
        return len(drafts)

    talking = asyncio.create_task(converse())
    joiners = []
    while not talking.done():
        if len(joiners) < 5 or (await session.require()).last_seq >= len(joiners) / 2:
            joiners.append(asyncio.create_task(join()))
        await asyncio.sleep(0.003)
    await talking
    assert any(await asyncio.gather(*joiners))


async def test_text_from_before_a_retry_is_not_given_to_a_late_follower(session, provider):
    gate = Gate(after=1)
    provider.queue(Reply(["lost ", "words"], cut_after=1), Reply(["kept ", "words"], gate=gate))
    await session.start("go")
    await gate.wait()
    async with following(session) as late:
        await until(lambda: late.streamed)
    gate.open()
    assert late.streamed == "kept "


async def test_a_second_message_is_refused_and_stop_keeps_the_text(session, provider):
    turn, gate = await held_turn(session, provider)
    for attempt in (session.start("again"), session.edit_state({"a": 1}), session.rewind("x")):
        with pytest.raises(SessionBusyError):
            await attempt
    assert session.project.running() == {("user", session.id)}
    session.stop()
    assert (await turn.wait()).outcome == "stopped"
    gate.open()
    texts = [entry.text for entry in await log_of(session) if isinstance(entry, Event)]
    assert texts == ["count", "one two "]
    assert session.turn is None and not (await session.require()).turn_open


async def test_a_turn_outlives_whoever_waits_for_it(session, provider):
    turn, gate = await held_turn(session, provider)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(turn.wait(), 0.01)
    gate.open()
    assert (await turn.wait()).outcome == "answered"


async def test_a_message_sent_during_the_summary_waits_for_it(host_of, provider):
    source = BARE_AGENT + (
        "from webui import App, EventsCompactionConfig as Config\n"
        "config = Config(compaction_interval=1, overlap_size=0)\n"
        "app = App(name='shop', root_agent=root_agent, events_compaction_config=config)"
    )
    session = await host_of({"shop/agent.py": source}).project("shop").create_session()
    gate = Gate(after=1)
    provider.queue("first", Reply(["a ", "summary"], gate=gate), "second", "another summary")
    await session.start("one")
    await gate.wait()
    starting = asyncio.create_task(session.start("two"))
    assert not (await asyncio.wait([starting], timeout=0.1))[0]
    gate.open()
    assert (await (await starting).wait()).answer.text == "second"


async def test_a_refused_turn_stores_nothing_and_a_failed_one_says_why(session, provider):
    stray = Part(function_response=FunctionResponse(id="nobody", name="x"))
    with pytest.raises(ValueError, match="nobody"):
        await session.start(Content(role="user", parts=[stray]))
    assert (await log_of(session), session.turn) == ([], None)
    provider.queue(error(401, "bad key"))
    result = await (await session.start("hi")).wait()
    assert (result.outcome, type(result.error).__name__) == ("failed", "AuthenticationError")


@pytest.mark.parametrize(
    ("option", "outcome"),
    [
        ("tools=[leave]", "answered"),
        ("tools=[leave_async]", "answered"),
        ("tools=[leave_in_a_task]", "answered"),
        ("before_model_callback=lambda **_: sys.exit(1)", "failed"),
    ],
)
async def test_sys_exit_ends_neither_the_server_nor_the_app(host_of, provider, option, outcome):
    source = f"""
        import asyncio, sys
        from webui import LlmAgent
        def leave(): sys.exit(1)
        async def leave_async(): sys.exit(1)
        async def leave_in_a_task(): await asyncio.create_task(leave_async())
        root_agent = LlmAgent(name="bot", {option})
    """
    session = await host_of({"shop/agent.py": source}).project("shop").create_session()
    for _ in range(2):
        provider.queue(call(option.removeprefix("tools=[")[:-1]), "It failed.")
        assert (await (await session.start("go")).wait()).outcome == outcome
    assert "exit" in str(await log_of(session)).lower()


async def test_code_that_blocks_its_loop_stalls_only_its_own_app(host_of, provider):
    provider.respond = lambda body: "fine"
    source = """
        import threading
        from webui import LlmAgent
        blocking, release = threading.Event(), threading.Event()
        def block(callback_context, llm_request):
            blocking.set()
            release.wait(60)
        root_agent = LlmAgent(name="bot", before_model_callback=block)
    """
    host = host_of({"shop/agent.py": source, "other/agent.py": BARE_AGENT})

    async def module_of(backend):
        return backend.app.root_agent.before_model_callback.__globals__

    names = await host.project("shop").app.call(module_of)
    blocking, release = names["blocking"], names["release"]
    session = await host.project("shop").create_session()
    starting = asyncio.create_task(session.start("hi"))
    await until(blocking.is_set)
    assert await answer(host.project("other")) == "fine"
    assert (await log_of(session))[1].text == "hi"

    session.stop()
    await until(lambda: session.project.warnings)
    assert "cannot stop until block returns" in session.project.warnings[0]
    release.set()
    assert (await (await starting).wait()).outcome == "stopped"
    await until(lambda: not session.project.warnings)


async def test_the_caller_can_change_one_turn(session, provider):
    provider.respond = lambda body: body["model"]
    scratch = await session.project.scratch().create_session(session_id=session.id)
    turn = await scratch.start("hi", TurnSetup(model="other"), state_delta={"a": 1})
    assert (await turn.wait()).answer.text == "other"
    assert ((await scratch.load()).state, await log_of(session)) == ({"a": 1}, [])
    assert (await (await session.start("hi")).wait()).answer.text == provider.model


async def test_what_cannot_be_stored_reaches_followers_and_then_the_log(session, provider):
    async with following(session) as follower:
        turn, gate = await held_turn(session, provider)
        with closing(sqlite3.connect(session.project.data_dir / "sessions.db")) as database:
            refusal = "SELECT RAISE(ABORT, 'no room')"
            database.execute(f"CREATE TRIGGER full BEFORE INSERT ON entries BEGIN {refusal}; END")
            gate.open()
            assert (await turn.wait()).outcome == "failed"
            async with following(session) as reloaded:
                await until(lambda: follower.notices and reloaded.notices)
            database.execute("DROP TRIGGER full")
        await until(lambda: follower.outcomes)
    assert "no room" in follower.notices[0]
    assert reloaded.streamed == "one two three"
    reply, failure, ended = follower.stored[-3:]
    assert (reply.text, failure.error_code) == ("one two three", "StorageError")
    assert (ended.outcome, ended.answer_seq) == ("failed", None)


async def test_a_long_stream_is_held_in_little_more_room_than_its_text(host_of, provider):
    source = """
    from webui.runtime.agents import BaseAgent
    from webui.runtime.events import Event

    class Talker(BaseAgent):
        async def _run_async_impl(self, ctx):
            for number in range(2000):
                yield Event(id="same", author="bot", partial=True, message=f"{number} ")

    root_agent = Talker(name="bot")
    """
    session = await host_of({"talk/agent.py": source}).project("talk").create_session()
    turn = await session.start("talk")
    await turn.wait()
    assert sum(isinstance(each, Event) and each.id == "same" for each in gc.get_objects()) < 10
    pieces = [entry.text async for entry in turn if not entry.seq]
    assert pieces == [f"{number} " for number in range(2000)]


async def test_state_edits_and_rewinds_reach_followers(session, provider):
    provider.queue("first", "second")
    async with following(session) as follower:
        await (await session.start("one")).wait()
        await session.edit_state({"size": "L"})
        second = await session.start("two", state_delta={"size": "S"})
        await second.wait()
        await session.rewind(second.invocation_id)
        await until(lambda: len(follower.stored) == 10)
    events = live_events(entry for entry in follower.stored if isinstance(entry, Event))
    assert [event.text for event in events if event.text] == ["one", "first"]
    assert await session.project.services.store.state(session.store_key) == {"size": "L"}


async def test_deleting_stops_the_turn_and_tells_followers(session, provider):
    turn, gate = await held_turn(session, provider)
    follower = asyncio.create_task(Follower().follow(session, 0))
    await session.delete()
    gate.open()
    assert (await turn.wait()).outcome == "stopped"
    with pytest.raises(SessionNotFoundError):
        await follower


async def test_what_another_host_does_in_the_folder_shows_up(host_of, provider):
    here, there = host_of(FILES), host_of(FILES)
    mine = await here.project("shop").create_session()
    changes = here.changes()
    await anext(changes)
    async with following(mine) as follower:
        _, gate = await held_turn(there.project("shop").session("user", mine.id), provider)
        assert (await mine.require()).turn_open
        with pytest.raises(SessionBusyError):
            await mine.start("me too")
        await changes.aclose()
        gate.open()
        await until(lambda: follower.outcomes)
    assert follower.outcomes == ["answered"]

    changes = here.changes()
    await anext(changes)
    await there.project("shop").create_session()
    assert await anext(changes) == News("sessions", "shop")
    await changes.aclose()


async def test_fifty_sessions_run_at_once_with_nothing_mixed_up(host_of, provider):
    provider.respond = lambda body: Reply(["echo ", body["messages"][-1]["content"]], delay=0.01)
    apps = [host_of(FILES).project("shop") for _ in range(2)]
    answers = await asyncio.gather(*(answer(apps[n % 2], str(n)) for n in range(50)))
    assert answers == [f"echo {n}" for n in range(50)]


async def test_a_finished_turn_and_its_session_are_let_go(host_of, provider):
    provider.queue("fine")
    app = host_of(FILES).project("shop")
    session = await app.create_session()
    async with following(session) as follower:
        turn = await session.start("hi")
        await until(lambda: follower.outcomes)
    await turn.wait()
    references = [weakref.ref(turn), weakref.ref(session)]
    del turn, session
    await until(lambda: gc.collect() is not None and not any(each() for each in references))


async def test_sessions_open_without_their_code(host_of, provider, tmp_path):
    provider.queue("Kept.")
    await answer(host_of(FILES).only_project())
    (tmp_path / "apps/shop/agent.py").unlink()

    project = host_of({"notes.txt": ""}).only_project()
    [info] = await project.list_sessions("user")
    session = project.session("user", info.id)
    assert (await session.load()).events[-1].text == "Kept."
    assert not project.can("chat")
    with pytest.raises(UnsupportedError, match=r"no agent\.py"):
        await session.start("hi")
