"""Calculations, rows, and figures that a source has in another form."""

import json
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.logs import Log
from webui.insights.evidence import Passage, trace_figures, unsupported_figures
from webui.insights.verdicts import last_verdict

FLIGHTS = json.dumps(
    [
        {"flight": "HAT069", "from": "JFK", "price": 121, "seats": 7},
        {"flight": "HAT083", "from": "JFK", "price": 86, "seats": 12},
        {"flight": "HAT100", "from": "JFK", "price": 340, "seats": 9},
    ]
)
SALES = "city,amount\nOslo,120.5\nRome,80\nLima,41\n"
DAYS = "date,high\n2024-01-03,5.5\n2024-01-04,8.25\n2024-01-05,2.75\n"


def last(answer, *sources):
    figure = trace_figures(answer, [Passage(each) for each in sources])[-1]
    return figure.standing, "".join(term.text for term in figure.working)


@pytest.mark.parametrize(
    ("answer", "source", "working"),
    [
        ("Out is $121 and back is $86, so $207 in total.", FLIGHTS, "121 + 86"),
        ("去程121元，回程86元，共207元。", FLIGHTS, "121 + 86"),
        ("$121 against $86: you save $35.", FLIGHTS, "121 − 86"),
        ("$121 + $86 = $207", FLIGHTS, "121 + 86"),
        ("$86 x 7 + $121 = $723", FLIGHTS, "86 × 7 + 121"),
        ("It is $121 each, so for three people $363.", FLIGHTS, "121 × three"),
        ("That comes to $36.", '{"price": 12, "quantity": 3}', "3 × 12"),
        ("With 15% off $80 you pay $68.", "80 dollars, 15% off", "80 − 80 × 15%"),
        ("It rose from 80 to 100, up 25%.", "80 then 100", "(100 − 80) ÷ 80"),
        ("HAT069 and HAT100 make $461.", FLIGHTS, "121 + 340"),
        ("HAT083 for four people costs $344.", FLIGHTS, "86 × four"),
        ("Sales total 241.5.", SALES, "sum(amount)"),
        (
            "It comes to $16.",
            '[{"qty": 2, "price": 3.5}, {"qty": 4, "price": 2.25}]',
            "sum(price × qty)",
        ),
        ("The average is 80.5.", SALES, "sum(amount) ÷ 3"),
        ("All of them together cost $547.", FLIGHTS, "sum(price)"),
        ("I found 3 flights.", f'{{"flights": {FLIGHTS}}}', "count(flights)"),
    ],
)
def test_a_calculation_is_followed(answer, source, working):
    assert last(answer, source) == ("computed", working)


def test_each_operand_leads_to_its_source():
    *_, total = trace_figures("$121 and $86 make $207.", [Passage(FLIGHTS)])
    operands = [term.source for term in total.working if term.source]
    assert [FLIGHTS[each.start : each.end] for each in operands] == ["121", "86"]


@pytest.mark.parametrize(
    ("answer", "source", "standing", "instead"),
    [
        ("$121 + $86 = $217", FLIGHTS, "wrong_sum", "121 + 86 = 207"),
        ("$121 + $86 = $340", FLIGHTS, "wrong_sum", "121 + 86 = 207"),
        ("- Out: $121\n- Back: $86\n- Total: $217", FLIGHTS, "wrong_sum", "121 + 86 = 207"),
        ("Sales total 251.5.", SALES, "wrong_sum", "sum(amount) = 241.5"),
        ("$500 + $86 = $586", FLIGHTS, "missing", ""),
        ("HAT069 costs $86.", FLIGHTS, "wrong_row", "HAT069: 121"),
        ("1. **HAT083**\n   - Seats: 12\n   - Price: $121", FLIGHTS, "wrong_row", "HAT083: 86"),
        ("- Out\n  - Flight: HAT083\n  - Price: $121", FLIGHTS, "wrong_row", "HAT083: 86"),
        ("Rome sold 41.", SALES, "wrong_row", "Rome: 80"),
        ("On January 4, the high is 5.5°C.", DAYS, "wrong_row", "2024-01-04: 8.25"),
        ("It is $9.80.", "Fare: €9.80", "wrong_currency", "€9.80"),
        ("It is $9.80.", '{"fare": 9.8, "currency": "EUR"}', "wrong_currency", "9.8"),
        ("It moved -2.5%.", '{"change": 2.5}', "wrong_sign", "2.5"),
        ("There are three tickets left.", '{"tickets_left": 7}', "wrong_count", "7"),
        ("It costs $7.", '{"price": 121, "seats": 7}', "wrong_column", "seats: 7"),
        ("最高18℃。", '{"low": 18, "high": 25}', "wrong_column", "low: 18"),
        ("It rose 2.5%.", '{"change": -2.5}', "wrong_sign", "-2.5"),
        ("There are three tickets left.", "7", "wrong_count", "7"),
        ("还有三张票。", '{"余票": 7}', "wrong_count", "7"),
        ("还有三张票。", '{"remaining": 7}', "wrong_count", "7"),
    ],
)
def test_a_wrong_figure_says_why(answer, source, standing, instead):
    assert last(answer, source) == (standing, instead)


