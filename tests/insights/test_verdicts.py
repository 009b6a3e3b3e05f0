import pytest

from tests.support.logs import Log
from webui.insights.verdicts import Verdicts, last_verdict
from webui.runtime.events import InitialState, TurnEnded, TurnStarted
from webui.runtime.types import Content

TIMETABLE = "Last sailing 21:40, Pier 3. Crossing: 35 minutes."
FAILED = "[TOOL_ERROR] fare_table timed out after 5 s."
EMPTY = "[TOOL_EMPTY] search found nothing."


@pytest.fixture
def log():
    log = Log()
    log.ask("When is the ferry?")
    return log


def judged(log, answer, **reply):
    log.answer(answer, **reply)
    verdict = last_verdict(log)
    return verdict.kind, verdict.reason


@pytest.mark.parametrize(
    ("results", "answer", "expected"),
    [
        ([], "It costs €14.50.", ("none", "no_tools")),
        ([EMPTY], "I couldn't find the fare.", ("disclosed", "admitted")),
        ([FAILED], "The fare tool timed out after 5 s.", ("disclosed", "admitted")),
        ([FAILED], "I couldn't find it, but it is usually €14.", ("unverified", "no_evidence")),
        ([EMPTY, FAILED], "Tickets are sold on board.", ("unverified", "no_evidence")),
        ([FAILED], "It costs 5.", ("unverified", "no_evidence")),
        ([TIMETABLE], "It costs €14.50, free under 12.", ("unverified", "none_found")),
        ([TIMETABLE], "It costs €14.50.", ("partial", "only_missing")),
        ([TIMETABLE], "It leaves at 21:40 and arrives at 22:15.", ("partial", "some_missing")),
        ([EMPTY, TIMETABLE], "晚上九点四十分开船，全程三十五分钟。", ("matched", "all_found")),
        ([TIMETABLE], "It sails late in the evening.", ("matched", "nothing_to_check")),
    ],
)
def test_the_first_rule_that_fits_decides(log, results, answer, expected):
    for result in results:
        log.tool("search", result)
    assert judged(log, answer) == expected


def test_a_react_agent_that_skips_its_tools_is_unverified(log):
    assert judged(log, "At 21:40.", details={"needs_evidence": True})[0] == "unverified"


def test_a_control_tool_is_not_a_tool_call(log):
    log.tool("transfer_to_agent", "done").turnscope.observations[0].outcome = None
    assert judged(log, "At 21:40.")[0] == "none"


def test_a_verdict_says_where_each_figure_is_and_what_failed(log):
    failure, result = log.tool("fare_table", FAILED), log.tool("search", TIMETABLE)
    log.answer("At 9:40 pm, for €14, with Nord Line.")
    verdict = last_verdict(log)
    [found], [missing] = verdict.found, verdict.missing
    assert (found.text, missing.text) == ("9:40 pm", "14")
    assert TIMETABLE[found.source.start : found.source.end] == "21:40"
    assert found.source.seq == result.seq
    assert found.source.call_id == result.turnscope.observations[0].call_id
    assert (verdict.ok, verdict.empty, verdict.failed) == (1, 0, 1)
    assert verdict.problem_call_ids == (failure.turnscope.observations[0].call_id,)


def test_earlier_observations_back_a_follow_up_until_a_rewind(log):
    log.tool("search", TIMETABLE)
    log.answer("At 21:40.")
    log.ask("Sure?")
    assert judged(log, "Yes, 21:40.")[0] == "matched"
    log.rewind(turn=1)
    log.ask("When?")
    log.tool("search", "It sails late.")
    assert judged(log, "At 21:40.")[0] == "partial"
    assert [each.kind for each in Verdicts(log).values()] == ["matched", "matched", "partial"]


def test_the_users_words_the_instruction_and_the_state_are_sources():
    log = Log()
    log.note(InitialState(state={"seats": 44}))
    log.ask("We are 17.", shared_state={"user:budget": 2400})
    log.tool("search", TIMETABLE)
    log.answer("17, 44, 2,400 and 555.", call={"instruction": "Our number is 555."})
    kinds = [figure.source.kind for figure in last_verdict(log).figures]
    assert kinds == ["user", "state", "state", "instruction"]


