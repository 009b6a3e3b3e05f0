"""An answer's figures in the chat: their underlines, and the notes that explain them."""

from collections import defaultdict

from markupsafe import Markup

from webui.insights.evidence.claims import Figure, Standing, Term
from webui.insights.evidence.sources import Source
from webui.insights.verdicts import Verdict
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import t
from webui.ui.render.markdown import Mark

_MOST_NOTES = 8
_MOST_LISTED = 8


def figure_marks(view: SessionView, seq: int) -> list[Mark]:
    """Underlines for the figures of one reply. One that was found leads to its source."""
    verdict = view.verdict_covering(seq)
    figures = verdict.figures_in(seq) if verdict else []
    is_red = verdict is not None and verdict.kind == "unverified"
    return [(each.start, each.end, _underline(each, is_red)) for each in figures]


def figure_notes(verdict: Verdict) -> list[tuple[Standing, Markup]]:
    """A line for each figure that is wrong or computed, and one for each kind of weaker doubt."""
    worked: dict[str, Figure] = {}
    listed: dict[tuple[Standing, str], dict[str, None]] = defaultdict(dict)
    for figure in (*verdict.missing, *verdict.found):
        if figure.working:
            worked.setdefault(f"{figure.text} {figure.standing}", figure)
        elif figure.standing != "found":
            listed[figure.standing, _key(figure)][figure.text] = None
    notes = [(each.standing, _note(each, linked=True)) for each in worked.values()][:_MOST_NOTES]
    for (standing, key), texts in listed.items():
        if standing == "missing" and verdict.kind == "unverified":
            continue  # The red card says so, and they are shaded in the answer.
        figures = ", ".join([*list(texts)[:_MOST_LISTED], *["…"] * (len(texts) > _MOST_LISTED)])
        if standing == "missing" and verdict.kind == "partial" and not verdict.called_tools:
            key = "chat.figure.from_memory"
        notes.append((standing, Markup.escape(t(key, figure=figures))))
    return notes


def _underline(figure: Figure, is_red: bool) -> Markup:
    source = figure.source
    if source and figure.standing == "found":
        return _link(source, "found", t(f"chat.source.{source.kind}", seq=source.seq), "figure")
    title = _note(figure, linked=False)
    if source:
        return _link(source, "found" if figure.working else "weak", title, "figure")
    tone = "missing" if is_red else "unmatched"
    return Markup('class="figure {}" data-testid="figure" title="{}"').format(tone, title)


def _key(figure: Figure) -> str:
    if figure.source and figure.standing == "given":
        return f"chat.figure.given.{figure.source.kind}"
    return f"chat.figure.{figure.standing}"


def _note(figure: Figure, *, linked: bool) -> Markup:
    working = Markup().join(_term(each) if linked else each.text for each in figure.working)
    wording = t(_key(figure), figure="{figure}", working="{working}")
    return Markup.escape(wording).format(figure=figure.text, working=working)


def _term(term: Term) -> str:
    if not (source := term.source):
        return term.text
    title = t(f"chat.source.{source.kind}", seq=source.seq)
    return Markup("<span {}>{}</span>").format(_link(source, "weak", title, "operand"), term.text)


def _link(source: Source, tone: str, title: str, testid: str) -> Markup:
    attributes = Markup(
        'class="figure {}" role="button" tabindex="0" data-testid="{}" title="{}" data-select="{}" '
    ).format(tone, testid, title, source.seq)
    if not source.call_id:
        return attributes + Markup('data-panel="inspect"')
    place = Markup('data-panel="observations" data-call="{}" data-place="{}"')
    return attributes + place.format(source.call_id, source.start)
