"""Markdown and code as HTML. Whatever the text holds, it stays text."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from pygments.lexer import Lexer

_MAX_MARKDOWN_CHARS = 200_000
_MAX_HIGHLIGHTED_CHARS = 50_000
_MAX_BRACKETS = 1_000
"""Past these, parsing would hold up every page, so the text is shown more plainly."""
_SHORT_CELL_CHARS = 24
_HIGHLIGHT_SECONDS = 0.1
"""Of CPU, for all the code in one text. On odd input, many lexers take quadratic time."""
_LONG_RUN = re.compile(r"(?<!\s)\s{200}|(?<!\w)\w{1000}")
"""On these they do so within one token, where the clock cannot stop them."""

# Noncharacters carry a mark through the parser; no real text holds them.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARK = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_MARK_ENDS = re.compile(f"[{_OPEN}{_CLOSE}]|%EF%B7%9[01]")

Mark = tuple[int, int, Markup]
"""The start and end of a stretch of text, and the attributes of the span to put around it."""


@dataclass(slots=True)
class _Allowance:
    seconds: float = _HIGHLIGHT_SECONDS


def markdown(text: str, marks: Sequence[Mark] = ()) -> Markup:
    if len(text) > _MAX_MARKDOWN_CHARS:
        return Markup('<p class="verbatim">{}</p>').format(marked(text, marks))
    return _render(text, tuple(marks))


def marked(text: str, marks: Sequence[Mark], shown: Callable[[str], str] = str) -> Markup:
    """Plain text with its marks. Of two that overlap, the first is kept.

    `shown` rewrites each piece after the marks are placed, so it may change the lengths.
    """
    pieces: list[str] = []
    done = 0
    for start, end, attributes in sorted(marks):
        if start >= done:
            pieces += shown(text[done:start]), _span(attributes, shown(text[start:end]))
            done = end
    return Markup().join([*pieces, shown(text[done:])])


def code(source: str, language: str = "") -> Markup:
    return _code(source, language, _Allowance())


def split_finished(text: str) -> tuple[str, str]:
    """Splits growing Markdown into the blocks that can no longer change, and the rest."""
    if len(text) > _MAX_MARKDOWN_CHARS:
        return text, ""
    tokens = _parser(links=False).parse(text)
    starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
    # The last block may yet turn out to belong to the one before it, as a list's next item does.
    if len(starts) < 3:
        return "", text
    cut = sum(map(len, re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)[: starts[-2]]))
    return text[:cut], text[cut:]


def growing_markdown(text: str) -> Markup:
    """As `markdown`, for text that will not be asked for again."""
    return markdown(text) if len(text) > _MAX_MARKDOWN_CHARS else _render.__wrapped__(text, ())


@lru_cache(maxsize=256)
def _render(text: str, marks: tuple[Mark, ...]) -> Markup:
    source = text.replace(_OPEN, "\ufffd").replace(_CLOSE, "\ufffd")
    pieces: list[str] = []
    waiting: dict[str, list[Markup]] = {}
    done = 0
    for start, end, attributes in marks:
        pieces += source[done:start], _OPEN, source[start:end], _CLOSE
        waiting.setdefault(source[start:end], []).append(attributes)
        done = end
    parser = _parser(links=source.count("[") <= _MAX_BRACKETS)
    env = {"marks": waiting, "allowance": _Allowance()}
    html = parser.render("".join([*pieces, source[done:]]), env)
    return Markup(_MARK_ENDS.sub("", html) if marks else html)


def _span(attributes: Markup, text: str) -> Markup:
    return Markup("<span {}>{}</span>").format(attributes, text)


def _text(_: object, tokens: Sequence["Token"], index: int, __: object, env: dict[str, Any]) -> str:
    pieces: list[str] = _MARK.split(tokens[index].content)
    for place in range(1, len(pieces), 2):
        if waiting := env["marks"].get(pieces[place]):
            pieces[place] = _span(waiting.pop(0), pieces[place])
    return str(Markup().join(pieces))


def _fence(
    _: object, tokens: Sequence["Token"], index: int, __: object, env: dict[str, Any]
) -> str:
    token = tokens[index]
    language = next(iter(token.info.split()), "")
    return str(_code(token.content.rstrip("\n"), language, env["allowance"]))


def _link(renderer: Any, tokens: Sequence["Token"], index: int, *rest: object) -> str:
    tokens[index].attrs.update(target="_blank", rel="noopener noreferrer")
    return str(renderer.renderToken(tokens, index, *rest))


def _cell(renderer: Any, tokens: Sequence["Token"], index: int, *rest: object) -> str:
    """A name, a date or a figure is kept on one line."""
    if len(tokens[index + 1].content) > _SHORT_CELL_CHARS:
        tokens[index].attrSet("class", "long")
    return str(renderer.renderToken(tokens, index, *rest))


@cache
def _parser(*, links: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference"])
    if not links:
        parser.disable("link")
    parser.add_render_rule("text", _text)
    parser.add_render_rule("fence", _fence)
    parser.add_render_rule("code_block", _fence)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("td_open", _cell)
    return parser


def _code(source: str, language: str, allowance: _Allowance) -> Markup:
    html = _highlight(source, language, allowance)
    return Markup('<pre class="code"><code>{}</code></pre>').format(html)


def _highlight(source: str, language: str, allowance: _Allowance) -> Markup:
    is_affordable = len(source) <= _MAX_HIGHLIGHTED_CHARS and allowance.seconds > 0
    lexer = _lexer(language.lower()) if language and is_affordable else None
    if lexer is None or _LONG_RUN.search(source):
        return escape(source)
    import pygments
    from pygments.formatters.html import HtmlFormatter

    html = pygments.format(_tokens(source, lexer, allowance), HtmlFormatter(nowrap=True))
    return Markup(html.removesuffix("\n"))


def _tokens(source: str, lexer: "Lexer", allowance: _Allowance) -> Iterator[tuple[Any, str]]:
    """Once the allowance is spent, the rest is one plain token."""
    from pygments.token import Text

    # As the lexer would have it, so that its tokens add up to this text.
    source = re.sub(r"\r\n?", "\n", source.lstrip("\ufeff"))
    deadline, done = time.thread_time() + allowance.seconds, 0
    for kind, text in lexer.get_tokens(source):
        yield kind, text
        done += len(text)
        allowance.seconds = deadline - time.thread_time()
        if allowance.seconds <= 0:
            yield Text, source[done:]
            return


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
