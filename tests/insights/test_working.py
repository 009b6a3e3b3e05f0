"""The four standings of a figure: found, derived, not traced and different."""

import json
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webui.insights.evidence import Passage, check_figures, passages, unsupported_figures

FLIGHTS = json.dumps(
    [
        {"flight": "HAT069", "from": "JFK", "price": 121, "seats": 7},
        {"flight": "HAT083", "from": "JFK", "price": 86, "seats": 12},
        {"flight": "HAT100", "from": "JFK", "price": 340, "seats": 9},
    ]
)
SALES = "city,amount\nOslo,120.5\nRome,80\nLima,41\n"
ORDER = '[{"qty": 2, "price": 3.5}, {"qty": 4, "price": 2.25}]'
PRICE = '{"price": 40, "stock": 12}'


def check(answer, result, user=""):
    return check_figures(answer, [Passage(result), Passage(user, "user")])


def working(figure):
    return "".join(term.text for term in figure.working)


@pytest.mark.parametrize(
    ("answer", "result", "expected"),
    [
        ("Out is $121 and back is $86, so $207 in total.", FLIGHTS, "121 + 86"),
        ("去程121元，回程86元，共207元。", FLIGHTS, "121 + 86"),
        ("$121 against $86: you save $35.", FLIGHTS, "121 − 86"),
        ("$121 + $86 = $207", FLIGHTS, "121 + 86"),
        ("$86 x 7 + $121 = $723", FLIGHTS, "86 × 7 + 121"),
        ("It is $121 each, so for three people $363.", FLIGHTS, "121 × three"),
        ("With 15% off $80 you pay $68.", "80 dollars, 15% off", "80 − 80 × 15%"),
        ("It rose from 80 to 100, up 25%.", "80 then 100", "(100 − 80) ÷ 80"),
        ("Sales total 241.5.", SALES, "sum(amount)"),
        (
            "销售额合计241.5。",
            "| 城市 | 金额 |\n|---|---|\n| 甲 | 200.5 |\n| 乙 | 41 |",
            "sum(金额)",
        ),
        ("It comes to $16.", ORDER, "sum(price × qty)"),
        ("The average is 80.5.", SALES, "sum(amount) ÷ 3"),
        ("All of them together cost $547.", FLIGHTS, "sum(price)"),
        ("I found 3 flights.", f'{{"flights": {FLIGHTS}}}', "count(flights)"),
        ("It is 77°F.", "25°C", "25 × 1.8 + 32"),
        ("It is 23°F.", '{"temp_c": -5}', "-5 × 1.8 + 32"),
        ("10:00出发，14:28到达，全程4小时28分钟。", "10:00-14:28", "14:28 − 10:00"),
        ("June 28 to July 3 is 5 nights.", "2024-06-28, 2024-07-03", "July 3 − June 28"),
    ],
)
def test_a_calculation_is_derived_and_confirms(answer, result, expected):
    figure = check(answer, result)[-1]
    assert (figure.standing, working(figure), figure.confirms) == ("derived", expected, True)


@pytest.mark.parametrize(
    ("user", "answer", "expected"),
    [
        ("For 5 days?", "At $40 a day, 5 days cost $200", "40 × 5"),
        ("租5天多少钱？", "每天40元，5天共200元。", "40 × 5"),
        ("租五天多少钱？", "每天40元，五天共200元。", "40 × 五"),
        ("Add 8% tax.", "It is $40, or $43.20 with tax.", "40 + 40 × 8%"),
        ("Add 8% tax.", "With tax it is $43.20.", "40 + 40 × 8%"),
        ("税率8%。", "原价40元，含税43.2元。", "40 + 40 × 8%"),
        ("I tip 15%.", "On $40 the tip is $6, so you pay $46.", "40 + 6"),
        ("小费按百分之十五算。", "餐费40元，小费6元。", "40 × 百分之十五"),
        ("I have a $5 coupon.", "It is $40, so you pay $35.", "40 − 5"),
        ("I get 20% off.", "It is $40, so you pay $32.", "40 − 40 × 20%"),
        ("打八折是多少？", "原价40元，打八折后是32元。", "40 × 八折"),
        ("打8.5折呢？", "折后34元。", "40 × 8.5折"),
        ("I get 20% off.", "原价40元，打八折后是32元。", "40 × 八折"),
        ("5 days, with 8% tax?", "At $40 a day it comes to $216.", "40 × 5 + 40 × 5 × 8%"),
    ],
)
def test_the_user_may_give_a_count_a_tax_a_tip_or_a_discount(user, answer, expected):
    figures = check(answer, '{"daily_rate": 40}', user)
    assert all(each.source for each in figures)
    assert (figures[-1].standing, working(figures[-1])) == ("derived", expected)