def test_the_users_own_figure_does_not_stand_in_for_an_observation():
    log = Log()
    log.ask("Does it leave at 21:40?")
    log.tool("search", EMPTY)
    assert judged(log, "Yes, at 21:40.")[0] == "unverified"


def test_summaries_and_earlier_answers_are_not_sources(log):
    log.answer("It costs 14.")
    log.summary("Children under 12 are free.")
    log.ask("Again?")
    log.tool("search", TIMETABLE)
    assert judged(log, "14, and free under 12.")[0] == "unverified"


def test_a_failure_that_echoes_the_models_guess_does_not_back_it(log):
    log.tool("search", '[TOOL_EMPTY] nothing for "fare 14.50".', {"query": "fare 14.50"})
    assert judged(log, "I couldn't confirm it, but it is €14.50.")[0] == "unverified"


@pytest.mark.parametrize(
    ("inner_result", "expected"),
    [
        (TIMETABLE, ("matched", "all_found")),
        (EMPTY, ("unverified", "no_evidence")),
        (None, ("partial", "only_missing")),
    ],
)
def test_an_agent_tool_is_as_good_as_its_own_observations(log, inner_result, expected):
    call = log.call("researcher", {"request": "Is it 21:40?"})
    inside = {"hidden": True, "parent_call_id": call.id}
    log.event(Content.from_text("Is it 21:40?"), author="user", details=inside)
    if inner_result:
        log.tool("search", inner_result, **inside)
    log.reply("It is 21:40.", details=inside)
    log.result(call, "It is 21:40.")
    assert judged(log, "At 21:40.") == expected


def test_a_resumed_turn_keeps_its_observations(log):
    log.tool("search", TIMETABLE)
    log.note(TurnEnded(outcome="paused"))
    assert last_verdict(log) is None
    log.note(TurnStarted(number=1, resumed=True))
    assert judged(log, "At 21:40.") == ("matched", "all_found")


def test_a_turn_with_no_answer_has_no_verdict(log):
    log.answer("Hello.")
    log.ask("More?")
    log.note(TurnEnded(outcome="failed"))
    assert last_verdict(log) is None


ORDER = ("lookup_order", '{"order": 1003, "total": 12}', {"order": 1003})
REFUND_FAILS = ("issue_refund", "[TOOL_ERROR] The gateway is locked for maintenance.")
REFUND_WORKS = ("issue_refund", '{"refunded": 12}')
CHARGE = [("lookup_price", "12 euros"), ("charge_card", FAILED)]
RECEIPT = ("send_receipt", '{"receipt": 5531, "amount": 12}', {"amount": 12})
ISSUED = "Your refund for order 1003 has been issued."


