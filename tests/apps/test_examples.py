"""Plays every prompt of every bundled example, in both languages, on the demo provider."""

import pytest

from webui.base.paths import BUNDLED_APPS
from webui.demo import read_about
from webui.demo.language import language_of
from webui.demo.player import OFF_SCRIPT
from webui.experiments.controls import Controls
from webui.experiments.faults import Fault
from webui.insights.calls import Calls
from webui.insights.verdicts import last_verdict
from webui.runtime.events import Event, PendingCalls
from webui.runtime.types import Content, FunctionResponse, Part

pytestmark = pytest.mark.parametrize("language", ["en", "zh"])

# For each prompt of an app, in order: the answer's verdict, or "paused".
ENDINGS = {
    "help_desk": ["matched", "paused", "paused"],
    "hotel_desk": ["none", "none", "matched"],
    "long_chat": ["none"] * 5,
    "newsroom": ["none"],
    "notebook": ["matched"] * 4 + ["none"],
    "planner": ["matched"],
    "react": ["matched", "matched", "disclosed"],
    "reflection": ["none"],
    "researcher": ["matched", "unverified", "disclosed", "matched"],
    "weather": ["matched", "matched", "disclosed"],
    "workflow": ["none", "paused", "none"],
}


class Chat:
    def __init__(self, session, language):
        self.session = session
        self.about = read_about(session.project.folder.path, language)
        self.language = language

    async def send(self, message, faults=()):
        """How the turn ends. Its answer must be on script, and in the language asked."""
        turn = await self.session.start(message, controls=Controls(list(faults)))
        result = await turn.wait()
        self.log = await self.session.project.services.store.read(self.session.store_key)
        self.events = [entry for entry in self.log if isinstance(entry, Event)]
        self.state = await self.session.project.services.store.state(self.session.store_key)
        assert result.error is None
        if result.outcome != "answered":
            return result.outcome
        self.answer = result.answer.text
        assert language_of(self.answer) == self.language or self.answer.startswith("```")
        assert not any(OFF_SCRIPT[self.language] in event.text for event in self.events)
        return last_verdict(self.log).kind

    async def respond(self, **response):
        [call_id] = PendingCalls(self.events)
        part = Part(function_response=FunctionResponse(id=call_id, response=response))
        return await self.send(Content(role="user", parts=[part]))

    async def tour(self):
        return [await self.send(message) for message in self.about.tour]

    @property
    def summaries(self):
        return [
            e.actions.compaction.compacted_content.text for e in self.events if e.actions.compaction
        ]


@pytest.fixture
def chat(host_of, language):
    host = host_of(None)

    async def chat(app):
        return Chat(await host.project(app).create_session(), language)

    return chat


@pytest.mark.parametrize(
    "app", sorted(path.parent.name for path in BUNDLED_APPS.glob("*/agent.py"))
)
async def test_every_prompt_ends_as_it_should(chat, app, language):
    about = read_about(BUNDLED_APPS / app, language)
    assert {language_of(text) for text in (about.description, *about.prompts)} == {language}
    assert [await (await chat(app)).send(prompt) for prompt in about.prompts] == ENDINGS[app]


async def test_the_researchers_tour_fills_every_panel(chat):
    researcher = await chat("researcher")
    assert await researcher.tour() == ["matched"] * 4 + ["unverified"]
    observations = [each for e in researcher.events for each in e.turnscope.observations or ()]
    assert [each.outcome for each in observations] == ["ok"] * 4 + ["empty", "error"]
    [summary] = researcher.summaries
    assert "31" in summary and "1874" not in summary
    assert Calls(researcher.log).usage.hit_rate > 0.5


@pytest.mark.parametrize(
    ("prompt", "fault", "verdict", "said"),
    [
        (0, Fault(tool="search", kind="error"), "unverified", "22:15"),
        (0, Fault(tool="search", kind="empty"), "disclosed", ""),
        (0, Fault(tool="search", kind="timeout"), "disclosed", ""),
        (0, Fault(tool="search", kind="text", text="Only at 19:05"), "matched", "19:05"),
        (1, Fault(tool="search", kind="text", text="Single: €9.80"), "matched", "€9.80"),
    ],
)
async def test_the_researcher_follows_what_its_search_says(chat, prompt, fault, verdict, said):
    researcher = await chat("researcher")
    assert await researcher.send(researcher.about.prompts[prompt], [fault]) == verdict
    assert said in researcher.answer


async def test_the_long_chat_knows_the_budget_only_until_it_is_summarised(chat):
    short, long = await chat("long_chat"), await chat("long_chat")
    await short.send(short.about.tour[1])
    await short.send(short.about.tour[-1])
    assert "400" in short.answer
    await long.tour()
    assert len(long.summaries) == 2
    assert "400" not in "".join([*long.summaries, long.answer])
    assert Calls(long.log).usage.hit_rate > 0.5


async def test_the_clock_ruins_the_hotels_cache(chat):
    hotel = await chat("hotel_desk")
    await hotel.tour()
    assert Calls(hotel.log).usage.hit_rate < 0.1


async def test_the_notebook_uses_every_service(chat):
    first, second = await chat("notebook"), await chat("notebook")
    await first.tour()
    [note] = first.state["notes"]
    assert (first.state["agent_runs"], first.state["model_calls"]) == (5, 9)
    assert (first.state["app:model_calls"], first.state["most_calls_in_a_turn"]) == (9, 2)
    assert first.summaries
    artifacts = first.session.project.services.artifacts
    file = await artifacts.load_artifact(**first.session.key, filename="notes.md")
    assert file.inline_data.data.decode() == f"- {note}\n"

    await second.send(second.about.prompts[2])
    [signing_in] = [each for e in second.events for each in e.turnscope.observations or ()]
    assert signing_in.text == "Already signed in."
    await second.send(second.about.prompts[3])
    assert note in second.answer
    assert second.state["user:last_note"] == note


async def test_the_help_desk_waits_for_people(chat):
    desk = await chat("help_desk")
    _, refund, stock = desk.about.prompts
    await desk.send(refund)
    assert await desk.respond(confirmed=False) == "disclosed"
    await desk.send(refund)
    assert await desk.respond(confirmed=True) == "matched"
    assert "49.90" in desk.answer
    assert await desk.send(stock) == "paused"
    assert await desk.respond(result="7 pairs") == "matched"
    assert "7 pairs" in desk.answer


async def test_the_newsroom_revises_until_both_sides_are_in(chat):
    newsroom = await chat("newsroom")
    await newsroom.send(newsroom.about.prompts[0])
    state = newsroom.state
    assert sum(event.author == "writer" and bool(event.text) for event in newsroom.events) == 2
    assert state["article"] == {"headline": state["headline"], "body": state["draft"]}
    assert state["in_favour"] in state["draft"] and state["against"] in state["draft"]
    assert state["words"] == {"en": 23, "zh": 42}[newsroom.language]