def test_a_count_that_nobody_gave_is_not_traced_but_its_product_is_derived():
    figures = check("At $40 a day, 5 days cost $200", '{"daily_rate": 40}')
    assert [each.standing for each in figures] == ["found", "untraced", "derived"]


def test_an_invented_discount_is_not_derived_from_its_own_result():
    figures = check("原价40元，打八折后是32元。", PRICE)
    assert [each.standing for each in figures] == ["found", "untraced", "derived"]


@pytest.mark.parametrize(
    ("answer", "standing"),
    [("Oslo has 5°C, and Rome 21°C.", "found"), ("Oslo has 21°C, and Rome 5°C.", "untraced")],
)
def test_a_figure_is_not_found_in_the_call_for_something_else(answer, standing):
    results = {"Oslo": "5", "Rome": "21"}
    sources = [Passage(text, tool="weather", args={"city": city}) for city, text in results.items()]
    assert [each.standing for each in check_figures(answer, sources)] == [standing] * 2


@pytest.mark.parametrize(
    ("answer", "standing"),
    [
        ("A high of 25°C and a low of 18°C.", "found"),
        ("25°C high and 18°C low.", "found"),
        ("A high of 18°C and a low of 25°C.", "untraced"),
        ("最高气温18度，最低25度。", "untraced"),
    ],
)
def test_a_low_is_not_found_as_the_high(answer, standing):
    figures = check(answer, '{"temp_max": 25, "low": 18}')
    assert [each.standing for each in figures] == [standing] * 2


def test_an_earlier_answer_lends_its_amounts():
    sources = [Passage(FLIGHTS)]
    shown = check_figures("Out is $121 and back is $86.", sources)
    assert check_figures("You pay $207.", sources)[0].standing == "untraced"
    [total] = check_figures("You pay $207.", sources, shown)
    operands = [term.source for term in total.working if term.source]
    assert [FLIGHTS[each.start : each.end] for each in operands] == ["121", "86"]


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("It is $40, down from $52.", PRICE),
        ("现价40元，原价52元。", PRICE),
        ("We have 12 at $40, down from $52.", PRICE),
        ("That comes to $480.", PRICE),
        ("It costs $12.", PRICE),
        ("It costs $7.", "flight,seats\nA,7\nB,9"),
        ("There are three tickets left.", '{"tickets_left": 7}'),
        ("还有三张票。", '{"余票": 7}'),
        ("$500 + $86 = $586", FLIGHTS),
        ("HAT069 costs $86.", FLIGHTS),
        ("Rome sold 41.", SALES),
        ("Bo spent $523.06.", "[(1, 'Ann', 523.06), (2, 'Bo', 303.96)]"),
        ("上海是5度。", '[{"城市": "北京", "气温": 5}, {"城市": "上海", "气温": 21}]'),
        ("€40 plus $5 makes $45", "€40, $5"),
        ("The cost is for 5 days.", '{"temp": -5}'),
        ("There are 3 files.", "python3 ls.py"),
        ("有4个频段。", "支持4G"),
        # Each of these may be wrong, but none is certainly so.
        ("- Out: $121\n- Back: $86\n- Total: $217", FLIGHTS),
        ("Sales total 251.5.", SALES),
        ("It is -5°C.", '{"wind": 5, "humidity": 80, "rain": 2, "uv": 1}'),
        ("It is 5°C.", '{"city": "NYC", "utc_offset": -5}'),
        ("123 × 457 = 56,200", ""),
        ("The transfer was $45.", '{"amount": -45}'),
        ("票价40元。", "$40"),
        ("€9.80 is about $9.80.", "€9.80"),
        ("2x + 3 = 17", ""),
        ("2^3 + 1 = 19", ""),
        ("2 bags at $50 + $20 = $120", ""),
        ("$100 + $20 + tax = $130", ""),
        ("Gate 4 - $50 + $20 = $70", ""),
        ("3 weeks × 2 = 42 days", ""),
        ("2 hours + 30 minutes = 150 minutes", ""),
        ("€10 + $5 = $16", ""),
        ("33.3 × 3 = 100", ""),
        ("17 ÷ 4 = 5 cars", ""),
        ("You wrote 12 + 12 = 25, which is wrong.", ""),
        ("It is $150 ($100 + $20, plus tax).", ""),
    ],
)
def test_a_figure_with_nothing_behind_it_is_not_traced(answer, result):
    figure = check(answer, result)[-1]
    assert (figure.standing, figure.source, figure.confirms) == ("untraced", None, False)


