"""Lets a workflow's function node be recorded and replayed as a tool call is."""

import re
import time

from webui.base.errors import NodeNotRunError
from webui.log import Event, Observation
from webui.log.content import Content, FunctionCall, FunctionResponse, Part
from webui.log.event import new_call_id, new_id
from webui.log.notes import NodeNote

_RUN_ID = re.compile(r"@[^/]*")


def node_call(node: NodeNote) -> FunctionCall:
    """The call under which a replay files the node. No tool's name holds a slash."""
    return FunctionCall(name="/" + _RUN_ID.sub("", node.path), args={"inputs": node.inputs})


def held_back_error(node: NodeNote) -> NodeNotRunError:
    return NodeNotRunError(
        f"The step {node.name} was not run: no result is recorded for its input.",
        remedy="Let tools really run, or record the test again.",
    )


def held_back_event(node: NodeNote) -> Event:
    """A hidden result, so that the node is reported wherever a tool that was held back is."""
    call_id, text = new_call_id(), held_back_error(node).message
    response = FunctionResponse(id=call_id, name=node.name, response={"error": text})
    event = Event(content=Content(role="user", parts=[Part(function_response=response)]))
    event.turnscope.hidden = True
    event.turnscope.observations = [
        Observation(
            call_id=call_id,
            tool=node.name,
            outcome="error",
            reason="raised",
            text=text,
            origin="injected",
            injection="held_back",
        )
    ]
    return event


def is_editable(event: Event, observation: Observation) -> bool:
    """Whether a fork can put other text in the result's place. It cannot for a held-back node."""
    is_of_node = event.turnscope.hidden and observation.injection == "held_back"
    return observation.outcome is not None and not is_of_node


def repeated(recorded: Event) -> Event:
    """A recorded event as a new one. Its files are saved afresh, and so get new versions."""
    copy = recorded.model_copy(deep=True, update={"id": new_id(), "timestamp": time.time()})
    copy.actions.artifact_delta = {}
    return copy
