"""What the workbench does with sessions beyond ADK's methods."""

import pytest

from tests.support.stored import AT, KEY, add_turn, reply
from webui.runtime.artifacts import SqliteArtifactService
from webui.runtime.events import Event, EventActions, TurnStarted
from webui.runtime.sessions import SqliteSessionService
from webui.runtime.types import Blob, Content, Part


@pytest.fixture
async def service(tmp_path):
    service = SqliteSessionService(tmp_path / "a.db")
    await service.create_session(**AT)
    yield service
    await service.close()


@pytest.fixture
async def artifacts(tmp_path):
    artifacts = SqliteArtifactService(tmp_path / "a.db")
    yield artifacts
    await artifacts.close()


async def test_the_title_is_the_first_message_until_renamed(service):
    await add_turn(service, "  Where is\nmy " + "tea " * 30, "Here.")
    await add_turn(service, "Thanks", "Welcome.")
    info = await service.store.info(KEY)
    assert info.title == "Where is my " + "tea " * 11 + "tea…"
    assert (info.turns, info.last_seq, info.turn_open) == (2, 8, False)

    await service.store.rename(KEY, " 订单 ")
    await add_turn(service, "Bye", "Bye.")
    assert [each.title for each in await service.store.infos("shop", "ann")] == ["订单"]


async def test_reading_parts_of_the_log(service):
    await add_turn(service, "one", "1")
    await add_turn(service, "two", "2")
    store = service.store
    assert [entry.seq for entry in await store.read(KEY, after=2, through=4)] == [3, 4]
    assert [entry.seq for entry in await store.tail(KEY, 2)] == [7, 8]
    assert len(await store.tail(KEY, 100)) == 8
    assert (await store.entry(KEY, 6)).text == "two"
    assert await store.entry(KEY, 9) is None


async def test_settling_leaves_a_running_turn_alone(service):
    async with service.claim(**AT):
        await service.append_note(await service.get_session(**AT), TurnStarted(number=1))
        assert await service.store.settle(KEY) is None
    assert (await service.store.settle(KEY)).outcome == "interrupted"
    assert await service.store.settle(KEY) is None


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("天气", [("s1", 2, "北京今天天气怎么样？")]),
        ("sunny  BEIJING", [("s1", 3, "Beijing is Sunny, 100% sure.")]),
        ("１００％", [("s1", 3, "Beijing is Sunny, 100% sure.")]),
        ("holiday", [("s1", None, "Holiday")]),
        ("sunny 天气", []),
        ("_", []),
        ("author", []),
        (" ", []),
    ],
)
async def test_search(service, query, found):
    await add_turn(service, "北京今天天气怎么样？", "Beijing is Sunny, 100% sure.")
    await service.store.rename(KEY, "Holiday")
    hits = await service.store.search("shop", "ann", query)
    assert [(hit.info.id, hit.seq, hit.snippet) for hit in hits] == found
    assert await service.store.search("shop", "bob", query) == []


@pytest.mark.parametrize("rows", [1, 20_000])
async def test_search_finds_an_attachment_and_shows_no_key(service, rows):
    key = "sk-" + "proj-" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z"
    data = ("tea,12\n" * rows + f"最后一班渡轮 {key}").encode()
    file = Part(inline_data=Blob(data=data, mime_type="text/plain", display_name="Fares.csv"))
    message = Event(author="user", content=Content(role="user", parts=[Part(text=key), file]))
    await service.append_event(await service.get_session(**AT), message)
    for query in "fares.csv", "渡轮":
        [hit] = await service.store.search("shop", "ann", query)
        assert query in hit.snippet.lower() and key not in hit.snippet


async def test_a_fork_is_the_session_of_that_moment_and_outlives_it(service, artifacts):
    async def save(text):
        version = await artifacts.save_artifact(**AT, filename="list", artifact={"text": text})
        return EventActions(artifact_delta={"list": version})

    first = await add_turn(service, "one", "1", state={"n": 1}, actions=await save("tea"))
    await service.create_session(app_name="shop", user_id="ann", state={"user:tier": "gold"})
    later = {"n": 2, "user:tier": "lead"}
    await add_turn(service, "two", "2", state=later, actions=await save("milk"))
    original = await service.get_session(**AT)

    info = await service.store.fork(KEY, through_seq=4, label="edited")
    await service.delete_session(**AT)

    at = info.key._asdict()
    fork = await service.get_session(**at)
    assert (fork.log, fork.state) == (original.log[:4], {"n": 1, "user:tier": "gold"})
    assert await service.get_request(**at, seq=3) == first
    assert (await artifacts.load_artifact(**at, filename="list")).text == "tea"
    assert await artifacts.list_artifact_keys(**AT) == []
    stored = await service.store.info(info.key)
    assert (stored.parent_id, stored.fork_seq, stored.label) == ("s1", 4, "edited")
    third = await add_turn(service, "three", "3", key=info.key)
    assert await service.get_request(**at, seq=7) == third


async def test_a_fork_changes_nothing_shared(service, artifacts):
    await add_turn(service, "one", "1", state={"user:a": 1, "app:b": 1})
    await artifacts.save_artifact(**AT, filename="user:cv", artifact={"text": "old"})
    key = (await service.store.fork(KEY, through_seq=4)).key
    await add_turn(service, "two", "2", key=key, state={"user:a": 2, "app:b": 2})
    saved = await artifacts.save_artifact(
        **key._asdict(), filename="user:cv", artifact={"text": ""}
    )

    assert (saved, await service.store.state(key)) == (1, {"user:a": 2, "app:b": 2})
    assert await service.store.state(KEY) == {"user:a": 1, "app:b": 1}
    assert await artifacts.list_versions(**AT, filename="user:cv") == [0]


async def test_room_grows_linearly_with_a_clock_in_the_instruction_and_two_agents(tmp_path):
    async def size_after(turns):
        path = tmp_path / f"{turns}.db"
        service = SqliteSessionService(path)
        session = await service.create_session(**AT)
        histories = {"clerk": [], "cook": []}
        for turn in range(turns):
            for author, history in histories.items():
                history += [{"role": "user", "content": f"{author}, {turn}: " + "text " * 40}]
                history += [{"role": "user", "content": "Go on."}]
                clock = {"role": "system", "content": f"It is {turn} o'clock. " + "rule " * 100}
                request = {"messages": [clock, *history]}
                await service.append_event(session, reply("ok", request, author=author))
        await service.close()
        return path.stat().st_size

    empty = await size_after(0)
    assert await size_after(1000) - empty <= 12 * (await size_after(100) - empty)


@pytest.mark.parametrize(
    ("instruction", "history"), [("instructions", "input"), ("system", "messages")]
)
async def test_other_dialects_are_stored_once_too(service, instruction, history):
    session, items, sent = await service.get_session(**AT), [], []
    for turn in range(30):
        items.append({"role": "user", "content": f"Message {turn}."})
        request = {instruction: f"Rule {turn % 2}.", history: list(items), "user": str(turn)}
        sent.append(request)
        await service.append_event(session, reply("ok", request))
    assert [await service.get_request(**AT, seq=seq) for seq in range(1, 31)] == sent
    stored = str((await service.store.dump(KEY)).pieces)
    assert (stored.count("Message 0."), stored.count("Rule 0.")) == (1, 1)
