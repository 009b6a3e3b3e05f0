"""The app whose sessions and tests are stored beside it."""

from webui import App, EventsCompactionConfig, LlmAgent, ResumabilityConfig
from webui.runtime.tools import FunctionTool, ToolContext
from webui.runtime.types import Part

PRICES = {"tea": 12, "jam": 41, "oil": 7}


async def lookup(item: str, tool_context: ToolContext) -> str:
    """Gives the price of an item."""
    found = f"{item} costs {PRICES[item]} euros"
    tool_context.state.update({"last": item, "user:last": item, "app:last": item})
    await tool_context.save_artifact("quote.txt", Part(text=found))
    return found


def refund(amount: int) -> str:
    """Pays money back."""
    return f"refunded {amount} euros"


app = App(
    name="shop",
    root_agent=LlmAgent(
        name="clerk",
        instruction="Be a clerk.",
        tools=[lookup, FunctionTool(refund, require_confirmation=True)],
    ),
    events_compaction_config=EventsCompactionConfig(compaction_interval=5, overlap_size=0),
    resumability_config=ResumabilityConfig(is_resumable=True),
)
