"""An answer's figures in the chat: their underlines, and the notes that explain them."""

from collections import defaultdict

from markupsafe import Markup

from webui.insights.evidence import Figure, Source, Standing, Term
from webui.insights.verdicts import Verdict
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import t
from webui.ui.render.markdown import Mark

_MOST_NOTES = 8
_MOST_LISTED = 8
_ORDER: list[Standing] = ["different", "untraced", "derived", "found"]


def figure_marks(view: SessionView, seq: int) -> list[Mark]:
    """Underlines for the figures of one reply. One that was found leads to its source."""
    verdict = view.verdict_covering(seq)
    figures = verdict.figures_in(seq) if verdict else []
    return [(each.start, each.end, _underline(each)) for each in figures]


def figure_notes(verdict: Verdict) -> list[tuple[Standing, Markup]]:
    """A line for each figure that is different or derived, and one for each kind of doubt."""
    worked: dict[tuple[str, Standing], Figure] = {}
    listed: dict[tuple[Standing, str], dict[str, None]] = defaultdict(dict)
    for figure in sorted(verdict.figures, key=lambda each: _ORDER.index(each.standing)):
        if figure.working:
            worked.setdefault((figure.text, figure.standing), figure)
        elif figure.standing == "untraced" or figure.reason in ("given", "common"):
            listed[figure.standing, _key(figure)][figure.text] = None
    notes = [(each.standing, _note(each, linked=True)) for each in worked.values()][:_MOST_NOTES]
    for (standing, key), texts in listed.items():
        figures = ", ".join([*list(texts)[:_MOST_LISTED], *["…"] * (len(texts) > _MOST_LISTED)])
        notes.append((standing, Markup.escape(t(key, figure=figures))))
    return sorted(notes, key=lambda note: _ORDER.index(note[0]))


def _underline(figure: Figure) -> Markup:
    source = figure.source
    is_plain = source and figure.standing == "found" and not figure.reason
    title = _place(source) if source and is_plain else _note(figure, linked=False)
    if source:
        return _link(source, "found" if figure.confirms else "weak", title, "figure")
    attributes = Markup('class="figure {}" data-testid="figure" title="{}"')
    return attributes.format(figure.standing, title)


def _key(figure: Figure) -> str:
    if figure.source and figure.reason == "given":
        return f"chat.figure.given.{figure.source.kind}"
    return f"chat.figure.{figure.reason or figure.standing}"


def _place(source: Source) -> str:
    return t(f"chat.source.{source.kind}", seq=source.seq)


def _note(figure: Figure, *, linked: bool) -> Markup:
    working = Markup().join(_term(each) if linked else each.text for each in figure.working)
    wording = t(_key(figure), figure="{figure}", working="{working}")
    return Markup.escape(wording).format(figure=figure.text, working=working)


def _term(term: Term) -> str:
    if not (source := term.source):
        return term.text
    link = _link(source, "weak", _place(source), "operand")
    return Markup("<span {}>{}</span>").format(link, term.text)


def _link(source: Source, tone: str, title: str, testid: str) -> Markup:
    attributes = Markup(
        'class="figure {}" role="button" tabindex="0" data-testid="{}" title="{}" data-select="{}" '
    ).format(tone, testid, title, source.seq)
    if not source.call_id:
        return attributes + Markup('data-panel="inspect"')
    place = Markup('data-panel="observations" data-call="{}" data-place="{}"')
    return attributes + place.format(source.call_id, source.start)
