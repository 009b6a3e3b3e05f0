"""What went wrong in a session, and where its answers' figures came from."""

from collections import Counter, defaultdict

from webui.insights.verdicts import Verdict
from webui.log import CompactionFailed, Entry, Event, Notice, Retry

from .view import SessionView


class Counts(Counter[str]):
    def add(self, entry: Entry) -> None:
        if isinstance(entry, Retry):
            self["retry"] += 1
        elif isinstance(entry, CompactionFailed | Notice):
            self["warning"] += 1
        elif isinstance(entry, Event):
            if entry.error_code and not entry.turnscope.parent_call_id:
                self["failure"] += 1
            self.update(each.outcome for each in entry.turnscope.observations or () if each.outcome)


class Findings:
    """The verdicts, turned round: by the Observation that they speak of."""

    def __init__(self) -> None:
        self.unverified = 0
        self.followed_by: dict[tuple[int, str], int] = {}
        """By sequence number and call id: the unverified answer that came after a failed call."""
        self.quoted: defaultdict[tuple[int, str], set[tuple[int, int]]] = defaultdict(set)
        """By sequence number and call id: the stretches of an Observation that answers use."""
        self._runs_done = 0

    def add(self, entry: Entry) -> None:
        """Nothing to do: it is read from the verdicts, once a turn has ended."""

    def catch_up(self, view: SessionView) -> None:
        ended = len(view.turns.runs) - (view.turns.open_run is not None)
        for run in view.turns.runs[self._runs_done : ended]:
            if verdict := view.verdict(run.answer_seq):
                self._add_verdict(verdict)
            elif run.answer_seq:
                return  # It is still being checked.
            self._runs_done += 1

    def _add_verdict(self, verdict: Verdict) -> None:
        if verdict.kind == "unverified":
            self.unverified += 1
            for call in verdict.unresolved:
                self.followed_by[call.seq, call.call_id] = verdict.answer_seq
        for figure in verdict.figures:
            for source in (figure.source, *(term.source for term in figure.working)):
                if source and source.call_id and source.end:
                    self.quoted[source.seq, source.call_id].add((source.start, source.end))


def findings(view: SessionView) -> Findings:
    found = view.fold(Findings)
    found.catch_up(view)
    return found


def problem_count(view: SessionView) -> int:
    counts = view.fold(Counts)
    return counts["error"] + counts["empty"] + counts["failure"] + findings(view).unverified
