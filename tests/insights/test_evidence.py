import contextlib
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webui.insights.evidence import Passage, check_figures, states_figure, unsupported_figures

FILLER = "This line stands between the figure and the edge of its text.\n" * 3

BACKED = [
    # Rounding
    ("It is 6.4°C.", "temp: 6.42"),
    ("It is 10°C.", "temp: 9.7"),
    ("3.14", "3.14159"),
    ("2.5 or 2.6", "2.55"),
    ("8,850 m high", "8848.86"),
    ("1.4 million people", "population: 1437221"),
    ("about 5,000", "4820"),
    ("over 1,400", "1480"),
    ("nearly 1,500", "1420"),
    ("$2.5bn", "2,512,000,000 dollars"),
    ("12k stars", "12345"),
    ("1,200,000", "1.2 million"),
    ("0.00001", "1e-05"),
    # Separators
    ("1,234.50", "1234.5"),
    ("1234567", "1 234 567"),
    ("1\u202f234,50 €", "1234.5"),
    ("€14.50", "14,50 EUR"),
    ("1.234,5", "1234.5"),
    ("12,34,567", "1234567"),
    ("1'250", "1250"),
    ("200", "[100,200,300]"),
    ("37.799", "date,value\n2021-12-21,37.799\n"),
    ("１２３", "123"),
    (".5", "0.5"),
    ("1.2 to 1.5 million", "1,200,000 or 1,500,000"),
    ("33.3%", "0.3333333333333333333333333333"),
    # Percentages and signs
    ("45%", "0.45"),
    ("0.45", "45 percent"),
    ("46%", "rate: 0.457"),
    ("−5°C", "low: -5"),
    ("down 3%", "change: -3"),
    ("10-15 km", "10 to 15"),
    # Dates
    ("on November 29, 2023", "2023-11-29T16:00:00Z"),
    ("on the 29th of November", "2023-11-29"),
    ("29 Nov 2023", "11/29/2023"),
    ("29.11.2023", "2023/11/29"),
    ("in March 2021", "2021-03-05"),
    ("in 2021", "2021-03-05"),
    ("January 3-7", "2024-01-03 2024-01-07"),
    ("Wednesday, January 3", "2024-01-03"),
    ("November 29, 2023", "le 29 novembre 2023"),
    ("2023-11-29", '{"year": 2023, "month": 11, "day": 29}'),
    ("due 12/25", "2026-12-25"),
    ("due 25/12", "2026-12-25"),
    # Times
    ("at 9:40 pm", "21:40"),
    ("at 21:40", "9:40 PM"),
    ("at 3 p.m.", "15:00:00"),
    ("at 9:05", "2024-01-03T09:05:00"),
    ("12:30 am", "00:30"),
    ("opens at 9 and closes at 5", "09:00-17:00"),
    # Chinese, and across languages
    ("全程三十五分钟", "Crossing: 35 minutes"),
    ("35 minutes", "全程三十五分钟"),
    ("预算两千四百欧元", "budget 2,400 euros"),
    ("预算两千四", "2400"),
    ("一百零五", "105"),
    ("一亿二千万", "120,000,000"),
    ("约1.2万人", "12,345"),
    ("1万2000", "12000"),
    ("140 million", "1.4亿"),
    ("百分之四十五", "45%"),
    ("三点五公里", "3.5 km"),
    ("2023年11月29日", "2023-11-29"),
    ("二〇二三年十一月二十九日", "Nov 29, 2023"),
    ("晚上九点四十分", "21:40"),
    ("下午3点半", "15:30"),
    ("21:40", "晚上9点40"),
    ("一九九八年", "1998"),
    ("上涨15点", "up 15"),
    ("零下5度", "-5"),
    ("-5°C", "零下五度"),
    ("twenty-one guests", "21"),
    ("3 stops", "three stops"),
    ("per 100 people", "per hundred"),
    # Versions and names
    ("Python 3.11", "3.11.4"),
    ("version 3.11.4", "v3.11.4"),
    ("iPhone 15", "iphone15"),
    ("call 400-820-8820", "tel: 4008208820"),
    ("1440x3200", "1440 x 3200 pixels"),
    ("the card ending in 1784", '{"id": "credit_card_9921784"}'),
    ("尾号1784的卡", "6222020200001784"),
    # As tools write them
    ("$35", r'{"stdout": "apple\t35"}'),
    ("18℃-25℃", '{"low": 18, "high": 25}'),
    ("18度-25度", '{"low": 18, "high": 25}'),
    ("Option 1: $20", "20"),
    ("Gift card 1: $20\nGift card 2: $30", "20 or 30"),
    ("-2.5%", "The index fell by 2.5%."),
    ("Discount: -$20", "20"),
    ("9.80 euros", '{"price": 9.8, "currency": "EUR"}'),
    ("下午一点十分出发", "13:10"),
    ("一点十分的船", "13:10"),
    ("at 8", "20:00"),
    ("10 pm", "22:00"),
    ("call (415) 555-0132", "+14155550132"),
    ("G7：10:00", "G7 leaves at 10:00"),
    ("up 2.5%", "-2.5% in May, 2.5% in June"),
    ("Tue, Feb 11, or 2月11日星期二", "2025-02-11"),
    ("$2.95T", "2950000000000"),
    # In another unit
    ("12.4 km, about 25 minutes", '{"distance_m": 12400, "duration": 1500}'),
    ("2 hours 15 minutes, or 2h 15m", '{"duration_minutes": 135}'),
    ("77°F", "25°C"),
    ("300 m away, rated 4.1/5", '{"distance_km": 0.3, "rating": 4.1}'),
    ("5 MB", '{"size": 5242880}'),
    ("$19.99", '{"amount": 1999}'),
    ("on June 1, 2024", '{"created": 1717200000}'),
]

