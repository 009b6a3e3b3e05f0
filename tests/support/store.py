"""A store whose tools all have side effects, and write down each time that they really run."""

import re

from tests.support.provider import call
from webui.dialects.request import message_text

_TOOLS = '''
import time
from pathlib import Path

from webui import App, LlmAgent
from webui.runtime.agents import BaseAgent, SequentialAgent
from webui.runtime.tools import AgentTool, FunctionTool, ToolContext
from webui.runtime.workflow import Workflow

HERE = Path(__file__).parent


def ran(line):
    with (HERE / "runs.txt").open("a", encoding="utf-8") as runs:
        print(line, file=runs)


def place_order(item: str, tool_context: ToolContext) -> str:
    ran(f"place_order {item}")
    tool_context.state["user:last_order"] = item
    return f"Ordered {item}."


def send_email(to: str) -> str:
    ran(f"send_email {to}")
    return f"Mailed {to}."


def refund(item: str) -> str:
    ran(f"refund {item}")
    return f"Refunded {item}."


def ship(item: str, tool_context: ToolContext) -> str:
    """Takes until the file `shipped` is there."""
    ran(f"ship {item}")
    while not (HERE / "shipped").exists():
        time.sleep(0.01)
    tool_context.state["shipped"] = tool_context.state["user:parcel"] = item
    return f"Shipped {item} with code SECRET."


def refuse_gold(tool, args, tool_context):
    return {"error": "Gold is not for sale."} if args.get("item") == "gold" else None


def hide_codes(tool, args, tool_context, tool_response):
    return tool_response.replace("SECRET", "***") if isinstance(tool_response, str) else None


clerk = LlmAgent(
    name="clerk",
    tools=[place_order, send_email, ship, FunctionTool(refund, require_confirmation=True)],
    before_tool_callback=refuse_gold,
    after_tool_callback=hide_codes,
)
'''

_ROOTS = {
    "store": "root_agent = clerk",
    "line": "reporter = LlmAgent(name='reporter', instruction='Report.')\n"
    "root_agent = SequentialAgent(name='line', sub_agents=[clerk, reporter])",
    "boss": "root_agent = LlmAgent(name='boss', instruction='Delegate.', tools=[AgentTool(clerk)])",
    "careful": "asking = [FunctionTool(f, require_confirmation=True) for f in (ship, refund)]\n"
    "root_agent = LlmAgent(name='careful', tools=asking)",
    "flow": """
def charge(node_input: str):
    ran(f"charge {node_input}")
    return node_input
def deliver(node_input: str):
    if not (HERE / "shipped").exists():
        raise OSError("no courier")
    return f"Delivered {node_input}."
root_agent = Workflow(name="flow", edges=[("START", charge, deliver)])""",
    "own": """
class Own(BaseAgent):
    async def _run_async_impl(self, ctx):
        async for event in self.sub_agents[0].run_async(ctx):
            yield event
root_agent = Own(name="own", sub_agents=[clerk])""",
}

STORE_APPS = {f"{name}/agent.py": f"{_TOOLS}\n{root}\n" for name, root in _ROOTS.items()}


def obey(body):
    """For "place_order tea, send_email ann", makes those calls in turn, and repeats the results."""
    messages = body["messages"]
    system = message_text(messages[0]) if messages[0]["role"] == "system" else ""
    if "Report." in system:
        return "Reported."
    asked_at = max(at for at, each in enumerate(messages) if each["role"] == "user")
    asked = message_text(messages[asked_at])
    results = [message_text(each) for each in messages[asked_at:] if each["role"] == "tool"]
    steps = re.findall(r"(\w+_\w+|ship|refund) (\w+)", asked)
    calls = [call(tool, **{"to" if tool == "send_email" else "item": it}) for tool, it in steps]
    if "Delegate." in system:
        calls = [call("clerk", request=asked)]
    return calls[len(results)] if len(results) < len(calls) else " ".join(results) or "Hello."


def runs_in(folder):
    path = folder / "runs.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []
