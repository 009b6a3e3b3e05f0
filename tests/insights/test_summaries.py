import pytest

from tests.support.logs import Log
from webui.insights.summaries import Summaries
from webui.log.content import Blob, Part


def audit(text, log=None):
    log = log or Log()
    log.ask("My budget is 2,400 euros, and I travel with Ingrid on May 3.")
    log.tool("weather", "It is 6.42 degrees.")
    log.tool("fare_table", "[TOOL_ERROR] fare_table timed out after 5 s.")
    log.answer("Noted: 2400 euros.")
    log.summary(text)
    log.ask("We are 17 now.")
    return Summaries(log).attempts[-1].audit


def texts(losses):
    return [loss.span.text for loss in losses]


def test_each_dropped_fact_is_listed_once_with_the_users_first():
    result = audit("The user plans a trip.")
    assert texts(result.figures) == ["2,400", "May 3", "6.42"]
    assert texts(result.names) == ["Ingrid"]
    assert [line.name for line in result.failures] == ["fare_table"]
    assert [span.text for span in result.originals[0].lost] == ["2,400", "Ingrid", "May 3"]


def test_a_fact_that_is_rounded_or_translated_is_kept():
    assert audit("Ingrid 5月3日同行，预算两千四百欧元，气温6.4度；票价查询失败。").loss_count == 0


def test_speaking_of_one_failed_tool_does_not_cover_another():
    log = Log()
    log.ask("Hello")
    log.tool("search", "[TOOL_EMPTY] search found nothing.")
    assert [line.name for line in audit("The fare table failed.", log).failures] == ["search"]


def test_what_the_model_never_saw_is_not_lost():
    log = Log()
    log.ask("Kept: 55.")
    log.reply("Inner 66.", details={"hidden": True})
    log.ask("Rewound: 77.")
    log.rewind(turn=2)
    assert texts(audit("Nothing.", log).figures) == ["55", "2,400", "May 3", "6.42"]


def test_a_rolling_summary_is_held_against_the_previous_one_and_the_new_events():
    log = Log()
    log.ask("We are 17, with 2,400 euros.")
    log.summary("They are 17.")
    log.ask("We have 3 dogs.")
    log.summary("They have 3 dogs.").turnscope.summary.trigger = "tokens"
    first, second = Summaries(log).attempts
    assert (texts(first.audit.figures), texts(second.audit.figures)) == (["2,400"], ["2,400", "17"])
    assert [each.line.kind for each in second.audit.originals] == ["summary", "user"]


def roll(log, text):
    log.summary(text).turnscope.summary.trigger = "tokens"
    return Summaries(log).attempts[-1].audit


def test_a_loss_stays_on_the_summary_in_force_until_one_has_it_again():
    log = Log()
    log.ask("I travel with Ingrid on 2,400 euros.")
    log.tool("fares", "Error: down")
    roll(log, "A trip. The fares tool failed.")
    for _ in range(60):
        log.ask("Go on.")
        result = roll(log, "A trip.")
    assert (texts(result.figures), texts(result.names)) == (["2,400"], ["Ingrid"])
    assert [line.name for line in result.failures] == ["fares"]
    assert roll(log, "A trip with Ingrid on 2400 euros; fares failed.").loss_count == 0


def test_attachments_are_held_against_the_summary():
    log = Log()
    log.ask("See these.").content.parts += [
        Part(inline_data=Blob(data=data, mime_type=kind, display_name=name))
        for name, kind, data in [
            ("plan.txt", "text/plain", b"the budget is 2,400"),
            ("map.png", "image/png", b"\x89PNG"),
            ("book.txt", "text/plain", b"word " * 5000),
        ]
    ]
    result = roll(log, "The user sent files.")
    assert texts(result.figures) == ["2,400"]
    assert [line.name for line in result.files] == ["map.png", "book.txt"]


def test_only_a_summary_made_after_the_point_of_a_rewind_is_rewound():
    log = Log()
    for _ in range(2):
        log.ask("Hello")
        log.summary("They met.")
    log.rewind(turn=2)
    assert [each.rewound for each in Summaries(log).attempts] == [False, True]


@pytest.mark.parametrize(
    ("said", "summary", "lost"),
    [
        ("4 people, 4 days", "A trip of 4 days.", ["4"]),
        ("4个人，4天", "行程4天。", ["4"]),
        ("4 people, 4 days", "A 4-day trip for a party of 4.", []),
        ("4 people, 4 days", "Four travellers, 4 days.", []),
        ("4 people", "4 guests.", []),
    ],
)
def test_a_number_that_counts_two_things_has_to_be_kept_for_both(said, summary, lost):
    log = Log()
    log.ask(said)
    log.summary(summary)
    assert texts(Summaries(log).attempts[0].audit.figures) == lost


def test_a_line_is_quoted_once_however_many_figures_it_lost():
    log = Log()
    log.ask("We are 17, with 2,400 euros, from May 3." + " Thanks." * 30 + " Room 88.")
    result = roll(log, "A trip.")
    [excerpt] = result.excerpts
    assert [span.text for span in excerpt.lost] == ["17", "2,400", "May 3"]
    assert texts(result.other_figures) == ["88"]


def test_a_name_is_listed_whole_and_once():
    log = Log()
    log.ask("I take flight TP1353, with a TP-Link router, to Nord Line. Is TP1353 late?")
    result = roll(log, "A trip.")
    assert (texts(result.figures), texts(result.names)) == (["TP1353"], ["TP-Link", "Nord Line"])
    assert roll(log, "Flight TP1353 to Nord Line, with a TP-Link router.").loss_count == 0
