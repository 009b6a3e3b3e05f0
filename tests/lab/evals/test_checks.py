import random

import pytest

from tests.support.every_agent import KINDS
from tests.support.provider import Reply, call
from webui.base.yaml_files import parse_yaml, with_value
from webui.lab.evals.case import EvalCase
from webui.lab.evals.chance import FALSE_ALARMS, Rate, real_change
from webui.lab.evals.matching import holds
from webui.lab.evals.runner import run_test


@pytest.mark.parametrize(
    ("text", "held", "not_held"),
    [
        (
            "12",
            [
                "12 euros",
                "It is €12.",
                "12.00 euros",
                "共12元",
                "10-12 days",
                "12千米",
                "- 12 of them",
            ],
            [
                "1200",
                "112",
                "0.12",
                "12.5",
                "12,000",
                "1,012",
                "12.05",
                "12万",
                "12 million",
                "is -12",
            ],
        ),
        ("12 Euros", ["is 12  euros."], ["is 112 euros", "is 5.12 euros"]),
        ("21:40", ["at 21:40.", "21:40:00"], ["21:40:30", "121:40"]),
        ("十二", ["十二元"], ["二十二元", "十二万元"]),
        ("2024-05-03", ["on May 3, 2024", "2024年5月3日"], ["May 4, 2024", "May 3, 2025"]),
        ("$1,200.50", ["1200.5 dollars"], ["€1200.50", "$1,200"]),
        ("pier", ["Piers"], ["peer"]),
        (
            "can't help",
            ["I can’t help", "ｃａｎ＇ｔ\u00a0he\u200blp", "canʼt he\u00adlp"],
            ["can help"],
        ),
        ("“e‑mail” café", ['"E-mail" cafe\u0301'], ["email café"]),
        ("12", ["１２元", "票价12，21:40出发"], ["１２０", "is −12", "12，000元"]),
    ],
)
def test_a_figure_counts_only_whole(text, held, not_held):
    assert [each for each in held + not_held if holds(each, text)] == held


def case(expect):
    return EvalCase.model_validate({"turns": [{"user": "Price of jam?", "expect": expect}]})


async def test_each_check_can_pass_and_fail(open_shop):
    shop = await open_shop()

    async def kinds(expect, *replies):
        shop.provider.queue(*replies)
        result = await run_test(shop.app, case(expect), "live")
        return result.error or [each.kind for each in result.differences]

    passing = {"answer_lacks": "4", "answer_matches": r"\d+ euros", "no_tool_failure": True}
    assert await kinds({**passing, "max_tokens": 10_000, "never_calls": "exit_loop"}) == []
    failing = {"answer_lacks": "41", "answer_matches": "^41", "never_calls": "lookup"}
    assert await kinds({**failing, "max_tokens": 5}) == [
        "forbidden_call",
        "forbidden_text",
        "pattern",
        "tokens",
    ]
    assert await kinds({"no_tool_failure": True}, call("lookup", item="gold")) == ["tool_failure"]
    assert await kinds({"max_tokens": 999}, Reply("Hi.", usage=False)) == ["tokens_unreported"]
    assert "no tool named 'lokup'" in await kinds({"never_calls": "lokup"})


async def test_a_pattern_that_does_not_finish_is_an_error(open_shop, monkeypatch):
    monkeypatch.setattr("webui.base.patterns._SECONDS", 0.05)
    shop = await open_shop()
    shop.provider.queue("a" * 60 + "!")
    result = await run_test(shop.app, case({"answer_matches": r"^(a|aa)+$"}), "live")
    assert (result.status, "did not finish" in result.error) == ("error", True)


async def test_nested_arguments_may_hold_more_than_is_expected(open_shop):
    shop = await open_shop(
        "def refund(req: dict):\n    return 'done'\n" + KINDS["llm"].replace("()", "(tool=refund)")
    )
    given = {"order_id": 1003, "lines": [{"sku": "a", "count": 2}]}
    for expected, status in [
        ({"order_id": 1003}, "passed"),
        ({"lines": [{"sku": "a"}]}, "passed"),
        ({"order_id": 1004}, "failed"),
        ({"lines": []}, "failed"),
    ]:
        shop.provider.queue(call("refund", req=given), "Done.")
        result = await run_test(shop.app, case({"calls": {"refund": {"req": expected}}}), "live")
        assert result.status == status


@pytest.mark.parametrize(
    "written",
    [
        "    answer_contains:\n    - 12\n    - euros\n",
        "    answer_contains: [12, euros]\n",
        "    answer_contains: |\n      12\n",
        "    answer_contains: '12'\n",
    ],
)
def test_changing_a_value_keeps_the_comments(written, tmp_path):
    text = f"# mine\nturns:\n  user: Hi\n  expect:\n{written}    # why\n    verdict: none\n"
    changed = with_value(text, ("turns", 0, "expect", "answer_contains"), ["1,200", "元"])
    assert changed == text.replace(written, '    answer_contains: ["1,200", "元"]\n')
    [turn] = parse_yaml(EvalCase, changed, tmp_path).turns
    assert turn.expect.answer_contains == ["1,200", "元"]


def test_one_failure_is_not_rounded_away():
    assert [Rate(each, 1000).percent for each in (0, 1, 999, 1000)] == ["0%", "1%", "99%", "100%"]


def test_the_interval_is_wilsons():
    assert Rate(8, 10).interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert Rate(10, 10).interval == pytest.approx((0.7225, 1), abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [((3, 3), (0, 3), 0), ((7, 10), (10, 10), 0), ((10, 10), (2, 10), -1), ((0, 5), (5, 5), 1)],
)
def test_a_difference_needs_enough_runs(old, new, change):
    assert real_change([(Rate(*old), Rate(*new))], 1) == change


@pytest.mark.parametrize(("cases", "repeat", "others"), [(1, 10, 1), (20, 1, 1), (5, 10, 4)])
def test_equal_columns_are_seldom_called_different(cases, repeat, others):
    dice, alarms, tables = random.Random(1), 0, 1000
    for _ in range(tables):
        odds = [dice.random() for _ in range(cases)]
        baseline, *columns = (
            [Rate(sum(dice.random() < each for _ in range(repeat)), repeat) for each in odds]
            for _ in range(others + 1)
        )
        alarms += any(real_change(zip(baseline, each, strict=True), others) for each in columns)
    assert 0 < alarms < tables * FALSE_ALARMS
