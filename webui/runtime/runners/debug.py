"""How `run_debug` prints a conversation."""

from webui.base.plain import spelt_out
from webui.insights.flags import flagged
from webui.log import Event


def print_event(event: Event, *, verbose: bool) -> None:
    """Tool traffic shows only when `verbose`, but a flagged Observation always does."""
    lines = [event.text] if event.text and not event.partial else []
    if verbose:
        lines += [f"calls {call.name} with {call.args}" for call in event.get_function_calls()]
    for observation in map(flagged, event.turnscope.observations or ()):
        if verbose or observation.outcome in ("error", "empty"):
            lines.append(f"{observation.tool} gives {observation.text}")
    for line in lines:
        print(spelt_out(f"{event.author} > {line}"))
