import pytest

from tests.support.provider import call
from webui.experiments.controls import Controls
from webui.experiments.faults import Fault
from webui.experiments.injected import injected_faults
from webui.lab.faults import check_faults
from webui.runtime.errors import SettingsError
from webui.runtime.events import Notice, ParameterAdapted, Retry


@pytest.mark.parametrize(
    ("flag", "fault"),
    [
        ("search=error", Fault(tool="search", kind="error")),
        (" search = Empty : once ", Fault(tool="search", kind="empty", once=True)),
        ("model=timeout", Fault(tool="model", kind="timeout")),
        ("model=cut_stream:always", Fault(kind="cut_stream")),
    ],
)
def test_flags(flag, fault):
    assert Fault.parse(flag) == fault


@pytest.mark.parametrize("flag", ["", "search", "=error", "a=boom", "a=rate_limit", "a=error:2"])
def test_a_bad_flag_says_what_would_do(flag):
    with pytest.raises(SettingsError, match=r"TOOL=error\|empty\|timeout"):
        Fault.parse(flag)


async def test_a_mistyped_tool_is_refused(open_shop):
    shop = await open_shop()
    with pytest.raises(SettingsError, match=r"no tool named 'lokup'.*Its tools are: lookup"):
        await check_faults(shop.app, [Fault(tool="lokup", kind="error")])


@pytest.mark.parametrize(
    ("kind", "text", "outcome", "read"),
    [
        ("error", None, "error", "[TOOL_ERROR] lookup raised ConnectionError"),
        ("empty", None, "empty", "[TOOL_EMPTY] lookup found nothing"),
        ("timeout", None, "error", "[TOOL_ERROR] lookup timed out after 120 s"),
        ("text", "3 euros", "ok", "3 euros"),
    ],
)
async def test_tool_faults(open_shop, kind, text, outcome, read):
    shop, fault = await open_shop(), Fault(tool="lookup", kind=kind, text=text)
    await shop.ask("jam", controls=Controls([fault]))
    _, observation = await shop.lookup()
    assert (observation.outcome, observation.origin) == (outcome, "injected")
    assert observation.text.startswith(read)
    assert shop.provider.requests[-1]["messages"][-1]["content"] == observation.text
    assert shop.runs == []
    assert injected_faults(await shop.turn()) == [fault]


async def test_once_breaks_one_call(open_shop):
    shop, fault = await open_shop(), Fault(tool="lookup", kind="error", once=True)
    armed = Controls([fault])
    shop.provider.queue(call("lookup", item="jam"), call("lookup", item="jam"))
    assert (await shop.ask("jam", controls=armed)).answer.text == "It is 41 euros."
    assert (armed.faults, shop.runs) == ([], ["jam"])
    assert injected_faults(await shop.turn()) == [fault]


async def test_a_fault_can_name_its_arguments(open_shop):
    shop = await open_shop()
    fault = Fault(tool="lookup", kind="empty", args={"item": "oil"}, once=True)
    shop.provider.queue([call("lookup", item="jam"), call("lookup", item="oil")])
    await shop.ask("jam", controls=Controls([fault]))
    assert shop.runs == ["jam"]
    assert injected_faults(await shop.turn()) == [fault]


@pytest.mark.parametrize(
    ("kind", "note"),
    [("rate_limit", Retry), ("cut_stream", Retry), ("temperature", ParameterAdapted)],
)
async def test_the_client_recovers_from_a_model_fault(open_shop, kind, note):
    shop, fault = await open_shop(), Fault(kind=kind, once=True)
    shop.provider.respond = lambda body: "It is a fine day."
    assert (await shop.ask("jam", controls=Controls([fault]))).answer.text == "It is a fine day."
    turn = await shop.turn()
    assert [each.injected for each in turn.entries if isinstance(each, note)] == [True]
    assert injected_faults(turn) == [fault]


async def test_a_model_that_always_fails_fails_the_turn(open_shop):
    shop, fault = await open_shop(), Fault(kind="rate_limit")
    result = await shop.ask("jam", controls=Controls([fault]))
    assert result.outcome == "failed"
    assert "injected" in str(result.error).lower()
    assert injected_faults(await shop.turn()) == [fault]


async def test_a_custom_model_says_that_it_takes_no_faults(open_shop):
    shop = await open_shop(
        """
from webui.runtime.models import BaseLlm, LlmResponse
class Own(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        yield LlmResponse(content=types.Content.from_text("Hello.", role="model"))
root = LlmAgent(name="own", model=Own(model="own"))"""
    )
    await shop.ask("jam", controls=Controls([Fault(kind="rate_limit")]))
    notices = [each.code for each in (await shop.turn()).entries if isinstance(each, Notice)]
    assert notices == ["fault_not_applied"]
