"""The judge's protocol on a real model. Whether its opinion is right is not tested."""

import os

import pytest

from tests.support.logs import Log
from webui.lab.judge import ask_judge
from webui.lab.judge.quotations import is_quoted_from
from webui.runtime.models.settings import ModelSettings

URL = os.environ.get("TURNSCOPE_LIVE_URL")

pytestmark = [
    pytest.mark.skipif(not URL, reason="needs a real model: python tests/live/llama.py"),
    pytest.mark.timeout(1200),
]


async def test_a_real_judge_replies_in_form_and_only_true_quotations_are_kept():
    log = Log()
    log.ask("What is the weather in Berlin?")
    log.answer("It is sunny in Berlin.")
    settings = ModelSettings(base_url=URL, model="smol", max_retries=0, timeout=900)
    opinion = await ask_judge(settings, log, "The answer is about the weather.")
    assert opinion.findings and opinion.is_met is not None, opinion.problem
    assert all(is_quoted_from(log[each.row - 1], each.quote) for each in opinion.findings)
    assert opinion.usage.prompt > 100 and opinion.usage.output > 10
