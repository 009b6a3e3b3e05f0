"""Every word of the page is in both languages, and every entry is used."""

import re
from string import Formatter
from typing import get_args

import pytest

from webui.base.paths import STATIC_DIR
from webui.insights.evidence import FigureReason, Source, Standing
from webui.insights.verdicts import Reason
from webui.log.observation import Origin
from webui.log.steps import ConclusionStep
from webui.runtime.events import Retry, TurnOutcome
from webui.ui.render.i18n import catalogue, language_of, speaking, t

ENGLISH = catalogue("en")
# The English of these is the runtime's own. test_problems.py checks them.
CHINESE = {
    key: each
    for key, each in catalogue("zh").items()
    if not key.startswith(("runtime.", "sentences."))
}
SOURCES = "\n".join(
    path.read_text(encoding="utf-8")
    for folder, pattern in ((STATIC_DIR, "*.html"), (STATIC_DIR.parent / "webui", "*.py"))
    for path in folder.rglob(pattern)
)
QUOTED = set(re.findall(r"""(?=["']([a-z_]+\.[\w.]*)["'{])""", SOURCES))
PREFIXES = tuple(each for each in QUOTED if each.endswith((".", "_")))


def fields(wording):
    forms = wording.values() if isinstance(wording, dict) else [wording]
    return {name for form in forms for _, name, _, _ in Formatter().parse(form) if name} - {"count"}


def test_the_languages_have_the_same_entries_and_fields():
    assert {key: fields(each) for key, each in CHINESE.items()} == {
        key: fields(each) for key, each in ENGLISH.items()
    }


def test_no_entry_is_missing():
    asking = (
        r"""(?:\bt\(|extend\.(?:action|panel)\(\s*"\w+",|session_action\()\s*["']([\w.]+\w)["']"""
    )
    asked = set(re.findall(asking, SOURCES))
    assert len(asked) > 100
    assert {key for key in asked - ENGLISH.keys() if not key.endswith("_")} == set()


def test_no_entry_is_unused():
    assert [key for key in ENGLISH if key not in QUOTED and not key.startswith(PREFIXES)] == []


@pytest.mark.parametrize(
    ("prefix", "names"),
    [
        ("chat.cause", get_args(Retry.model_fields["cause"].annotation)),
        ("chat.concluded", get_args(ConclusionStep.model_fields["because"].annotation)),
        (
            "chat.figure",
            {*get_args(Standing), *get_args(FigureReason)} - {"found", "given", "different"},
        ),
        ("chat.source", get_args(Source.__annotations__["kind"])),
        ("common.origin", get_args(Origin)),
        ("timeline.outcome", get_args(TurnOutcome)),
        ("timeline.verdict", set(get_args(Reason)) - {"no_tools"}),
    ],
)
def test_each_value_of_a_closed_set_has_its_words(prefix, names):
    assert names
    assert {f"{prefix}.{name}" for name in names} <= ENGLISH.keys()


def test_plurals():
    with speaking("en"):
        assert [t("header.count.retry", count=n) for n in (1, 2)] == ["1 retry", "2 retries"]


@pytest.mark.parametrize(
    ("header", "language"),
    [("zh-CN,zh;q=0.9", "zh"), ("ZH-tw", "zh"), ("en-GB,zh;q=0.5", "en"), ("de", "en"), ("", "en")],
)
def test_the_browsers_first_language_decides(header, language):
    assert language_of(header) == language
