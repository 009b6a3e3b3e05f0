"""Which rows a folded step keeps in view, and where a turn's rows lie on its axis."""

import pytest

from tests.support.logs import Log
from webui.insights.digest import Digester
from webui.insights.steps import Step, Steps
from webui.log import TurnEnded, TurnStarted
from webui.log.notes import ApiCall
from webui.ui.chat.rows import Chat, opens, render_row
from webui.ui.core.findings import findings
from webui.ui.core.scene import Scene
from webui.ui.core.step_tree import Outline
from webui.ui.core.view import SessionView
from webui.ui.features.graph.recorded import RecordedDiagram
from webui.ui.timeline.lines import describe
from webui.ui.timeline.rows import Timeline


def folded(log):
    chat = SessionView(log).fold(Chat)
    rows = chat.arrange(chat.steps.turns[-1], opens)
    return [f"[{row.name}]" if isinstance(row, Step) else row.kind for row in rows]


def two_steps():
    log = Log()
    log.ask("Go")
    log.reply("First", author="a", branch="a")
    log.reply("Second", author="b", branch="b")
    return log


@pytest.mark.parametrize(
    ("change", "kept"),
    [({}, []), ({"outcome": "empty"}, ["call"]), ({"origin": "edited"}, ["call"])],
)
def test_a_call_is_folded_away_only_once_it_has_ended_well(change, kept):
    log = two_steps()
    call = log.call("look")
    log[-1].branch = "b"
    assert folded(log) == ["user", "[a]", "[b]", "call"]
    result = log.result(call, "7")
    result.branch = "b"
    result.turnscope.observations[0] = result.turnscope.observations[0].model_copy(update=change)
    assert folded(log) == ["user", "[a]", "[b]", *kept]


def test_a_failed_turn_shows_its_error_and_no_answer():
    log = two_steps()
    assert folded(log) == ["user", "[a]", "[b]", "reply"]
    log.event(author="a", branch="a", error_code="Boom")
    log.note(TurnEnded(outcome="failed"))
    assert folded(log) == ["user", "[a]", "error", "[b]", "end"]


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_watched_turn_that_is_reopened_has_one_answer_and_one_verdict(goes_on):
    log = Log()
    log.ask("Go", conversation="a")
    log.tool("look", "[TOOL_ERROR] down")
    first = log.answer("It is 70.", author="a", branch="a")
    view = SessionView(log)
    assert findings(view).unverified == 1
    view.add(log.note(TurnStarted(number=1, author="agent", resumed=True)))
    assert (view.verdict(first.seq), findings(view).unverified) == (None, 0)
    assert "end" not in folded(log)

    last = log.reply("It is 80.", author="b", branch="b") if goes_on else first
    log.note(TurnEnded(outcome="answered", answer_seq=last.seq))
    for entry in log[view.last_seq :]:
        view.add(entry)
    assert folded(log).count("reply") == folded(log).count("end") == 1
    for each in (view, SessionView(log)):
        assert findings(each).unverified == 1
        assert set(findings(each).followed_by.values()) == {last.seq}
        assert [e.seq for e in log if describe(each, e).kind == "answer"] == [last.seq]
    digester = Digester()
    for entry in log:
        digester.add(entry)
    digest = digester.digest()
    assert digest.unverified == 1
    assert [seqs for mark, seqs in digest.marks if mark[0] == "unverified"] == [[last.seq]]


def test_a_sub_agents_failure_shows_on_its_heading():
    log = Log()
    log.ask("Go")
    inside = {"hidden": True, "parent_call_id": log.call("expert").id}
    log.event(author="expert", error_code="Boom", error_message="It broke.", details=inside)
    view = SessionView(log)
    assert "It broke." in render_row(Scene(view), view.fold(Chat).rows[-1])


def test_one_conversation_keeps_the_logs_order_around_another_api_call():
    log = Log()
    log.ask("Go")
    log.reply("Hm", branch="a")
    log.note(ApiCall(method="POST", url="/embeddings", duration=1, exchange="x"))
    log.answer("Done", branch="a")
    assert folded(log) == ["user", "reply", "note", "reply", "end"]


@pytest.mark.parametrize("fold", [Chat, Timeline])
def test_rows_are_the_same_live_and_after_a_reload(fold):
    log = two_steps()
    log.reply("Third", author="a", branch="a")
    log.answer("Fourth", author="c", branch="c")
    log.ask("Again")
    log.answer("Done")
    tree = fold()
    live = Outline(tree, lambda turn: tree.arrange(turn, lambda _: True))
    for entry in log:
        tree.add(entry)
        reloaded = SessionView(log[: entry.seq]).fold(fold).rows
        assert [(type(r), r.seq) for r in live.rows()] == [(type(r), r.seq) for r in reloaded]


def test_a_wait_for_the_user_is_cut_out_of_the_axis():
    log = Log()
    log.ask("Go")
    before = log.reply("May I?", timestamp=11, call={"duration": 1})
    log.note(TurnEnded(outcome="paused", timestamp=11))
    log.note(TurnStarted(number=1, author="agent", resumed=True, timestamp=500))
    after = log.answer("Done", timestamp=503, call={"duration": 3})
    [axis] = SessionView(log).fold(Timeline).axes.values()
    assert (axis.bar(before.seq, 10, 11), axis.bar(after.seq, 500, 503)) == ((0, 25), (25, 75))


def test_the_graph_leads_through_the_tool_that_holds_an_agent():
    log = Log()
    log.ask("Go")
    inside = {"hidden": True, "parent_call_id": log.call("ask_clerk").id}
    log.reply("7", author="clerk", details=inside)
    graph = RecordedDiagram(Steps(log).turns[0])
    links = [
        (graph.boxes[each.source].name, graph.boxes[each.target].name) for each in graph.arrows
    ]
    assert links == [("agent", "ask_clerk"), ("ask_clerk", "clerk")]
