import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webui.base.yaml_files import FileFormatError
from webui.lab.evals.case import EvalCase
from webui.lab.evals.files import read_case, read_recordings, write_case

CLEAN = """\
version: 1
turns:
  - user: 末班渡轮几点开？
    faults:
      - tool: search
        kind: empty
    expect:
      calls:
        - search:
            query: no
            limit: 3
        - clock
      answer_contains:
        - 21:40
        - 14.50
        - 2026-01-02
      verdict: matched
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "ferry.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_case(path)

    return read


def test_values_mean_what_they_seem_to(read):
    expect = read(CLEAN).turns[0].expect
    assert expect.answer_contains == ["21:40", "14.50", "2026-01-02"]
    assert [(each.tool, each.args) for each in expect.calls] == [
        ("search", {"query": "no", "limit": 3}),
        ("clock", {}),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n").replace(": ", " :   "),
        CLEAN.replace("\n", "\t\n"),
        f"---\n# A comment\n{CLEAN}...\n",
        CLEAN.rstrip(),
        CLEAN.replace("21:40", "21:40  # The timetable's").replace("version: 1\n", ""),
        CLEAN.replace("tool: search\n        kind: empty", "search=empty"),
        CLEAN.replace("version: 1", 'version: "1"').replace("matched", "[Matched]"),
        CLEAN.replace("      - tool", "        tool") + "    state:\n    replies:\n",
    ],
    ids=range(10),
)
def test_a_file_as_people_save_it(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "turns: this key is missing"),
        ("version: 2\nsteps: []", "version 2 needs a newer Turnscope"),
        ("version: 1\nturns: []", "line 2: turns: this is empty"),
        (CLEAN.replace("user:", "usr:"), "line 3: turns > 1: unknown key 'usr'; the keys are user"),
        (CLEAN.replace("matched", "good"), "line 17: .*verdict.*'matched'"),
        (CLEAN.replace("empty", "broken"), "line 6: .*kind.*'timeout'"),
        (CLEAN.replace("tool: search", "once: true"), "line 5: .*name the `tool`"),
        (CLEAN.replace("- clock", "- [1]"), "line 12: .*write a call as"),
        (CLEAN.replace("14.50", "Price: 14"), "line 15: .*Put quotes"),
        (CLEAN.replace("开？", "开: 几点"), "line 3: .*put quotes"),
        (CLEAN.replace("    expect", "\texpect"), "line 7: .*Indent with spaces"),
        (CLEAN + "      verdict: none\n", "line 18: `verdict` is given twice"),
        (CLEAN + "ignore_in_requests: (", "line 18: ignore_in_requests > 1: .*regular expression"),
        (CLEAN + "user_id: &loop [*loop]", "nested too deeply"),
        (CLEAN.replace("tool: ", "tool："), "line 5: .*plain colon and space.*："),
        (CLEAN.replace("version: ", "version:\xa0"), "line 1: .*plain colon and space"),
        (CLEAN.replace("开？", "开 #7"), "line 3: `#` starts a comment"),
        (CLEAN.replace("- 14.50", "- #7"), "line 15: `#` starts a comment"),
        (CLEAN + "ignore_in_requests: [2,400]", "line 18: `,` starts the next item"),
        (CLEAN.encode("utf-16"), "saved as UTF-8"),
        (CLEAN.encode("gbk"), "saved as UTF-8"),
    ],
    ids=range(21),
)
def test_a_mistake_is_named_with_its_line(read, content, problem):
    with pytest.raises(FileFormatError, match=f"/ferry.yaml.*{problem}"):
        read(content)


_TEXT = st.text() | st.sampled_from(["1e5", "21:40", "no", "True", "null", "~", "007", " a\n b "])
_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(user=_TEXT, value=_VALUES)
def test_what_is_written_reads_back(tmp_path_factory, user, value):
    turn = {"user": user, "state": {"key": value}, "expect": {"calls": [{"f": {"a": value}}]}}
    case = EvalCase.model_validate({"version": 1, "turns": [turn]})
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    write_case(path, case)
    assert read_case(path) == case


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ('{"version": 1,\n<<<<<<< HEAD', "line 2"),
        ('{"version": 7}', "version 7 needs a newer"),
        ('{"version": 1, "turns": [{"replies": 3}], "pieces": []}', "turns > 1 > replies"),
    ],
)
def test_a_broken_recording_is_named(tmp_path, content, problem):
    (tmp_path / "ferry.recording.json").write_text(content, encoding="utf-8")
    with pytest.raises(FileFormatError, match=f"/ferry.recording.json.*{problem}"):
        read_recordings(tmp_path / "ferry.yaml")
