"""Has ADK run the tool calls that a Stop at a pause has left open."""

from google.adk.agents import InvocationContext
from google.adk.agents.callback_context import CallbackContext
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.plugins import BasePlugin

from .recorder import Recorder


class OpenCallsPlugin(BasePlugin):
    """ADK would drop such calls on resuming, and ask the model again.

    So the reply that made them is taken out of ADK's copy of the session, and is given once more
    in place of that agent's next model call.
    """

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(name="turnscope_open_calls")
        self._recorder = recorder
        self._replies: dict[tuple[str, str | None], LlmResponse] = {}
        """The replies that are still to be given, by agent and branch."""

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        events, open_calls = invocation_context.session.events, self._recorder.open_calls
        for event in list(events) if open_calls else ():
            ids = {call.id for call in event.get_function_calls()}
            if ids and ids <= open_calls and not _is_answered(ids, invocation_context):
                self._replies[event.author, event.branch] = LlmResponse(content=event.content)
                events.remove(event)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> LlmResponse | None:
        return self._replies.pop((callback_context.agent_name, callback_context.branch), None)


def _is_answered(call_ids: set[str | None], context: InvocationContext) -> bool:
    """An approved call has a placeholder for a result, and ADK runs it by itself."""
    responses = (
        each for event in context.session.events for each in event.get_function_responses()
    )
    return any(each.id in call_ids for each in responses)