@pytest.mark.parametrize(
    ("answer", "result", "reason", "instead"),
    [
        ("$121 + $86 = $217", FLIGHTS, "sum", "121 + 86 = 207"),
        ("$121 + $86 = $340", FLIGHTS, "sum", "121 + 86 = 207"),
        ("121元 + 86元 = 217元", FLIGHTS, "sum", "121 + 86 = 207"),
        ("合计：121+86=217。", FLIGHTS, "sum", "121 + 86 = 207"),
        ("It is $217 ($121 + $86).", FLIGHTS, "sum", "121 + 86 = 207"),
        ("$40 × 5 days = $240", PRICE, "sum", "40 × 5 = 200"),
        ("It is 5°C", "-5", "sign", "-5"),
        ("It is 5°C in Oslo.", '{"temp": -5.2, "wind": 3, "rain": 0, "uv": 1}', "sign", "-5.2"),
        ("It is a cold 5 degrees.", "Oslo: -5°C", "sign", "-5"),
        ("It is 5°C downtown in Denver", "-5", "sign", "-5"),
        ("现在5度。", '{"气温": -5}', "sign", "-5"),
        ("现在是五摄氏度。", "零下5℃", "sign", "-5"),
        ("现在零下5度。", '{"temperature": 5}', "sign", "5"),
        ("It moved -2.5%.", '{"change": 2.5}', "sign", "2.5"),
        ("It rose 2.5%.", '{"change": -2.5}', "sign", "-2.5"),
        ("上涨2.5%。", "-2.5%", "sign", "-2.5%"),
        ("Your balance is $50.", '{"balance": -50}', "sign", "-50"),
        ("It is $9.80.", "Fare: €9.80", "currency", "€9.80"),
        ("It is $9.80.", '{"fare": 9.8, "currency": "EUR"}', "currency", "€9.8"),
        ("票价9.8美元。", "票价9.8欧元", "currency", "€9.8"),
        ("票价9.8元。", "Fare: 9.8 euros", "currency", "€9.8"),
        ("It is $98.", "票价98元", "currency", "¥98"),
    ],
)
def test_a_figure_is_different_when_that_is_certain(answer, result, reason, instead):
    [figure] = [each for each in check(answer, result) if each.standing == "different"]
    assert (figure.reason, working(figure), figure.source) == (reason, instead, None)


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("7 x ($121 + $86) = $1,449", FLIGHTS),
        ("7 seats at $86 + $121 = $723", FLIGHTS),
        ("Seats 7 - $121 + $86 = $207", FLIGHTS),
        ("HAT069 has seven seats left. Here are two options.", FLIGHTS),
        ("| Flight | Price |\n|---|---|\n| HAT069 | $121 |\n| HAT083 | $86 |", FLIGHTS),
        ("HAT069 costs $121 and HAT083 costs $86.", FLIGHTS),
        ("It is $121 for HAT069 and $86 for HAT083.", FLIGHTS),
        ("HAT069 and HAT083 cost $121 and $86, respectively.", FLIGHTS),
        ("One is cheaper than HAT069 at $86.", FLIGHTS),
        ("From JFK, fares start at $86.", FLIGHTS),
        ("At a rate of 7.2, $100 is 720元.", '{"usd": 100, "cny_rate": 7.2}'),
        ("It lies at 33.87°S.", "-33.87"),
        ("Expect 18°C -25°C.", '{"low": 18, "high": 25}'),
        ("It is 5°C below zero.", "-5"),
        ("It is 5°C colder than before.", '{"change": -5}'),
        ("气温下降了5度。", '{"change": -5}'),
        ("You spent $45.", '{"amount": -45}'),
        ("您欠费50元。", '{"balance": -50}'),
        ("It is $120.", '{"hotel": "Euro Inn", "price": 120}'),
    ],
)
def test_a_right_figure_is_backed(answer, result):
    assert unsupported_figures(answer, [result]) == []


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("The phone supports 4G.", '{"network": "4G", "sims": 4}'),
        ("这款手机支持5G网络。", '{"网络": "5G"}'),
        ("这款手机支持4g网络。", '{"卡槽": 4}'),
        ("Take HAT069, seat 12A.", FLIGHTS),
        ("请乘坐HAT069航班。", FLIGHTS),
        ("There are 69 left.", "HAT069"),
    ],
)
def test_the_digits_of_a_name_confirm_nothing(answer, result):
    assert all(each.source and not each.confirms for each in check(answer, result))


