"""The runtime's errors and notices have Chinese words, and keep their own."""

import re

from webui.base import errors
from webui.base.paths import STATIC_DIR
from webui.ui.render.i18n import catalogue, speaking
from webui.ui.render.problems import Problem, problem

SOURCE = "\n".join(
    path.read_text(encoding="utf-8")
    for path in (STATIC_DIR.parent / "webui").rglob("*.py")
    if path.name != "version_1.py"  # It names cases, and raises none.
)
ENTRIES = [key.removeprefix("runtime.") for key in catalogue("zh") if key.startswith("runtime.")]
NOTICES = set(re.findall(r'(?:Notice\(\s*code=|\bcode: str = )"(\w+)"', SOURCE))


def test_every_notice_and_every_failure_of_a_model_or_an_agent_has_a_headline():
    failures = {
        name
        for name, kind in vars(errors).items()
        if isinstance(kind, type) and issubclass(kind, errors.ModelError | errors.AgentError)
    }
    assert len(NOTICES) > 5
    assert (NOTICES | failures) - set(ENTRIES) == {"ModelError"}


def test_every_entry_names_something_that_exists():
    known = NOTICES | set(re.findall(r"^class (\w+Error)\(", SOURCE, re.MULTILINE))
    assert {entry.partition("+")[0] for entry in ENTRIES} - known == set()


def test_every_case_that_has_words_of_its_own_is_raised_somewhere():
    cases = {entry.partition("+")[2] for entry in ENTRIES} - {""}
    assert cases and {case for case in cases if f'"{case}"' not in SOURCE} == set()


def test_english_and_an_unknown_code_are_left_as_they_are():
    with speaking("en"):
        assert problem("QuotaError", "None left.", "Pay.") == Problem(None, "None left.", "Pay.")
    with speaking("zh"):
        assert problem("KeyError", "'{a}'") == Problem(None, "'{a}'", None)


def test_another_librarys_error_of_the_same_name_gets_none_of_our_remedies():
    with speaking("zh"):
        assert str(problem("QuotaError", "None left.")) == "额度已用完。 None left."


def test_a_remedy_with_no_translation_is_kept():
    with speaking("zh"):
        assert str(problem("SettingsError", "Bad.", "Fix it.")) == "设置有误。 Bad. Fix it."
