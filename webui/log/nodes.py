"""Reads from a turn which of a workflow's function nodes ran, and tells their inputs apart."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from webui.base.keys import redact
from webui.base.plain import plain

from .notes import Entry, NodeFinished, NodeStarted


def digest_of_inputs(node_input: Any, state: Mapping[str, Any], replies: Mapping[str, Any]) -> str:
    """A hash of what a node is given. Keys are hidden first, since a recording holds none."""
    text = json.dumps(plain([node_input, state, replies]), ensure_ascii=False, sort_keys=True)
    return hashlib.sha256(redact(text).encode()).hexdigest()[:32]


def unfinished_nodes(entries: Iterable[Entry]) -> list[NodeStarted]:
    """The nodes that began and then raised or were cut off. They may have done their work."""
    begun: dict[tuple[str | None, str], NodeStarted] = {}
    for entry in entries:
        if isinstance(entry, NodeStarted):
            begun[entry.parent_call_id, entry.path] = entry
        elif isinstance(entry, NodeFinished):
            begun.pop((entry.parent_call_id, entry.path), None)
    return list(begun.values())
