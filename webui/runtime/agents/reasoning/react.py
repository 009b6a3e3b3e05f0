"""ReAct: a thought, an action and an Observation, until the action is Finish."""

from webui.log import Event
from webui.log.steps import Step, ThoughtStep

from ...context import InvocationContext
from . import prompts
from .parse_action import ToolAction, parse_action
from .text_run import TextAgent, TextRun


class ReActAgent(TextAgent):
    """Writes `Thought:`, then `Action: tool[input]` or `Action: Finish[answer]`."""

    def _new_run(self, ctx: InvocationContext) -> TextRun:
        return _ReActRun(self, ctx)


class _ReActRun(TextRun):
    def protocol(self) -> list[str]:
        if not self.tools:
            return [prompts.REACT, prompts.NO_TOOLS]
        # A small model uses whichever tool name it read last, so the real ones follow the example.
        return [prompts.REACT, prompts.REACT_EXAMPLE, self.tool_list()]

    def interpret(self, text: str, *, cut: bool) -> tuple[Step, str] | ToolAction:
        action = parse_action(text, cut=cut)
        if isinstance(action, ToolAction):
            return action
        return ThoughtStep(text=action.thought), action.answer

    def read_reply(self, reply: Event) -> None:
        super().read_reply(reply)
        has_tools = not all(tool.is_control for tool in self.tools.values())
        if has_tools and reply.is_final_response():
            reply.turnscope.needs_evidence = True
