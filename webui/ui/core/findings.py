"""What went wrong in a session, and where its answers' figures came from."""

from collections import defaultdict

from webui.insights.counts import Counts
from webui.insights.verdicts import Verdict
from webui.log import Entry, TurnEnded, TurnStarted

from .view import SessionView


class Findings:
    """This fold indexes a session's verdicts by the Observations that they refer to."""

    def __init__(self) -> None:
        self._answer_seqs: dict[int, None] = {}
        self._is_outdated = False
        self._start_again()

    def _start_again(self) -> None:
        self.unverified = 0
        self.followed_by: dict[tuple[int, str], int] = {}
        """This maps a failed call's sequence number and id to the unverified answer after it."""
        self.quoted: defaultdict[tuple[int, str], set[tuple[int, int]]] = defaultdict(set)
        """This maps a call's sequence number and id to the spans of its result that answers use."""
        self.ordered: set[tuple[int, str | None]] = set()
        """This holds the sequence number and id of each call that obeyed an order in a result."""
        self._awaited = list(self._answer_seqs)
        self._seen: object = None

    def add(self, entry: Entry) -> None:
        if isinstance(entry, TurnStarted) and entry.resumed:
            self._is_outdated = True  # The turn's earlier verdict may be withdrawn or replaced.
        elif isinstance(entry, TurnEnded) and entry.answer_seq:
            self._is_outdated |= entry.answer_seq in self._answer_seqs
            self._answer_seqs[entry.answer_seq] = None
            self._awaited.append(entry.answer_seq)

    def catch_up(self, view: SessionView) -> None:
        """Takes in the verdicts that have been worked out since, in whatever order."""
        if self._is_outdated:
            self._is_outdated = False
            self._start_again()
        progress = view.last_seq, len(view.verdicts or ())
        if progress != self._seen:
            verdicts = {
                seq: view.verdict(seq) for seq in self._awaited if seq not in view.withdrawn
            }
            for verdict in filter(None, verdicts.values()):
                self._add_verdict(verdict)
            self._awaited = [seq for seq, verdict in verdicts.items() if verdict is None]
            self._seen = progress

    def _add_verdict(self, verdict: Verdict) -> None:
        if verdict.kind == "unverified":
            self.unverified += 1
            for call in verdict.failed_calls:
                self.followed_by[call.seq, str(call.call_id)] = verdict.answer_seq
        for problem in verdict.problems:
            if problem.kind == "obeyed_order":
                self.ordered.add((problem.evidence[-1].seq, problem.evidence[-1].call_id))
        for figure in verdict.figures:
            for source in (figure.source, *(term.source for term in figure.working)):
                if source and source.call_id and source.end:
                    self.quoted[source.seq, source.call_id].add((source.start, source.end))


def findings(view: SessionView) -> Findings:
    found = view.fold(Findings)
    found.catch_up(view)
    return found


def problem_count(view: SessionView) -> int:
    return view.fold(Counts).problems + findings(view).unverified
