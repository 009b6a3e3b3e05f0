"""What Google's samples lean on: examples, memory tools, a transfer, and state read back."""

from google.adk.agents import LlmAgent
from google.adk.examples import Example
from google.adk.runners import InMemoryRunner
from google.adk.tools import ExampleTool, preload_memory, transfer_to_agent
from google.adk.tools.load_memory_tool import load_memory_tool
from google.genai import types


def count_visit(callback_context):
    callback_context.state["visits"] = callback_context.state.get("visits", 0) + 1
    print("visits", callback_context.session.state["visits"])


def cite(callback_context, llm_response):
    print("sources", llm_response.grounding_metadata)


example = Example(input=types.UserContent("Hi"), output=[types.ModelContent("Ahoy")])
clerk = LlmAgent(
    name="clerk",
    model="gpt-4o-mini",
    tools=[ExampleTool([example]), preload_memory, load_memory_tool, transfer_to_agent],
    before_agent_callback=count_visit,
    after_model_callback=cite,
    sub_agents=[LlmAgent(name="closer", model="gpt-4o-mini")],
)
runner = InMemoryRunner(agent=clerk)


async def main():
    await runner.run_debug(["I like tea.", "Bye."], quiet=True)
