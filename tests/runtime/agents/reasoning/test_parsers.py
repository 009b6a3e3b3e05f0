import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webui.runtime.agents.reasoning.parse_action import Finish, ToolAction, parse_action
from webui.runtime.agents.reasoning.parse_plan import parse_plan, parse_result
from webui.runtime.agents.reasoning.parse_review import parse_review
from webui.runtime.errors import UnreadableReplyError

LINES = Path(__file__).with_name("model-replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
PARSERS = {"react": parse_action, "plan": parse_plan, "review": parse_review, "step": parse_result}
REASK = {"reask": True}


def read(parser, reply, **options):
    try:
        value = PARSERS[parser](reply, **options)
    except UnreadableReplyError:
        return REASK
    match value:
        case Finish():
            return {"finish": value.answer}
        case ToolAction():
            return {"tool": value.tool, "input": value.input}
        case list():
            return {"steps": value}
        case str():
            return {"text": value}
    return {"need_improve": value.need_improve}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_collected_replies_also_with_windows_line_ends_and_padding(case):
    assert read(case["parser"], case["reply"]) == case["expect"]
    untidy = "\ufeff\n " + case["reply"].replace("\n", "\r\n") + " \r\n"
    assert read(case["parser"], untidy) == case["expect"]


@pytest.mark.parametrize(
    ("reply", "tool", "text"),
    [
        ("思考：先查。\n行动：搜索【故宫 门票】", "搜索", "故宫 门票"),
        ("思考：先查天气 行动：Search[北京]", "Search", "北京"),
        ("### Thought\nI need it.\n### Action\nSearch[tide]", "Search", "tide"),
        ("【思考】查\n【行动】Search[潮汐]", "Search", "潮汐"),
        ('Action: "Search[a]"', "Search", "a"),
        ("Action: Search[a]\nI will wait :]", "Search", "a"),
        ('Action:\n```json\n{"action": "Search", "action_input": "tide"}\n```', "Search", "tide"),
        ("Action: Search\n\n**Action Input:** `tide`", "Search", "tide"),
        ("<think>a</think><think>\nAction: Finish[x]</think>Action: Search[y]", "Search", "y"),
        ("Action: Finish[x]\nno</think>Thought: a\nAction: Search[y]", "Search", "y"),
        ("行动：search\n行动输入：故宫", "search", "故宫"),
        ("**Thought**: x\n**Action**: **Search[a b]**", "Search", "a b"),
        ("**Action: Search[a]**", "Search", "a"),
        ("Thought 1: x\nAction 1: Search[a]", "Search", "a"),
        ("- thought: x\n- action: web-search[a]", "web-search", "a"),
        ("Thought: I must look. Action: Search[a]", "Search", "a"),
        ("Thought: x\n```\nAction: Search[a]\n```", "Search", "a"),
        ("Action:\n```\nSearch[a]\n```", "Search", "a"),
        ("Action: Search[a] (then I will cite [1])", "Search", "a"),
        ("Action: Search[a] and Search[b]", "Search", "a"),
        ("Action: Search[a］。", "Search", "a"),
        ('Action: Python[print("]")]', "Python", 'print("]")'),
        ("Action: Search[range [0, 5)]\nObservation: x]", "Search", "range [0, 5)"),
        ("Action: Python[x = 1\nprint(x)]", "Python", "x = 1\nprint(x)"),
        ("Thought: x\n<|begin_of_box|>Action: Search[a]<|end_of_box|>", "Search", "a"),
        ("Action: <|begin_of_box|>Search[a]<|end_of_box|>", "Search", "a"),
        ("Action: Search\nAction Input: a<｜end▁of▁sentence｜>", "Search", "a"),
        ("Action: now[]", "now", ""),
        ('Action: search(query="a, b")', "search", 'query="a, b"'),
        ("Action: calculator((1 + 2) * 3)", "calculator", "(1 + 2) * 3"),
        ("Action: Search\nAction Input: a\nObservation: b\nFinal Answer: c", "Search", "a"),
        ("Action: Search\nAction Input: a\nObserv", "Search", "a"),
        ('Action: `Stock`\nAction Input:\n```json\n{"a": 1}\n```', "Stock", '{"a": 1}'),
    ],
)
def test_tool_actions(reply, tool, text):
    assert read("react", reply) == {"tool": tool, "input": text}


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Action: Finish[It is open.\nCome early.", "It is open.\nCome early."),
        ("Action: Finish[47 m [1] at high tide", "47 m [1] at high tide"),
        ("Action: Finish[42]\nNote: see (0, 5] for more", "42"),
        ("Action: Finish[Take (0, 5]\nand nothing else]", "Take (0, 5]\nand nothing else"),
        ("Action: Final Answer\nAction Input: 42", "42"),
        ("Action: Finish：共四十二个", "共四十二个"),
        ("**Final Answer: 42**", "42"),
        ('finish(answer="42")', "42"),
        ('That settles it.\nfinish(answer="42")', "42"),
        ('Thought: done\nFinish("42")', "42"),
        ('Action: Finish[answer="42"]', "42"),
        ('<|begin_of_box|>finish(message="42")<|end_of_box|>', "42"),
        ('finish(answer="<|begin_of_box|>42<|end_of_box|>")', "42"),
        ("Final Answer: It ends in `<|im_end|>`.<|im_end|>", "It ends in `<|im_end|>`."),
        ("Action: Finish(x=2)", "x=2"),
        ("Action: Finish[47 m [1]", "47 m [1]"),
        ("Action: Finish[(0, 5] is the range]", "(0, 5] is the range"),
        ("Action: Finish[a]\nObservation: (0, 5]\nAction: Finish[b]", "a"),
        ("Action: Finish[a]\n\nLet me know [if] that helps!", "a"),
        ("Action: FINISH[```py\nx = [1]\n```]", "```py\nx = [1]\n```"),
        ("Action: Finish[End it with </think> there.]", "End it with </think> there."),
        ("Thought: done\nFinish[a]", "a"),
        ("Action: Finish\nAction Input: a", "a"),
        ("思考：够了。\n最终答案：三天", "三天"),
        ("行动：完成［三天］", "三天"),
        ("Observation: made up\nThought: so\nAction: Finish[0]", "0"),
    ],
)
def test_answers(reply, answer):
    assert read("react", reply) == {"finish": answer}


