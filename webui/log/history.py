"""Which entries count: those that no rewind hides, and those of a branch."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from .event import Event
from .notes import Entry

AnyEntry = TypeVar("AnyEntry", bound=Entry)


def live_events(entries: Iterable[AnyEntry]) -> list[AnyEntry]:
    """The entries that no rewind hides. The rewind markers are left out too."""
    live: list[AnyEntry] = []
    for entry in entries:
        target = entry.actions.rewind_before_invocation_id if isinstance(entry, Event) else None
        if target is None:
            live.append(entry)
        else:
            starts = (index for index, each in enumerate(live) if each.invocation_id == target)
            del live[next(starts, len(live)) :]
    return live


def is_under(branch: str | None, ancestor: str | None) -> bool:
    """Whether `branch` is `ancestor` or grew out of it. Every branch is under the trunk."""
    return not ancestor or f"{branch}.".startswith(f"{ancestor}.")


class Speaker(NamedTuple):
    """One running agent. Its model calls follow one another, whatever runs beside it."""

    author: str
    branch: str | None = None
    parent_call_id: str | None = None
