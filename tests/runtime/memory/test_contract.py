"""What every memory service of ours does."""

import pytest

from webui.runtime.events import Event, EventActions
from webui.runtime.memory import InMemoryMemoryService, MemoryEntry, SqliteMemoryService
from webui.runtime.sessions import Session
from webui.runtime.types import Content

ANN = {"app_name": "shop", "user_id": "ann"}


@pytest.fixture(params=["memory", "sqlite"])
async def service(request, tmp_path):
    on_disk = request.param == "sqlite"
    service = SqliteMemoryService(tmp_path / "a.db") if on_disk else InMemoryMemoryService()
    yield service
    await service.close()


def said(*texts):
    return [Event(author="user", invocation_id=text, message=text) for text in texts]


async def recall(service, query, **who):
    found = await service.search_memory(**{**ANN, **who}, query=query)
    return [memory.content.text for memory in found.memories]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("what is my favourite TEA?", ["Oolong tea, my favourite."]),
        ("ｃａｆé", ["My team meets at the Café"]),
        ("我的猫叫什么", ["我养了一只猫，名字是咪咪"]),
        ("住在哪里", ["我住在杭州，用Python工作"]),
        ("python", ["我住在杭州，用Python工作"]),
        ("你的狗呢", []),
        ("teams", ["My team meets at the Café"]),
        ("te", []),
        ("", []),
    ],
)
async def test_the_best_match_comes_first(service, query, best):
    events = said(
        "My team meets at the Café",
        "Oolong tea, my favourite.",
        "我住在杭州，用Python工作",
        "我养了一只猫，名字是咪咪",
    )
    await service.add_events_to_memory(**ANN, events=events)
    assert (await recall(service, query))[:1] == best
    assert await recall(service, query, user_id="bob") == []


async def test_adding_a_session_again_replaces_it(service):
    session = Session(id="s1", **ANN, events=said("green tea", "black tea"))
    await service.add_session_to_memory(session)
    session.events.append(Event(actions=EventActions(rewind_before_invocation_id="black tea")))
    await service.add_session_to_memory(session)

    [memory] = (await service.search_memory(**ANN, query="tea")).memories
    assert (memory.content.text, memory.author) == ("green tea", "user")
    assert memory.id == session.events[0].id


async def test_adding_and_deleting_single_memories(service):
    memories = [MemoryEntry(id=each, content=Content.from_text(f"{each} tea")) for each in "ab"]
    await service.add_memory(**ANN, memories=memories, custom_metadata={"source": "form"})
    await service.delete_memory(**ANN, memory_id="a")
    [left] = (await service.search_memory(**ANN, query="tea")).memories
    assert (left.id, left.custom_metadata) == ("b", {"source": "form"})

    await service.delete_memory(**ANN)
    assert await recall(service, "tea") == []