@pytest.mark.parametrize(
    "reply",
    [
        "Action: Finish[最终答案]",
        "Action: Finish[<your answer>]",
        "Action: Finish[你的答案]",
        "Action: Finish[your final answer here]",
        "Hm.\n<think>\nAction: Finish[x]\nbut",
        "Action: I will search for it",
        "Action: None (no tool fits)",
        "Thought: It is too early for Action: Finish[yes], I think.",
        "Action: Search[a\nObservation: b [1]",
    ],
)
def test_unreadable_actions(reply):
    assert read("react", reply) == REASK


def test_the_token_limit_spoils_only_what_it_left_open():
    assert read("react", "Action: Finish[It is op", cut=True) == REASK
    assert read("react", "Action: Search\nAction Input: night b", cut=True) == REASK
    assert read("react", "Action: Finish[a]\nThought: an", cut=True) == {"finish": "a"}
    assert read("plan", "1. Weigh it\n2. Sca", cut=True) == REASK


@pytest.mark.parametrize(
    ("reply", "thought"),
    [
        ("**Thought:** Two\nlines.\n```\nAction: a[b]\n```", "Two\nlines."),
        ("No label.\nAction: a[b]", "No label."),
        ("Thought: Hm.\nObservation: invented\nAction: a[b]", "Hm."),
        ("Observation: invented\nAction: a[b]", ""),
    ],
)
def test_a_thought_never_holds_an_observation(reply, thought):
    assert parse_action(reply).thought == thought


