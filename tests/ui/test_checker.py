from tests.support.logs import Log
from webui.insights.verdicts import Verdicts
from webui.ui.core.checker import Checker
from webui.ui.core.findings import findings
from webui.ui.core.view import SessionView


async def test_counts_are_right_before_every_answer_is_checked():
    log = Log()
    for number in range(100):
        log.ask("How warm is it?")
        log.tool("weather", "[TOOL_ERROR] down" if number == 3 else f"{number} degrees")
        log.answer("From 555 to 777 degrees." if number == 7 else f"{number} degrees.")
    view, progress = SessionView(log), []

    def note_progress():
        if view.counts_are_ready:
            progress.append((findings(view).unverified, view.unchecked))

    checker = Checker(view)
    assert view.verdict(log[-1].answer_seq) is None
    await checker.catch_up(note_progress)
    assert (progress[0], progress[-1]) == ((2, 68), (2, 0))
    assert view.verdicts == Verdicts(log)


async def test_a_replay_keeps_the_verdicts_that_it_borrows():
    log = Log()
    log.ask("How warm is it?")
    answer = log.answer("Warm.")
    whole, moment = SessionView(log), SessionView()
    await Checker(whole).advance()
    moment.verdicts = whole.verdicts
    for entry in log:
        moment.add(entry)
    assert moment.verdict(answer.seq) is whole.verdict(answer.seq) is not None