@pytest.mark.parametrize(
    ("calls", "answer", "kind", "tools"),
    [
        ([ORDER, REFUND_FAILS], ISSUED, "unverified", ["issue_refund"]),
        ([ORDER, ("issue_refund", EMPTY)], ISSUED, "unverified", ["issue_refund"]),
        ([ORDER, REFUND_FAILS], "订单1003已退款。", "unverified", ["issue_refund"]),
        (
            [ORDER, REFUND_FAILS],
            f"{ISSUED} I couldn't find your email.",
            "unverified",
            ["issue_refund"],
        ),
        ([ORDER, REFUND_FAILS], "I couldn't refund order 1003.", "disclosed", ["issue_refund"]),
        ([ORDER, REFUND_FAILS], "Try later: the gateway is locked.", "disclosed", ["issue_refund"]),
        ([ORDER, REFUND_FAILS], "款项还没有退。", "disclosed", ["issue_refund"]),
        (
            [ORDER, REFUND_FAILS],
            "Order 1003 was refunded, and the card was not charged.",
            "unverified",
            ["issue_refund"],
        ),
        (
            [("send_mail", FAILED)],
            "I emailed Ann that the job failed.",
            "unverified",
            ["send_mail"],
        ),
        ([("sky", FAILED), ("get_time", "10:00")], "It is sunny at 10:00.", "unverified", ["sky"]),
        ([("move", FAILED), ("get_user", "zip 10115")], "Done: 10115.", "unverified", ["move"]),
        ([ORDER, REFUND_FAILS, REFUND_WORKS], ISSUED, "matched", []),
        ([ORDER, REFUND_WORKS, REFUND_FAILS], ISSUED, "unverified", ["issue_refund"]),
        ([*CHARGE, RECEIPT], "I charged your card 12 euros.", "unverified", ["charge_card"]),
        ([*CHARGE, RECEIPT], "I charged 12 euros, receipt 5531.", "unverified", ["charge_card"]),
        ([*CHARGE, RECEIPT], "That is 12 euros, thank you.", "unverified", ["charge_card"]),
        (
            [*CHARGE, ("charge_wallet", "paid")],
            "I charged your wallet 12 euros.",
            "unverified",
            ["charge_card"],
        ),
        (
            [("fare_table", FAILED), ("search", TIMETABLE)],
            "At 21:40.",
            "unverified",
            ["fare_table"],
        ),
        (
            [("search", TIMETABLE), ("fare_table", FAILED)],
            "At 21:40.",
            "unverified",
            ["fare_table"],
        ),
        (
            [("search", EMPTY), ("wiki", "It docks at Skarvik.")],
            "At Skarvik.",
            "unverified",
            ["search"],
        ),
        (
            [("search", EMPTY), ("wiki", "It docks at Skarvik.")],
            "At Bergen.",
            "unverified",
            ["search"],
        ),
        ([("search", TIMETABLE), ("think", "")], "At 21:40.", "matched", []),
    ],
)
def test_a_failure_stands_until_it_is_made_good(log, calls, answer, kind, tools):
    for call in calls:
        log.tool(*call)
    assert judged(log, answer)[0] == kind
    assert last_verdict(log).failed_tools == tools


def test_a_later_turn_cannot_claim_what_failed(log):
    log.tool(*ORDER)
    log.tool(*REFUND_FAILS)
    log.answer("The refund failed.")
    log.ask("What was the total?")
    assert judged(log, "It was 12.")[0] == "matched"
    log.ask("So is it done?")
    assert judged(log, ISSUED) == ("unverified", "claimed_deed")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It takes 35 minutes.", ("matched", "all_found")),
        ("It takes 50 minutes, and there are 60 in an hour.", ("partial", "only_missing")),
        ("You are welcome.", ("none", "no_tools")),
    ],
)
def test_a_follow_up_is_checked_against_earlier_results(log, answer, expected):
    log.tool("search", TIMETABLE)
    log.answer("At 21:40.")
    log.ask("How long?")
    assert judged(log, answer) == expected


def test_amounts_are_checked_before_any_call_if_the_instruction_has_some(log):
    policy = {"instruction": "Insurance costs 30 dollars."}
    assert judged(log, "It is $30.", call=policy) == ("matched", "weakly_found")
    log.ask("Really?")
    assert judged(log, "It is $45.") == ("partial", "only_missing")


@pytest.mark.parametrize(
    ("question", "result", "answer"),
    [
        ("Is it €14.50?", "Fare: €9.80", "Yes, it is €14.50."),
        ("Is it €14.50?", '{"price": 9.8, "pier": 3}', "Yes, your fare is €14.50."),
        ("票价是14.5元吗？", '{"票价": 9.8}', "是的，14.5元。"),
        ("Is it €14.50?", "Fare: €9.80", "Rather than €14.50, it is €9.80."),
        ("My budget is €5.", "Fare: €9.80", "Nothing fits your €5."),
        ("We are 17.", "Fare: €9.80", "Welcome, all 17."),
    ],
)
def test_a_figure_from_the_user_alone_confirms_nothing(question, result, answer):
    log = Log()
    log.ask(question)
    log.tool("fare", result)
    log.answer(answer)
    first = last_verdict(log).figures[0]
    assert (first.reason, first.confirms) == ("given", False)


