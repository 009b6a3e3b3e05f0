from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from webui.base.long_json import LONG_TEXT, SlicedJson

SHORT = st.text(max_size=4)
LONG = st.text(min_size=1, max_size=3).map(lambda text: text * (LONG_TEXT + 1))
VALUES = st.recursive(
    st.none() | st.integers() | SHORT | LONG,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(SHORT, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES)
def test_the_slices_are_the_json_and_can_be_read_again(value):
    sliced, whole = SlicedJson(value), to_json(value)
    assert (b"".join(sliced), b"".join(sliced), sliced.size) == (whole, whole, len(whole))


def test_a_long_text_is_never_whole():
    sliced = SlicedJson({"messages": [{"content": "x" * 10 * LONG_TEXT}]})
    assert sliced.whole is None and max(map(len, sliced)) == LONG_TEXT
