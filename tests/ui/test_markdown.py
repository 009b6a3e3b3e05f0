import itertools
import time
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from webui.ui.render.diffs import diff, line_diff
from webui.ui.render.i18n import speaking
from webui.ui.render.markdown import code, markdown, marked, split_finished

PIECES = [
    *("\n", "\n\n", "\r\n", " ", "    ", "# ", "- ", "1. ", "> ", "```", "```python\n", "`", "**"),
    *("---", "|a|b|\n|-|-|\n", "[", "](", ")", "![", "http://127.0.0.1/", '"', "<b>", "<script>"),
    *("javascript:", "42", "word", "字", "\\", "&amp;"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
FIGURE = Markup('class="figure"')
quick = settings(derandomize=True, max_examples=300, deadline=None)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(str(html))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def marks_of(text, word):
    places = [i for i in range(len(text)) if text.startswith(word, i)]
    return [(i, i + len(word), FIGURE) for i in places]


@quick
@given(TEXTS)
def test_no_text_becomes_a_script_or_a_picture(text):
    for tag, attributes in Page(markdown(text, marks_of(text, "42"))).tags:
        assert tag not in ("script", "img", "b")
        assert attributes.keys() <= {"class", "href", "title", "target", "rel", "start"}
        assert not attributes.get("href", "").startswith("javascript:")


@quick
@given(TEXTS, st.integers(1, 9))
def test_streaming_gives_what_rendering_at_once_gives(text, chunk):
    finished, growing = [], ""
    for start in range(0, len(text), chunk):
        done, growing = split_finished(growing + text[start : start + chunk])
        finished.append(done)
    assert "".join([*finished, growing]) == text
    assert "".join(map(markdown, [*finished, growing])) == markdown(text)


def test_only_the_last_two_blocks_are_rendered_again():
    assert split_finished("a\n\nb\n\nc\n\nd") == ("a\n\nb\n\n", "c\n\nd")


def test_marks_survive_emphasis_and_stay_out_of_links():
    text = '**42** [go](http://127.0.0.1/42 "42") `42`'
    assert markdown(text, marks_of(text, "42")) == (
        '<p><strong><span class="figure">42</span></strong> <a href="http://127.0.0.1/42" '
        'title="42" target="_blank" rel="noopener noreferrer">go</a> <code>42</code></p>\n'
    )


@pytest.mark.parametrize(
    "text", ["a<b and c>d", "<think>hm</think>", "snake_case_name", "[" * 20_000, "x" * 300_000]
)
def test_text_is_not_lost(text):
    assert Page(markdown(text)).text.strip() == text


def test_overlapping_marks_keep_the_text_whole():
    html = marked("<12:30>", [(1, 6, FIGURE), (4, 6, FIGURE)])
    assert html == '&lt;<span class="figure">12:30</span>&gt;'


@pytest.mark.parametrize("language", ["python", "no such language", ""])
def test_code_keeps_its_text(language):
    assert Page(code("\nif a < b:\n    pass", language)).text == "\nif a < b:\n    pass"


def test_code_with_a_run_that_lexers_choke_on_is_plain():
    source = "x" + "\n" * 6_000 + "int y;"
    assert code(source, "c") == code(source) != code("int y;", "c")


def test_code_ends_plain_and_whole_when_the_time_for_highlighting_is_spent(monkeypatch):
    monkeypatch.setattr(time, "thread_time", itertools.count().__next__)
    first, second, _ = markdown("```c\nint a < b;\n```\n\n```c\nint c;\n```").split("</pre>")
    assert first.endswith('<span class="kt">int</span> a &lt; b;</code>')
    assert second.endswith("<code>int c;</code>")


def test_a_diff_goes_by_words_and_in_chinese_by_characters():
    assert diff("a <red> 猫咪", "a <blue> 狗咪") == (
        '<div class="diff"><span>a &lt;</span><del>red</del><ins>blue</ins><span>&gt; </span>'
        "<del>猫</del><ins>狗</ins><span>咪</span></div>"
    )


def test_a_line_diff_folds_what_is_the_same():
    same = "".join(f"line {number}\n" for number in range(100))
    with speaking("en"):
        html = line_diff(same + "old", same + "new")
    assert "94 unchanged lines" in html
    assert html.endswith("<del>old\n</del><ins>new\n</ins></div>")
