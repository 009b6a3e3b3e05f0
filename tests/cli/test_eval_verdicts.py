"""What `turnscope eval` makes of the verdicts that a version-1 file expects."""

import pytest

from tests.support.every_agent import KINDS, source
from tests.support.provider import call
from tests.support.server import turnscope, write_files

FOLLOW_UP = """\
version: 1
turns:
- user: Price of jam?
  expect: {verdict: matched}
- user: How much was that?
  expect: {verdict: none}
"""


@pytest.mark.parametrize(
    ("replies", "status"),
    [
        (["The same as before."], 0),
        (["It was 41 euros."], 1),
        (["It was 14 euros."], 1),
        ([call("lookup", item="jam"), "It is 41 euros."], 1),
    ],
)
def test_none_is_met_only_with_no_call_and_no_figure(tmp_path, provider, replies, status):
    files = {"shop/agent.py": source(KINDS["llm"]), "shop/evals/again.yaml": FOLLOW_UP}
    provider.queue(call("lookup", item="jam"), "It is 41 euros.", *replies)
    done = turnscope("eval", write_files(tmp_path, files) / "shop", "--live", env=provider.env)
    assert done.returncode == status, done.stdout + done.stderr
    assert ("expected the verdict none" in done.stdout) == bool(status)
