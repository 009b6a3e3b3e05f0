"""The bundled examples, as a check on apps that were not written for these tests."""

import pytest

from webui.base.paths import BUNDLED_APPS
from webui.demo import read_about
from webui.experiments.setup import TurnSetup
from webui.lab.evals.files import path_for
from webui.lab.evals.runner import run_test
from webui.lab.evals.save import draft_test
from webui.lab.fork import fork
from webui.log.turns import Turns

EXAMPLES = sorted(path.parent.name for path in BUNDLED_APPS.glob("*/about.yaml"))


@pytest.mark.parametrize("name", EXAMPLES)
async def test_an_example_replays_and_passes_its_own_test(host_of, name):
    app = host_of(None).project(name)
    session = await app.create_session()
    for prompt in read_about(app.folder.path, "en").prompts[:3]:
        original = await (await session.start(prompt)).wait()
        if original.outcome != "answered":
            break

    turn = Turns(await app.services.store.read(session.store_key))[-1]
    replayed = await (await fork(session, turn.ended.seq, TurnSetup(), "again")).finish()
    assert replayed.outcome == original.outcome
    assert (replayed.answer and replayed.answer.text) == (original.answer and original.answer.text)

    path = path_for(app, "example")
    (await draft_test(session)).save(path)
    assert not path.is_relative_to(BUNDLED_APPS)
    with path.open("a", encoding="utf-8") as test:
        test.write("ignore_in_requests: 'Current time: .*'\n")  # The hotel desk's famous line.
    assert (await run_test(app, path, "recorded")).report() == ""
