"""How much went wrong in a session."""

from collections import Counter

from webui.log import CompactionFailed, Entry, Event, Notice, Retry


class Counts(Counter[str]):
    """Fold entries in with `add`."""

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Retry):
            self["retry"] += 1
        elif isinstance(entry, CompactionFailed | Notice):
            self["warning"] += 1
        elif isinstance(entry, Event):
            if fails_turn(entry):
                self["failure"] += 1
            self.update(each.outcome for each in entry.turnscope.observations or () if each.outcome)

    @property
    def problems(self) -> int:
        """Unverified answers are to be added to these."""
        return self["error"] + self["empty"] + self["failure"]


def fails_turn(event: Event) -> bool:
    """A failure inside an `AgentTool` becomes that tool's error instead."""
    return bool(event.error_code and not event.turnscope.parent_call_id)