def test_what_only_the_user_said_confirms_nothing():
    [figure] = check("Yes, it is €14.50.", "€9.80", user="Is it €14.50?")
    assert (figure.standing, figure.reason, figure.confirms) == ("found", "given", False)


def test_a_failure_does_not_back_what_it_repeats_of_its_call():
    failure = Passage("No 45 euro fare; try 60.", "tool_failure", args={"fare": 45})
    figures = check_figures("It is 45 or 60.", [failure])
    assert [each.standing for each in figures] == ["untraced", "found"]


def test_few_false_amounts_pass_for_a_calculation():
    shown = "Fares are $121, $86 and $340, with 7, 12 and 9 seats. The total is ${}."
    passed = [n for n in range(180, 240) if not unsupported_figures(shown.format(n), [FLIGHTS])]
    assert 207 in passed
    assert len(passed) < 7


@pytest.fixture(scope="module")
def large():
    chance = random.Random(0)
    rows = (
        f"A-{n},{chance.uniform(100, 999):.4f},{chance.randrange(90)},2024-01-{n % 9 + 10} 10:00"
        for n in range(1000, 21000)
    )
    return "\n".join(["id,value,stock,at", *rows, "A-21000,6.42,1,2024-03-05T21:40:07Z"])


def test_a_large_source_is_searched_to_its_end_in_little_memory(large):
    answer = "A-21000 was 6.42, or 6.4, on March 5 at 9:40 pm, but not 7.77."
    tracemalloc.start()
    missing = unsupported_figures(answer, [large])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert missing == ["7.77"]
    assert peak < 5 * len(large)


def test_a_match_among_many_like_it_confirms_nothing(large):
    common, rare = check("There are 42, at 6.42.", large)
    assert (common.reason, common.confirms, rare.confirms) == ("common", False, True)


def test_a_source_is_not_read_again_for_the_next_answer(monkeypatch):
    sources = [Passage(f"Order {n} weighs {n}.5 kg. " * 3) for n in range(100)]
    check_figures("It is 77.5 kg, not 4321 kg.", sources)
    monkeypatch.setattr(passages, "_read", lambda cell: pytest.fail(f"{cell} was read again"))
    figures = check_figures("Still 77.5 kg, not 1234 kg.", sources)
    assert [each.standing for each in figures] == ["found", "untraced"]


def test_a_long_answer_finds_each_figure_in_the_first_source_that_has_it():
    sources = [Passage(f'{{"price": {1000 + n // 2}}}', seq=n) for n in range(200)]
    figures = check_figures(", ".join(f"${1000 + n}" for n in range(100)), sources)
    assert [each.source.seq for each in figures] == list(range(0, 200, 2))


SAID = [
    *["$121", "86", "0", "-0.0", "1e99", "1e-99", "50%", "9" * 70, "1,2,3", "three", "三", "May 3"],
    *[" + ", " - ", " x ", " / ", " = ", " (", ") ", "\n- ", "\n", ", ", " ", "21:40", "HAT069"],
    *[" total ", " each ", " left", " ending in ", " seats ", "还有", "张", "€", "八折", "°C"],
    *["0%", " km", "13月0日", "2024-02-31", " days", "5", "0.1.2"],
]
RETURNED = [FLIGHTS, SALES, "[]", "[[], {}]", "[1e999, NaN]", "{'a': (1, b'2')}", "0", "{", "-5"]
RETURNED += ['[{"price": 1, "qty": null}, {}]', "a,b\n1,inf\n2,-inf\n", "[" * 900 + "]" * 900]
RETURNED += ['a,b\n"1,2\n3",\0\n', "a;b\r1;2\r", "€121", "2024-02-31 0月0日"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(SAID), max_size=14).map("".join),
    st.lists(st.sampled_from(RETURNED), max_size=3),
)
def test_any_answer_gets_figures_whose_links_lead_into_a_source(answer, results):
    for figure in check_figures(answer, [Passage(each, seq=n) for n, each in enumerate(results)]):
        assert answer[figure.start : figure.end] == figure.text
        assert bool(figure.source) == (figure.standing in ("found", "derived"))
        for source in (figure.source, *(term.source for term in figure.working)):
            assert not source or source.end <= len(results[source.seq])
