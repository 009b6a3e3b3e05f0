"""promptfoo's CSV, as its documentation writes it."""

import pytest

from webui.base.errors import SettingsError
from webui.lab.evals.batch import Batch
from webui.lab.evals.sheets import read_sheet


def only_case(text):
    [case] = read_sheet("tests.csv", text).cases
    return case


@pytest.mark.parametrize(
    ("cell", "passing", "failing"),
    [
        ("Paris", "Paris", "It is Paris"),
        ("note: see", "note: see", "see"),
        ("equals: 30", "30\n", "300"),
        ("contains: Hello", "Hello there", "hello there"),
        ("icontains:Hello", "oh, HELLO", "help"),
        ("not-icontains: can't help", "Gladly", "I Can’t help"),
        ("contains-any: <b>,</span>", "a</span>", "<i>"),
        ("icontains-all: a, B", "b A", "a"),
        ("contains-any: 你好，世界", "你好，世界", "你好"),
        ("not-contains-any: x,y,", "z", "y"),
        ("starts-with: Yes", "Yes, it is", "Oh Yes"),
        (r"regex: ^(?<year>\d{4})$", "2026", "26"),
        ("is-json", "[1]", "NaN"),
        ("contains-json", 'It is {x} {"a": {}}.', 'It is {"a": }'),
        ("contains: {{ input }}", "Hi there", "Ho"),
    ],
)
def test_each_kind_can_pass_and_fail(cell, passing, failing):
    case = only_case(f'input,__expected\nHi,"{cell}"\n')
    [turn] = case.test.turns
    assert (turn.user, case.not_applied) == ("Hi", [])
    assert not turn.expect.promptfoo.failed(passing) and turn.expect.promptfoo.failed(failing)


def test_the_special_columns():
    header = "q;city;__expected1;__expected2;__threshold;__prefix;__description;__metadata:kind"
    sheet = read_sheet("t.csv", f'{header}\nWhere?;Oslo;{{{{city}}}};contains: x;0,5;"Say: ";Geo;a')
    [case] = sheet.cases
    [turn] = case.test.turns
    assert (case.name, turn.user, sheet.ignored) == ("Geo", "Say: Where?", ["__metadata:kind"])
    assert [len(turn.expect.promptfoo.failed(each)) for each in ("Oslo", "Rome")] == [0, 2]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("language,body,__expected\nFrench,Hi,a", "it has language, body"),
        ("message,_expected\nHi,a", "Did you mean `__expected`"),
        ("q,__expected\nHi,contains:", "line 2: `contains:` has nothing"),
        ("q,__expected\nHi,regex: (", "line 2: `\\(` is no regular expression"),
    ],
)
def test_what_is_unclear_is_refused(text, words):
    with pytest.raises(SettingsError, match=words):
        read_sheet("tests.csv", text)


async def test_a_case_with_a_check_that_cannot_be_applied_does_not_pass(open_shop):
    shop = await open_shop()
    cells = ["contains: yellow", "contains: red", "factuality: Is kind", "not-similar(0.8):Hi"]
    cells += ["fn:output.length", "is-json: {type: object}", "contains: {{a | upper}}"]
    sheet = read_sheet("t.csv", "question,__expected\n" + "".join(f"Hi,{c}\n" for c in cells))
    shop.provider.queue(*["Bananas are yellow"] * len(cells))
    batch = Batch(user_id="user", cases=sheet.cases)
    await (await batch.start(shop.app)).jobs.wait(batch)
    assert [each.status for each in batch.tasks] == ["passed", "failed", *["unchecked"] * 5]
    assert "factuality: Is kind" in (await batch.result(shop.app, batch.tasks[2])).report()