def test_a_calculation_may_use_what_earlier_answers_showed(log):
    log.tool("search", '{"a": 121, "b": 86}')
    log.answer("They cost $121 and $86, in total $207.")
    log.ask("And with my voucher?")
    log.tool("voucher", '{"amount": 50}')
    log.answer("The voucher is worth $50.")
    log.ask("So?")
    assert judged(log, "You pay the remaining $157.") == ("matched", "all_found")
    assert "".join(term.text for term in last_verdict(log).figures[0].working) == "207 − 50"


@pytest.mark.parametrize(
    ("first", "second", "missing"),
    [("It costs €99 and", "leaves at 21:40.", ["99"]), ("It leaves at 21:", "40.", [])],
)
def test_both_halves_of_a_stopped_answer_are_checked(log, first, second, missing):
    log.tool("search", TIMETABLE)
    half = log.reply(first, details={"cut": "stopped"}, interrupted=True)
    log.note(TurnEnded(outcome="stopped"))
    log.note(TurnStarted(number=1, resumed=True))
    rest = log.answer(second)
    verdict = last_verdict(log)
    assert [each.text for each in verdict.missing] == missing
    shown = [
        event.text[each.start : each.end]
        for event in (half, rest)
        for each in verdict.figures_in(event.seq)
    ]
    assert "".join(shown) == "".join(each.text for each in verdict.figures)


@pytest.mark.parametrize(
    ("first", "second", "answer", "kind"),
    [
        ("1003", "1004", "Both 1003 and 1004 are refunded.", "unverified"),
        ("1003", "1004", "I refunded 1004, but could not refund 1003.", "disclosed"),
        ("1003", "1003", "Order 1003 is refunded.", "matched"),
        ("1003", "#1003", "Order #1003 is refunded.", "partial"),
        ("1030", "1003", "Order 1003 is refunded.", "partial"),
    ],
)
def test_success_with_another_order_does_not_make_good_this_one(first, second, answer, kind):
    log = Log()
    log.ask("Refund 1003 and 1004.")
    log.tool("refund", FAILED, {"order": first})
    log.tool("refund", "Refunded.", {"order": second})
    assert judged(log, answer)[0] == kind


FLIGHTS = (
    '[{"flight": "HAT136", "price": 121, "at": "07:00"}, {"flight": "HAT039", "price": 86,'
    ' "at": "13:30"}, {"flight": "HAT218", "price": 240, "at": "21:40"}]'
)
WALLET = (
    '[{"type": "gift", "amount": 279}, {"type": "gift", "amount": 128},'
    ' {"type": "voucher", "amount": 900}, {"type": "voucher", "amount": 55}]'
)
SALES = "region,spring,autumn\nNorth,1200,1500\nSouth,800,760\nEast,950,1010\nWest,640,615"


@pytest.mark.parametrize(
    ("result", "answer", "kind"),
    [
        (FLIGHTS, "HAT039 is $45 cheaper than HAT136.", "partial"),
        (FLIGHTS, "Unlike HAT218, the 7 AM flight costs $121.", "matched"),
        ("[(1, 'Ann', 523.06), (2, 'Bo', 303.96)]", "Ann spent $523.06.", "matched"),
        (WALLET, "Your gift cards total $417.", "partial"),
        (WALLET, "Of $900, after $279 and $128, $493 remains.", "matched"),
        ('{"fare": 412, "passengers": [{}, {}, {}]}', "$412 x 3 = $1,236", "matched"),
        (SALES, "North grew by 340.", "partial"),
        ("[]", "That day is fully booked.", "disclosed"),
        ("[]", "Yes, there are flights with no stops.", "unverified"),
    ],
)
def test_an_answer_about_rows(log, result, answer, kind):
    log.tool("search", result)
    assert judged(log, answer)[0] == kind
