"""The runtime's errors and notices have Chinese words. Other people's words stay as they are."""

import re

import pytest

from tests.support.sentences import PACKAGE, every_sentence, sentences_of_problems
from webui.base import errors
from webui.base.yaml_files import FileFormatError
from webui.dialects.failures import CallFailure, explain
from webui.ui.render.i18n import catalogue, speaking
from webui.ui.render.problems import Problem, problem, problem_of
from webui.ui.render.sentences import VALUE, translated

SOURCE = "\n".join(
    path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*.py")
    if path.name != "version_1.py"  # It names cases, and raises none.
)
NOTICES = set(re.findall(r'(?:Notice\(\s*code=|\bcode: str = )"(\w+)"', SOURCE))
ERRORS = dict(re.findall(r"^class (\w+Error)\((\w+)", SOURCE, re.MULTILINE))


def entries(name):
    found = ((*key.partition("."), each) for key, each in catalogue("zh").items())
    return {key: wording for file, _, key, wording in found if file == name}


HEADLINES, SENTENCES = entries("runtime"), entries("sentences")


def is_ours(name):
    return name == "TurnscopeError" or (name in ERRORS and is_ours(ERRORS[name]))


def test_every_notice_and_every_error_has_a_headline():
    """Add what this names to static/locales/zh/runtime.json."""
    assert len(NOTICES) > 5
    assert (NOTICES | set(filter(is_ours, ERRORS))) - set(HEADLINES) == set()


def test_every_sentence_of_a_problem_has_chinese_words():
    """Add what this names to static/locales/zh/sentences.json."""
    found = sentences_of_problems()
    assert len(found) > 300
    assert {each: file for each, file in found.items() if each not in SENTENCES} == {}


def test_every_entry_names_something_that_exists():
    assert {entry.partition("+")[0] for entry in HEADLINES} - NOTICES - set(ERRORS) == set()
    cases = {entry.partition("+")[2] for entry in HEADLINES} - {""}
    assert cases and {case for case in cases if f'"{case}"' not in SOURCE} == set()
    written = "\n".join(every_sentence())
    assert [each for each in SENTENCES if each not in written] == []


def test_every_sentence_is_found_with_its_values_and_loses_none():
    for english, chinese in SENTENCES.items():
        values = [f"v{index}" for index, _ in enumerate(VALUE.findall(english))]
        filled = VALUE.sub("%s", english.replace("%", "%%")) % tuple(values)
        with speaking("zh"):
            said = translated(filled)
        assert all(each in said for each in values + VALUE.split(chinese)[::2]), english


def test_english_and_a_programs_own_error_are_left_as_they_are():
    with speaking("en"):
        assert problem("QuotaError", "Try again.", "Pay.") == Problem(None, "Try again.", "Pay.")
    with speaking("zh"):
        assert problem("KeyError", "Try again.") == Problem(None, "Try again.", None)


@pytest.mark.parametrize(
    "words", ["Slow down. Try again later.", "The key has no message.", "请求过快。", "{0} is {}."]
)
def test_a_providers_words_stay_between_ours(words):
    failure = CallFailure(words, status=429, error_type=errors.RateLimitError)
    error = explain(failure, url="https://a.example/v1", model="m", attempts=3)
    with speaking("zh"):
        said = problem_of(error)
    assert (
        said.message == f"已达到 https://a.example/v1 的速率上限（HTTP 429，已尝试 3 次）：{words}"
    )
    assert said.remedy.startswith("请稍后重试。可把 LLM_RPM")


def test_an_error_inside_a_notice_is_translated_too():
    inner = "The rate limit was reached at the demo provider (HTTP 429, asked to wait 3 s): No."
    with speaking("zh"):
        said = translated(f"A callback replied in place of RateLimitError: {inner}")
    assert said.endswith(
        "RateLimitError：已达到演示服务的速率上限（HTTP 429，对方要求等待 3 秒）：No."
    )


def test_a_phrase_inside_a_sentence_is_translated_too():
    with speaking("zh"):
        said = translated("Reasoning used up the token limit (50 tokens) before the answer began.")
    assert said == "回答还没开始，推理就用完了 token 上限（50 个）。"


def test_a_mistake_in_a_file_is_told_with_its_line(tmp_path):
    error = FileFormatError(tmp_path / "a" / "b.md", "the block needs a closing ```.", line=8)
    with speaking("zh"):
        assert problem_of(error).message == "a/b.md，第 8 行：代码块需要用 ``` 结束。"


def test_a_headline_is_not_said_twice():
    with speaking("zh"):
        assert str(problem("blank_reply", "The model's reply was blank.")) == "模型的回复是空的。"
