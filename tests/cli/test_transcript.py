import sys

import pytest

from webui.cli.transcript import Transcript
from webui.log import Retry


@pytest.mark.parametrize(("limit", "said"), [(5, "(attempt 2 of 5)"), (None, "(attempt 2)")])
def test_a_retry_names_its_limit_only_when_that_is_known(capsys, limit, said):
    retry = Retry(cause="rate_limit", message="Slow down.", attempt=1, max_attempts=limit, wait=3)
    Transcript(sys.stdout).show(retry)
    assert capsys.readouterr().err == f"Retrying in 3 s {said}: Slow down.\n"
