"""Our own export: out, and in again."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.stored import AT, KEY, add_turn
from webui.hosting.services import DATABASE_FILE, StoredServices
from webui.runtime.errors import LimitExceededError
from webui.runtime.sessions import InMemorySessionService
from webui.runtime.types import Part
from webui.sources.imports import SessionFileError, export_session, import_session, session_file

FIXTURES = Path(__file__).parents[2] / "fixtures"
OURS = FIXTURES / "version-1" / "session.json"
ADKS = FIXTURES / "adk-api" / "session_export.json"
BOB = {"app_name": "other", "user_id": "bob"}


@pytest.fixture
async def services(tmp_path):
    services = StoredServices.in_folder(tmp_path)
    yield services
    await services.close()


async def assert_is_the_version_1_session(services, key):
    at = key._asdict()
    session = await services.sessions.get_session(**at)
    assert [event.text for event in session.events][:4] == ["有茶吗？", "", "", "有，三盒。"]
    assert session.events[2].turnscope.observations[0].outcome == "ok"
    assert session.state == {"cart": ["茶"], "user:name": "Ann"}
    request = await services.sessions.get_request(**at, seq=session.events[3].seq)
    assert [each["role"] for each in request["messages"]] == ["system", "user", "assistant", "tool"]
    assert await services.artifacts.list_versions(**at, filename="label.png") == [0, 1]
    label = await services.artifacts.load_artifact(**at, filename="label.png")
    assert label == Part.from_bytes(data=b"\xfb\xff1", mime_type="image/png")


async def test_a_version_1_database_opens(services, tmp_path):
    shutil.copy(FIXTURES / "version-1" / "sessions.sqlite", tmp_path / DATABASE_FILE)
    await assert_is_the_version_1_session(services, KEY)
    found = await services.memory.search_memory(app_name="shop", user_id="ann", query="三盒")
    assert found.memories[0].content.text == "有，三盒。"
    await add_turn(services.sessions, "More?", "No.")


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True).encode(),
    ],
)
async def test_a_version_1_file_imports_however_it_was_saved(services, save):
    info = await import_session(services.store, save(OURS.read_text(encoding="utf-8")), **BOB)
    await assert_is_the_version_1_session(services, info.key)


async def test_a_round_trip_loses_nothing_and_overwrites_nothing(services):
    await services.sessions.create_session(**AT, state={"user:tier": "gold", "none": None})
    await add_turn(services.sessions, "one", "1")
    await services.artifacts.save_artifact(**AT, filename="user:cv", artifact={"text": "old"})
    await services.store.rename(KEY, "订单")
    exported = await export_session(services.store, KEY)
    await add_turn(services.sessions, "two", "2", state={"user:tier": "lead"})

    copy = await import_session(services.store, exported, app_name="shop", user_id="ann")

    again = await export_session(services.store, copy.key)
    assert again.replace(copy.id.encode(), b"s1") == exported
    assert (await services.store.info(KEY)).turns == 2
    assert (await services.store.state(KEY))["user:tier"] == "lead"
    assert await services.artifacts.list_versions(**AT, filename="user:cv") == [0]


async def test_the_file_grows_linearly(services):
    await services.sessions.create_session(**AT)
    sizes = {}
    for turn in range(1, 201):
        await add_turn(services.sessions, f"q{turn}", f"a{turn}", instruction=f"It is {turn}.")
        if turn in (20, 200):
            sizes[turn] = len(await export_session(services.store, KEY))
    assert sizes[200] <= 11 * sizes[20]


def edited(*place, to):
    document = json.loads(OURS.read_bytes())
    parent = document
    for step in place[:-1]:
        parent = parent[step]
    parent[place[-1]] = to
    return json.dumps(document).encode()


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "Not valid JSON, at line 1"),
        (OURS.read_bytes()[:-40], r"Not valid JSON, at line \d\d"),
        ('{"events": ["茶"]}'.encode("gbk"), "Not UTF-8"),
        (b'{"name": "x"}', "not a session"),
        (b"[" * 100_000, "Nested more than"),
        (b'{"events": [' + b"[" * 90 + b"]" * 91 + b"}", r"events\[0\].*Nested more than"),
        (b'{"events": [{"timestamp": 1e999}]}', "too large"),
        (edited("log", 4, "usageMetadata", "promptTokenCount", to=10**400), "too large"),
        (b'{"events": [{"timestamp": NaN}]}', r"events\[0\]\.timestamp"),
        (b'{"events": [{"author": "\\ud800"}]}', r"events\[0\]\.author.*surrogate"),
        (b'{"events": [{}, {"content": 3}]}', r"events\[1\]\.content"),
        (edited("version", to=4), "newer release"),
        (edited("log", 1, "seq", to=9), r"log\[1\]: Entry 2 is missing"),
        (edited("links", 0, to=[1, 1]), r"links\[0\]"),
        (edited("requests", 0, "history", to=99), r"requests\[0\]"),
        (edited("artifacts", 0, "version", to=1), "artifacts: A version is there twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_broken_file_changes_nothing_and_says_why(services, data, complaint):
    with pytest.raises(SessionFileError, match=complaint):
        await import_session(services.store, data, **BOB)
    assert await services.store.infos("other") == []


async def test_a_file_past_the_limit(services, monkeypatch):
    monkeypatch.setattr(session_file, "MAX_IMPORT_BYTES", 2**20)
    with pytest.raises(LimitExceededError, match="larger than the 1 MB"):
        await import_session(services.store, b" " * 2**21, **BOB)


async def test_a_small_file_cannot_stand_for_a_huge_request(services):
    document = json.loads(OURS.read_bytes())
    document |= {"pieces": [{"content": "x" * 100_000}], "links": [[n, 1] for n in range(9000)]}
    with pytest.raises(SessionFileError, match="request is too large"):
        await import_session(services.store, json.dumps(document).encode(), **BOB)


async def test_an_id_that_is_a_path_is_not_kept(services):
    info = await import_session(services.store, edited("id", to="../../x"), **BOB)
    assert "/" not in info.id


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def slots(value):
    if isinstance(value, dict | list):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, step
            yield from slots(each)


@st.composite
def mangled(draw):
    document = json.loads(draw(st.sampled_from([OURS, ADKS])).read_bytes())
    places = list(slots(document))
    for _ in range(draw(st.integers(1, 3))):
        parent, step = draw(st.sampled_from(places))
        parent[step] = draw(JSON)
    return json.dumps(document).encode()


@settings(derandomize=True, deadline=None, max_examples=400)
@given(mangled() | st.binary() | st.text().map(str.encode))
async def test_any_file_is_refused_clearly_or_can_be_read_back_whole(data):
    store = InMemorySessionService().store
    try:
        info = await import_session(store, data, **BOB)
    except SessionFileError:
        assert await store.infos("other") == []
        return
    for entry in await store.read(info.key):
        await store.request(info.key, entry.seq)
    copy = await import_session(store, await export_session(store, info.key), **BOB)
    assert await store.read(copy.key) == await store.read(info.key)


async def test_a_note_of_an_unknown_kind_is_kept_whole(services):
    document = json.loads(OURS.read_bytes())
    note = {"kind": "weather", "seq": len(document["log"]) + 1, "timestamp": 1.0, "sky": ["blue"]}
    document["log"].append(note)
    info = await import_session(services.store, json.dumps(document).encode(), **BOB)
    exported = json.loads(await export_session(services.store, info.key))
    assert note.items() <= exported["log"][-1].items()