NOT_FIGURES = [
    "1. Pack\n2) Leave\n  3. Sail\n### 4. Land\n**5.** Rest\n6、休息\nStep 7: sleep",
    "Step 1: go. Step 2: stop. 步骤1：查询。第2步：回答。",
    "| # | City |\n|---|---|\n| 1 | Oslo |\n| 2 | Rome |",
    "Either (1) walk or (2) swim [3].",
    "Run `sleep 30`:\n```py\nx = 42\n```\n~~~\n43",
    "See https://example.com/2024/77.",
    "One of the two options plays MP3, for the first time.",
    "一些人十分喜欢，万一下雨，千万别一起去，星期三有一点冷，第一个就好，三三两两，一五一十。",
    "这一点十分重要。第1天去故宫，方案2更好。Day 3 is free.",
    "We are open 24/7. Here are 3 quick tips.",
]

UNBACKED = [
    ("due 12/26", "2026-12-25, 12 left", "26"),
    ("| Stops | City |\n|---|---|\n| 1 | Oslo |\n| 7 | Rome |", "1 stop", "7"),
    ("It costs €14.50.", "14.05", "14.50"),
    ("6.0", "6.42", "6.0"),
    ("6.42", "6.4", "6.42"),
    ("20 seats", "17", "20"),
    ("in 2020", "2023", "2020"),
    ("about 100", "60", "100"),
    ("over 500", "497", "500"),
    ("1.2 billion", "1.2 million", "1.2 billion"),
    ("234", "1,234", "234"),
    ("12", "12,000", "12"),
    ("12,000", "12", "12,000"),
    ("-5°C", "5", "5"),
    ("5 hours", "5 km", "5"),
    ("under 12 travel free", "2024-12-03", "12"),
    ("3 piers", "[3] Winter timetable", "3"),
    ("March 6, 2021", "2021-03-05", "March 6, 2021"),
    ("March 5, 2022", "2021-03-05", "March 5, 2022"),
    ("Tuesday, January 3", "2024-01-03", "January 3"),
    ("9:40 am", "21:40", "9:40 am"),
    ("21:45", "21:40 and 45 minutes", "21:45"),
    ("票价四十五元", "35", "四十五"),
    ("票价五元", "35", "五"),
    ("fourteen euros", "", "fourteen"),
    ("flight CA1234", "CA1243", "1234"),
    ("The answer:\n42.", "", "42"),
    ("```x``` costs 9", "", "9"),
    ("$130", "127", "130"),
    ("the card ending in 1784", "credit_card_1784992", "1784"),
    ("Pier 3: closed", "Pier 4", "3"),
    ("on 2026-03-14", f"Town 2026\n{FILLER}Town 14", "2026-03-14"),
    ("4月4日", "风力4级", "4月4日"),
    ("Wed, Feb 11", "2025-02-11", "Feb 11"),
    ("2月11日（周三）", "2025-02-11", "2月11日"),
    ("上涨2.5%", "-2.5%", "2.5%"),
    ("79°F", "25°C", "79"),
    ("$20", '{"amount": 1999}', "20"),
    ("12.4 km", '{"visitors": 12400}', "12.4"),
    ("June 28 to July 3 is 6 nights", '{"in": "2024-06-28", "out": "2024-07-03"}', "6"),
    ("6222020200001785", "6222020200001784", "6222020200001785"),
    ("on June 2, 2024", '{"created": 1717200000}', "June 2, 2024"),
]


