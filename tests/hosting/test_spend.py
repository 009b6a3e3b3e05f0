"""What counts as spend, from the provider's report to the panels' sums."""

from tests.support.hosts import BARE_AGENT
from tests.support.provider import Reply, call
from tests.support.shop import SHOP
from webui.experiments.setup import TurnSetup
from webui.insights.calls import Calls
from webui.lab.fork import fork
from webui.log.turns import Turns


async def test_a_reply_that_only_reasons_and_fails_is_counted(provider, host_of):
    session = await host_of({"bot/agent.py": BARE_AGENT}).project("bot").create_session()
    provider.queue(Reply("", reasoning="Hm.", finish="length", prompt_tokens=8000))
    assert (await (await session.start("go")).wait()).outcome == "failed"
    usage = Calls(await session.read()).usage
    assert (usage.calls, usage.prompt) == (1, 8000)
    assert usage.output > 0


async def test_a_fork_at_the_answer_spends_one_call(provider, host_of):
    session = await host_of({"shop/agent.py": SHOP}).project("shop").create_session()
    provider.queue(call("price", item="tea"), "42 coins.", "It is 42 coins.")
    answer = (await (await session.start("go")).wait()).answer
    rerun = await fork(session, answer.seq, TurnSetup(), "again")
    await rerun.finish()
    log = await rerun.session.read()
    calls = Calls(log)
    live = calls.answered[-1]
    assert (len(calls.answered), calls.usage.calls, calls.usage.prompt) == (2, 1, live.prompt)
    assert Turns(log)[-1].runs[-1].tokens == live.prompt + live.output