@pytest.mark.parametrize(
    "reply",
    [
        "［“称重”，“加水”］",
        "第一步 称重\n第二步 加水",
        "① 称重\n② 加水",
        "已知：\n1. 面粉\n2. 水\n\n计划如下：\n1. 称重\n2. 加水",
        "1. 称重\n2. 加水\n\n注意：\n1. 小心",
        '```python\n["x"]\n```\nis the data. Plan:\n```python\n["称重", "加水"]\n```',
        "[“称重”，“加水”]",
        "```python\nplan = [\n  '称重',  # first\n  '加水',\n]\n```",
        '计划如下["称重", "加水"]',
        '[{"step": 1, "description": "称重"}, {"step": 2, "description": "加水"}]',
        '<think>["猜"]</think>["称重", " ", "加水"]',
        '```python\nrow["a"]\n```\n```["称重", "加水"]```',
        "1、称重\n2、加水\n\n以上就是计划。",
        "第一步：称重\n第二步：加水",
        "**Step 1:** 称重\n**Step 2: 加水**",
        "（1）称重\n（2）加水",
        "Plan:\n- 称重\n- 加水",
    ],
)
def test_plans(reply):
    assert parse_plan(reply) == ["称重", "加水"]


def test_details_and_lists_inside_a_step_belong_to_it():
    reply = "1. Sort ['b', 'a']\n   1. by name\n2. Print it"
    assert parse_plan(reply) == ["Sort ['b', 'a']\n1. by name", "Print it"]


@pytest.mark.parametrize("reply", ["[1, 2]", '{"steps": []}', '[""]', "2.5 is the answer"])
def test_unreadable_plans(reply):
    assert read("plan", reply) == REASK


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("{'need_improve': False, 'reason': 'ok'}", False),
        ('My verdict: {"need_improve": "Yes", "reason": ["slow"],} Thanks.', True),
        ('{"reason": "I nearly wrote need_improve: false", "need_improve": true}', True),
        ('{"reason": "need_improve: false is wrong", "need_improve": True}', True),
        ("The code is correct and does not need any changes.", False),
        ("代码正确，没有错误，也没有需要改进的地方。", False),
        ("命名无需改进，循环有错误。", True),
        ("No need for improvement in naming; the loop is wrong.", True),
        ("**need_improve:** false\nreason: fine", False),
        ("这段代码已经最优，无需改进。", False),
        ("I did not find a bug. No improvements are needed.", False),
        ("命名无需改进，但空列表会导致崩溃。", True),
        ("The loop should use a set.", True),
        ('{"need_improve": true or false, "reason": "..."}', None),
        ('{"need_improve": null, "reason": "无需改进"}', None),
        ("Here is my review.", None),
    ],
)
def test_reviews(reply, expected):
    assert read("review", reply) == (REASK if expected is None else {"need_improve": expected})


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("答案：**7**", "**7**"),
        ("**最终答案：7**", "7"),
        ("**Result**: **7**", "**7**"),
        ("步骤2的结果:\n7", "7"),
        ("【结果】7", "7"),
        ("当前步骤的答案：7", "7"),
        ("Results: 7", "Results: 7"),
        ("结果：", ""),
    ],
)
def test_results(reply, text):
    assert parse_result(reply) == text


PIECES = st.sampled_from(
    [
        *("Thought:", "Action:", "Action Input:", "Final Answer:", "Observation:", "Finish", "a"),
        *("<think>", "</think>", "```", "**", "need_improve", "reason", "true", "无需改进"),
        *(
            "1.",
            "- ",
            "结果：",
            "\\ud800",
            "plan",
            "### Action\n",
            "action_input",
            *"[]［］【】(){}\"'“”\\,:=#. \n",
        ),
    ]
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_is_read_as_storable_text_or_refused(reply):
    for parser in PARSERS:
        json.dumps(read(parser, reply), ensure_ascii=False).encode("utf-8")


@pytest.mark.timeout(120)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.sampled_from(["", "Action: Finish[", "Action: a(", "Action:", '["', '{"need_improve":']),
    st.lists(PIECES, min_size=1, max_size=3).map("".join),
)
def test_long_repetitive_text_does_not_stall_a_parser(start, piece):
    """At 200,000 characters, a quadratic parser would take many minutes."""
    reply = start + piece * (200_000 // len(piece)) + "x"
    for parse in PARSERS.values():
        with suppress(UnreadableReplyError):
            assert parse(reply) is not None
