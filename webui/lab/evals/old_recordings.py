"""Brings a recording of version 1 up to date when it is read."""

from collections import defaultdict
from collections.abc import Iterable

from webui.experiments.recording import Recording
from webui.log import Event
from webui.log.content import Content, Part
from webui.runtime.agents.prompt.transcript import transcript_lines


def add_attached_texts(turns: Iterable[tuple[Recording, list[Part]]]) -> None:
    """Version 1 names an attachment in a summariser's request, but leaves its text out.

    Each turn comes with the attachments of its message.
    """
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for recording, attachments in turns:
        for part in attachments:
            lines = transcript_lines(Event(author="user", content=Content(parts=[part])))
            if lines:
                texts[lines[0]].append("\n".join(lines))
        for reply in recording.replies:
            if texts and reply.request:
                reply.request["messages"] = [
                    message | {"content": _with_texts(message["content"], texts)}
                    for message in reply.request["messages"]
                ]


def _with_texts(content: str, texts: dict[str, list[str]]) -> str:
    """Where files share a name, the last mention is of the latest file."""
    left = {mention: list(each) for mention, each in texts.items()}
    lines = reversed(content.split("\n"))
    return "\n".join(reversed([left[line].pop() if left.get(line) else line for line in lines]))