@pytest.mark.parametrize(
    "answer",
    [
        "HAT069 costs $121 and HAT083 costs $86.",
        "It is $121 for HAT069 and $86 for HAT083.",
        "HAT069 and HAT083 cost $121 and $86, respectively.",
        "One is cheaper than HAT069 at $86.",
        "7 x ($121 + $86) = $1,449",
        "7 seats at $86 + $121 = $723",
        "Seats 7 - $121 + $86 = $207",
        "From JFK, fares start at $86.",
        "HAT069 has seven seats left. Here are two options.",
        "| Flight | Price |\n|---|---|\n| HAT069 | $121 |\n| HAT083 | $86 |",
    ],
)
def test_a_right_figure_is_not_accused(answer):
    assert unsupported_figures(answer, [FLIGHTS]) == []


def test_few_false_amounts_pass_for_a_calculation():
    shown = "Fares are $121, $86 and $340, with 7, 12 and 9 seats. The total is ${}."
    passed = [n for n in range(180, 240) if not unsupported_figures(shown.format(n), [FLIGHTS])]
    assert 207 in passed
    assert len(passed) < 7


@pytest.fixture(scope="module")
def large():
    chance = random.Random(0)
    rows = (
        f"{n},{chance.uniform(100, 999):.4f},{chance.randrange(90)}" for n in range(1000, 21000)
    )
    return "\n".join(["id,value,stock", *rows, "21000,6.42,1"])


def test_a_large_source_is_searched_to_its_end_in_little_memory(large):
    tracemalloc.start()
    missing = unsupported_figures("It is 6.42, or 6.4, but not 7.77.", [large])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert missing == ["7.77"]
    assert peak < 5 * len(large)


def test_a_match_among_many_like_it_means_little(large):
    assert last("There are 42.", large)[0] == "common"
    assert last("It is 6.42.", large)[0] == "found"


SAID = [
    *["$121", "86", "0", "-0.0", "1e99", "1e-99", "50%", "9" * 70, "1,2,3", "three", "三", "May 3"],
    *[" + ", " - ", " x ", " / ", " = ", " (", ") ", "\n- ", "\n", ", ", " ", "21:40", "HAT069"],
    *[" total ", " each ", " left", " ending in ", " seats ", " has been ", "还有", "张", "€"],
]
RETURNED = [FLIGHTS, SALES, DAYS, "[]", "[[], {}]", "[1e999, NaN]", "{'a': (1, b'2')}", "0", "{"]
RETURNED += [
    '[{"price": 1, "qty": null}, {}]',
    "a,b\n1,inf\n2,-inf\n",
    "[TOOL_ERROR] 86",
    "[" * 900,
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(SAID), max_size=14).map("".join),
    st.lists(st.sampled_from(RETURNED), max_size=3),
)
def test_any_answer_gets_a_verdict_whose_links_lead_into_a_source(answer, results):
    log = Log()
    log.ask("Is it €86?")
    texts = {log.tool("book", each, {"id": f"A{n}"}).seq: each for n, each in enumerate(results)}
    log.answer(answer)
    for figure in last_verdict(log).figures:
        assert answer[figure.start : figure.end] == figure.text
        for source in (figure.source, *(term.source for term in figure.working)):
            assert not (source and source.call_id) or source.end <= len(texts[source.seq])
