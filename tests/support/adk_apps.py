"""Apps written for the real google-adk package. Each is the text of an `agent.py`."""

from tests.support.server import dotenv

ADK_ENV = {"NO_GCE_CHECK": "true"}
"""With this setting, Google's libraries ask no metadata server."""

_START = '''
from google.adk import Agent, Event, Workflow
from google.adk.agents import ParallelAgent, SequentialAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.apps.app import EventsCompactionConfig
from google.adk.events import RequestInput
from google.adk.models import Gemini, LlmResponse
from google.adk.integrations.openai import OpenAILlm
from google.adk.tools import AgentTool, FunctionTool, ToolContext
from google.genai import types

model = OpenAILlm(model="test-model")


def stock(item: str) -> dict:
    """How many of an item are in stock."""
    if item == "bomb":
        raise ValueError("the shelf fell over")
    found = {"tea": {"count": 417, "shelf": "茶架25"}, "gold": {"error": "not sold here"}}
    return found.get(item, {"matches": []})


def refund(amount: int) -> dict:
    """Pays money back."""
    return {"refunded": amount}


async def note(text: str, tool_context: ToolContext) -> dict:
    """Keeps a note."""
    tool_context.state["note"] = tool_context.state["user:note"] = text
    tool_context.state["temp:scratch"] = 1
    before = await tool_context.load_artifact("note.bin")
    part = types.Part.from_bytes(data=b"\\xfb\\xff" + text.encode(), mime_type="a/b")
    await tool_context.save_artifact("note.bin", part)
    await tool_context.add_session_to_memory()
    return {"before": before and before.inline_data.data.hex()}


async def recall(query: str, tool_context: ToolContext) -> list:
    """Searches the memory."""
    found = await tool_context.search_memory(query)
    return [memory.content.parts[0].text for memory in found.memories]


clerk = Agent(
    name="clerk",
    model=model,
    instruction="Run the shop. It closes at 19:30. Note: {note?}",
    tools=[stock, note, recall, FunctionTool(refund, require_confirmation=True)],
)
'''

ADK_APPS = {
    "shop": "root_agent = clerk",
    "brief": """
compaction = EventsCompactionConfig(compaction_interval=2, overlap_size=1)
app = App(name="brief", root_agent=clerk, events_compaction_config=compaction)
""",
    "line": """
helpers = [Agent(name=name, model=model, instruction=f"Be {name}.") for name in ("ann", "bob")]
both = ParallelAgent(name="both", sub_agents=helpers)
line = SequentialAgent(name="line", sub_agents=[clerk, both])
app = App(name="line", root_agent=line, resumability_config=ResumabilityConfig(is_resumable=True))
""",
    "boss": 'root_agent = Agent(name="boss", model=model, tools=[AgentTool(clerk)])',
    "guarded": """
def say(text):
    return LlmResponse(content=types.Content(role="model", parts=[types.Part(text=text)]))

def guard(callback_context, llm_request):
    return say("No.") if llm_request.contents[-1].parts[0].text == "forbidden" else None

clerk.before_model_callback = guard
clerk.on_model_error_callback = lambda callback_context, llm_request, error: say("Sorry.")
clerk.on_tool_error_callback = lambda tool, args, tool_context, error: {"count": 0}
root_agent = clerk
""",
    "odd": """
import asyncio, sys

async def odd(kind: str) -> dict:
    if kind == "exit":
        sys.exit(3)
    if kind == "hang":
        await asyncio.Event().wait()
    cycle = {}
    cycle["self"] = cycle
    return {"value": {"nan": float("nan"), "surrogate": chr(0xD800), "cycle": cycle}[kind]}

root_agent = Agent(name="odd", model=model, tools=[odd])
""",
    "flow": """
def sort(node_input: str):
    if node_input == "crash":
        raise KeyError("unsortable")
    return Event(output=node_input, route="ask")

def ask(node_input):
    yield RequestInput(message="Which item?")

writer = Agent(name="writer", model=model, instruction="Describe it.")
root_agent = Workflow(name="flow", edges=[("START", sort, {"ask": ask}), (ask, writer)])
""",
    "gemini": """
import os
clerk.model = Gemini(model="gemini-3-pro", base_url=os.environ["OPENAI_BASE_URL"])
root_agent = clerk
""",
}


def adk_env(provider):
    """A `.env` that leads ADK's model classes, and our client, to `provider`."""
    keys = {"OPENAI_API_KEY": provider.key, "GOOGLE_API_KEY": provider.key}
    return dotenv({"OPENAI_BASE_URL": provider.url, "NO_GCE_CHECK": "true", **keys})


def adk_files(provider, *names):
    files = {}
    for name in names:
        files[f"{name}/__init__.py"] = "from . import agent\n"
        files[f"{name}/agent.py"] = _START + ADK_APPS[name]
        files[f"{name}/.env"] = adk_env(provider)
    return files
