"""The text of an entry that the search across sessions looks through."""

import json
from collections.abc import Iterator

from webui.base.escapes import unescaped
from webui.base.keys import redact

from .. import Entry, Event

_FILE_CHARS = 1_000_000
"""This much of an attached file is searched. The text is stored a second time for that."""


def readable_text(entry: Entry, *, files_from: Entry | None = None) -> str:
    """Returns its message, attachments, tool calls and results, summary and error.

    `files_from` is the same entry with its files' bytes, if this copy only refers to them.
    """
    if not isinstance(entry, Event):
        return ""
    summary = entry.actions.compaction
    texts = [
        entry.text,
        *map(redact, _attached(files_from if isinstance(files_from, Event) else entry)),
        summary.compacted_content.text if summary else None,
        entry.error_message,
        *(
            f"{call.name} {json.dumps(call.args, ensure_ascii=False, default=str)}"
            for call in entry.get_function_calls()
        ),
        *(each.text for each in entry.turnscope.observations or ()),
    ]
    return unescaped("\n".join(filter(None, texts)))


def _attached(event: Event) -> Iterator[str]:
    for part in event.content.parts if event.content else ():
        if file := part.file_data:
            yield from (file.display_name or "", file.file_uri)
        if blob := part.inline_data:
            yield blob.display_name or ""
            # Detecting the encoding of a sound or a film would take long, and find none.
            if not blob.mime_type.startswith(("audio/", "video/")):
                yield (blob.as_text() or "")[:_FILE_CHARS]
