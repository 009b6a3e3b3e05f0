"""ADK's function for a transfer, which a program may call, or list among its tools."""

from ..context import Context


def transfer_to_agent(agent_name: str, tool_context: Context) -> None:
    """Hands the conversation to another agent, which answers in your place."""
    tool_context.actions.transfer_to_agent = agent_name