@pytest.mark.parametrize(("answer", "source"), BACKED)
def test_a_figure_is_found_however_it_is_written(answer, source):
    assert unsupported_figures(answer, []) != []
    assert unsupported_figures(answer, [source]) == []
    assert unsupported_figures(answer, [f"{FILLER}{source}\n{FILLER}"]) == []


@pytest.mark.parametrize("answer", NOT_FIGURES)
def test_list_numbers_code_and_idioms_are_not_figures(answer):
    assert unsupported_figures(answer, []) == []


@pytest.mark.parametrize(("answer", "source", "figure"), UNBACKED)
def test_a_near_miss_is_not_found(answer, source, figure):
    assert unsupported_figures(answer, [source]) == [figure]
    assert unsupported_figures(answer, [f"{FILLER}{source}\n{FILLER}"]) == [figure]


def test_spans_point_into_both_texts():
    source, answer = "🚢 Last sailing 21:40.", "İt leaves 🚢 at **9:40 pm**."
    [figure] = check_figures(answer, [Passage(source, seq=14, call_id="a")])
    assert answer[figure.start : figure.end] == "9:40 pm"
    assert source[figure.source.start : figure.source.end] == "21:40"
    assert (figure.source.seq, figure.source.call_id) == (14, "a")


@pytest.mark.parametrize(
    ("answer", "expected", "is_stated"),
    [
        ("It leaves on May 3, 2024.", "2024-05-03", True),
        ("5月3日出发。", "2024-05-03", True),
        ("It leaves on May 3, 2025.", "2024-05-03", False),
        ("It leaves on May 4.", "2024-05-03", False),
        ("May 3, 2024 at 9:40 pm", "2024-05-03 21:40", True),
        ("May 3, 2024 at 9:40 am", "2024-05-03T21:40", False),
        ("It is 1200.5 dollars.", "$1,200.50", True),
        ("It is $1,200.", "1200", True),
        ("共一千二百元。", "1200元", True),
        ("There are three.", "3", True),
        ("百分之四十五", "45%", True),
        ("现在零下5度。", "-5", True),
        ("It is 5°C.", "-5°C", False),
        ("It is €1,200.50.", "$1,200.50", False),
        ("It is 6.4.", "6.42", False),
        ("12,000", "12", False),
        ("1 012", "12", False),
        ("21:40:30", "21:40", False),
        ("21:40:00", "21:40", True),
        ("9:40", "21:40", False),
        ("It is 1,250.", "1.25", False),
        ("It takes 5 hours.", "5 km", False),
        ("Take HAT12, one of the best.", "12", False),
        ("It is one of the best.", "1", False),
        ("Order 12 is late.", "12 apples", False),
        ("Anything", "", False),
    ],
)
def test_an_expected_figure_is_stated_in_any_spelling(answer, expected, is_stated):
    assert states_figure(answer, expected) is is_stated


PIECES = [
    *"0123456789.,:-/ \n%`[]()年月日点分万十两半e",
    "May ",
    "pm",
    "one ",
    "```",
    "百分之",
    "٣",
    "²",
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXT, TEXT)
def test_any_text_gives_ordered_spans(answer, source):
    end = 0
    for figure in check_figures(answer, [Passage(source)]):
        assert end <= figure.start < figure.end
        assert answer[figure.start : figure.end] == figure.text
        end = figure.end


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.decimals(min_value=1, max_value=10**9, places=4), st.integers(0, 3))
def test_any_rounding_of_a_number_is_found(value, places):
    assert unsupported_figures(f"It is {value:,.{places}f} now.", [f"value: {value}"]) == []


@contextlib.contextmanager
def counting_calls():
    calls = [0]

    def count(*_):
        calls[0] += 1

    previous = sys.getprofile()
    sys.setprofile(count)
    try:
        yield calls
    finally:
        sys.setprofile(previous)


@settings(derandomize=True, max_examples=8, deadline=None)
@given(TEXT)
def test_the_work_grows_with_the_source_and_no_faster(piece):
    def work(repeats):
        answer = "".join(f"{piece} {1000 + n}.5 " for n in range(3))
        source = "".join(f"{piece} {5000 + n}.5 " for n in range(repeats))
        with counting_calls() as calls:
            unsupported_figures(answer, [source])
        return calls[0]

    assert work(80) < work(20) * 6


@pytest.mark.parametrize(
    "piece", ["1", "1,", "1.", "1 ", "十", "`", "[1,", "\n", " ", "a1", "one ", "Aa", "not ", "没"]
)
def test_a_long_run_does_not_make_a_pattern_backtrack(piece):
    """At this length a quadratic scan would outlast the suite's time limit."""
    text = piece * 30_000 + "\n" + piece[0] * 300_000 + " 77 km"
    assert unsupported_figures("77 km", [text]) == []
