from types import SimpleNamespace

from tests.support.logs import Log
from webui.insights.counts import Counts
from webui.ui.core.findings import findings, problem_count
from webui.ui.core.view import SessionView
from webui.ui.shell.sidebar import nest


def two_turns():
    log = Log()
    log.ask("Price?")
    log.tool("price", "42 coins")
    log.answer("It is 42.")
    log.ask("Weight?")
    log.tool("weigh", "")
    log.answer("It is 7 or 8.")
    return log


def test_a_fold_sees_each_entry_once_however_often_it_is_asked():
    log, view = two_turns(), SessionView()
    for entry in log:
        view.add(entry)
        problem_count(view)
    assert view.fold(Counts) == {"ok": 1, "empty": 1}
    assert problem_count(view) == problem_count(SessionView(log)) == 2
    assert findings(view).quoted == {(4, "call-3"): {(0, 2)}}


def test_the_end_of_a_log_gives_no_verdict_since_earlier_sources_are_unread():
    log = two_turns()
    tail = SessionView(log[6:], complete=False)
    assert tail.entry(11) is log[10]
    assert tail.entry(5) is None
    assert tail.verdict(11) is None
    assert SessionView(log).verdict(11).kind == "unverified"


def test_a_rewind_undoes_later_turns_and_their_summaries():
    log = two_turns()
    log.summary("They asked.")
    assert SessionView(log).is_summarised(2)
    log.rewind(2)
    view = SessionView(log)
    assert [turn.rewound for turn in view.turns] == [False, True]
    assert not view.is_summarised(2)


def test_forks_nest_under_their_parent_and_outlive_it():
    newest_first = [("d", "gone"), ("c", "b"), ("e", None), ("b", "a"), ("a", None)]
    sessions = [
        SimpleNamespace(id=name, parent_id=parent, created=-age)
        for age, (name, parent) in enumerate(newest_first)
    ]
    nested = [(session.id, depth) for session, depth in nest(sessions)]
    assert nested == [("d", 0), ("e", 0), ("a", 0), ("b", 1), ("c", 2)]
