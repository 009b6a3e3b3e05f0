import pytest

from tests.support.every_agent import KINDS, LONG_RUNNING
from webui.experiments.typed_values import typed_argument
from webui.lab.try_tool import try_tool
from webui.runtime.errors import TurnscopeError


@pytest.mark.parametrize(
    "kind", ["llm", "agent_tool", "workflow", "react", "approval", "own_approval"]
)
async def test_it_sees_the_state_and_changes_nothing(open_shop, kind):
    shop = await open_shop(KINDS[kind])
    await shop.ask("tea")
    before, requests = await shop.shared(), len(shop.provider.requests)
    tried = await try_tool(shop.app, "lookup", {"item": "jam"}, "user", shop.session.id)
    assert (tried.outcome, tried.text) == ("ok", "jam costs 41 euros")
    assert tried.state_delta["user:lookups"] == 2
    assert (await shop.shared(), len(shop.provider.requests)) == (before, requests)


async def test_it_gives_what_the_model_would_read(open_shop):
    shop = await open_shop(
        """
def half(number: int):
    print("halving", number)
    return 10 // number
def loud(tool, args, tool_context, tool_response):
    return {"loud": True} if args["number"] == 5 else None
root = LlmAgent(name="maths", tools=[half], after_tool_callback=loud)"""
    )

    async def half(number):
        return await try_tool(shop.app, "half", {"number": number}, "user", None)

    failed = await half(0)
    assert failed.text.startswith("[TOOL_ERROR] half raised ZeroDivisionError")
    assert (failed.printed, "10 // number" in failed.traceback) == ("halving 0\n", True)
    assert "number" in (await half("many")).text
    assert (await half(5)).text == '{"loud": true}'


async def test_a_tool_that_would_pause_gives_no_observation(open_shop):
    shop = await open_shop(LONG_RUNNING)
    assert await try_tool(shop.app, "lookup", {"item": "jam"}, "user", None) is None
    assert shop.runs == ["jam"]


async def test_an_agent_cannot_be_tried_without_a_model(open_shop):
    shop = await open_shop(KINDS["agent_tool"])
    with pytest.raises(TurnscopeError, match="no tool named 'clerk'"):
        await try_tool(shop.app, "clerk", {"request": "x"}, "user", None)


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [("12", "string", "12"), (" 12 ", "integer", 12), ("x", "integer", "x"), ("[1]", "array", [1])],
)
def test_typed_arguments(text, kind, value):
    assert typed_argument(text, "n", kind) == value


def test_a_broken_list_names_its_parameter():
    with pytest.raises(TurnscopeError, match="stops must be JSON"):
        typed_argument("[1,", "stops", "array")
