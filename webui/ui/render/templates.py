"""HTML from the templates in `static/templates`, which escape every value."""

from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from webui.base.escapes import unescaped
from webui.base.paths import STATIC_DIR
from webui.base.plain import plain_text, spelt_out
from webui.base.text import clip

from . import formats
from .diffs import diff, line_diff
from .i18n import t
from .markdown import code, markdown
from .problems import problem, problem_of
from .results import result_views
from .sentences import translated


def render(template: str, /, **values: Any) -> Markup:
    return Markup(plain_text(_environment().get_template(template).render(values).strip()))


def render_macro(template: str, name: str) -> Markup:
    return Markup(getattr(_environment().get_template(template).module, name)())


def compile_templates(*folders: str) -> None:
    environment = _environment()
    for name in environment.list_templates(filter_func=lambda name: name.startswith(folders)):
        environment.get_template(name)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(STATIC_DIR / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        t=t,
        diff=diff,
        line_diff=line_diff,
        signature=formats.signature,
        problem=problem,
        problem_of=problem_of,
        translated=translated,
        result_views=result_views,
    )
    environment.filters.update(
        markdown=markdown,
        code=code,
        seconds=formats.seconds,
        number=formats.number,
        compact=formats.compact,
        percent=formats.percent,
        pretty=formats.pretty,
        inline=formats.inline,
        endpoint=formats.endpoint,
        without_gaps=formats.without_gaps,
        clip=clip,
        spelt_out=spelt_out,
        unescaped=unescaped,
    )
    return environment
