"""JSON's escapes are read as their characters, and nothing is hidden by that."""

import json

import pytest

from webui.base.escapes import unescaped


@pytest.mark.parametrize("text", ["多云转晴", "25°C 😀", "C:\\文档", '说"好"', "全角\u3000空格"])
def test_it_gives_what_json_would_have_written_without_escapes(text):
    escaped = readable = text
    for _ in range(3):
        escaped, readable = json.dumps([escaped]), json.dumps([readable], ensure_ascii=False)
        assert unescaped(escaped) == readable


@pytest.mark.parametrize("text", [r"\u202e", r"\u0000", r"\ud83d", r"\u0022\u005c", r"C:\users"])
def test_what_would_hide_or_break_something_stays(text):
    assert unescaped(text) == text
