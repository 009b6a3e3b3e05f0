import pytest

from tests.support.every_agent import model_calls
from tests.support.hosts import until
from tests.support.provider import call
from webui.experiments.controls import Controls, Decision


class Stepper:
    def __init__(self, shop):
        self.shop = shop
        self.controls = Controls()

    async def start(self, model=False):
        self.controls.stepping, self.controls.skipped = True, set() if model else {None}
        return await self.shop.session.start("Price of jam?", controls=self.controls)

    @property
    def held(self):
        return [p for p in self.controls.held(self.shop.session.id) if not p.decision.done()]

    async def wait(self, count=1):
        await until(lambda: len(self.held) == count)
        return self.held[0]


@pytest.fixture
async def stepper(open_shop):
    return Stepper(await open_shop())


async def test_nothing_is_sent_until_the_user_steps(stepper):
    turn = await stepper.start(model=True)
    pause = await stepper.wait()
    assert pause.details["messages"][-1]["content"] == "Price of jam?"
    assert stepper.shop.provider.requests == []
    pause.decide(Decision(stop_again=False))
    assert (await turn.wait()).answer.text == "It is 41 euros."


async def test_a_supplied_result_takes_the_tools_place(stepper):
    turn = await stepper.start()
    (await stepper.wait()).decide(Decision(result='{"price": "3 euros"}'))
    assert (await turn.wait()).answer.text == "It is 3 euros."
    _, observation = await stepper.shop.lookup()
    assert (observation.origin, observation.value) == ("edited", {"price": "3 euros"})
    assert stepper.shop.runs == []


async def test_edited_arguments_are_logged_and_survive_a_fork(stepper):
    turn = await stepper.start()
    (await stepper.wait()).decide(Decision(args={"item": "oil"}))
    answer = (await turn.wait()).answer
    assert (await stepper.shop.lookup())[1].args == {"item": "oil"}
    _, result = await stepper.shop.fork(answer.seq)
    assert result.answer.text == "It is 58 euros."


async def test_continue_releases_parallel_calls(stepper):
    stepper.shop.provider.queue([call("lookup", item="tea"), call("lookup", item="jam")])
    turn = await stepper.start()
    (await stepper.wait(2)).decide(Decision(stop_again=False))
    assert (await turn.wait()).outcome == "answered"
    assert sorted(stepper.shop.runs) == ["jam", "tea"]


async def test_stop_ends_a_pause(stepper):
    turn = await stepper.start()
    await stepper.wait()
    turn.stop()
    assert (await turn.wait()).outcome == "stopped"
    assert (stepper.held, stepper.shop.runs) == ([], [])


async def test_stop_before_a_model_call_logs_no_call(stepper):
    turn = await stepper.start(model=True)
    await stepper.wait()
    turn.stop()
    assert (await turn.wait()).outcome == "stopped"
    assert model_calls(turn.entries) == []
