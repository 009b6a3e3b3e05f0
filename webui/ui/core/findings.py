"""What went wrong in a session, and where its answers' figures came from."""

from collections import Counter, defaultdict

from markupsafe import Markup

from webui.insights.verdicts import Verdict
from webui.log import CompactionFailed, Entry, Event, Notice, Retry
from webui.ui.render.i18n import t
from webui.ui.render.markdown import Mark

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
        self.followed_by: dict[tuple[str, str], int] = {}
        """By invocation and call id: the unverified answer that came after a failed call."""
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
        self._runs_done = ended

    def _add_verdict(self, verdict: Verdict) -> None:
        if verdict.kind == "unverified":
            self.unverified += 1
            for call_id in verdict.problem_call_ids:
                self.followed_by[verdict.invocation_id, call_id] = verdict.answer_seq
        for figure in verdict.figures:
            if (source := figure.source) and source.call_id:
                self.quoted[source.seq, source.call_id].add((source.start, source.end))


def findings(view: SessionView) -> Findings:
    found = view.fold(Findings)
    found.catch_up(view)
    return found


def problem_count(view: SessionView) -> int:
    counts = view.fold(Counts)
    return counts["error"] + counts["empty"] + counts["failure"] + findings(view).unverified


def figure_marks(verdict: Verdict | None) -> list[Mark]:
    """Underlines for an answer's figures. One that was found leads to its source."""
    if verdict is None:
        return []
    marks: list[Mark] = []
    missing = "missing" if verdict.kind == "unverified" else "unmatched"
    for figure in verdict.figures:
        if source := figure.source:
            attributes = Markup(
                'class="figure found" role="button" tabindex="0" data-testid="figure" '
                'data-select="{}" data-panel="{}" title="{}"'
            ).format(
                source.seq,
                "observations" if source.call_id else "inspect",
                t(f"chat.source.{source.kind}", seq=source.seq),
            )
        else:
            attributes = Markup('class="figure {}" data-testid="figure" title="{}"').format(
                missing, t("chat.no_source")
            )
        marks.append((figure.start, figure.end, attributes))
    return marks
