"""A session as one HTML file, which opens with no server and no network."""

import asyncio
from base64 import b64encode
from hashlib import sha256

from markupsafe import Markup

from webui.base.keys import redact
from webui.hosting.session import HostedSession
from webui.log.storage.log import without_keys
from webui.ui import extend
from webui.ui.chat import rows as chat
from webui.ui.core.scene import Scene
from webui.ui.core.view import SessionView
from webui.ui.render.assets import Scripts, script, stylesheet
from webui.ui.render.i18n import language, language_of, speaking
from webui.ui.render.templates import render
from webui.ui.timeline import rows as timeline

from .header import is_scripted, render_counts


async def export_html(session: HostedSession, tag: str = "en") -> str:
    title = redact((await session.require()).title or session.id)
    log = await session.read()
    view = await asyncio.to_thread(lambda: SessionView([*map(without_keys, log)]))
    with speaking(language_of(tag)):
        leads = {
            panel.name: await panel.export_lead(view, session)
            for panel in extend.PANELS
            if panel.export_lead
        }
        return await asyncio.to_thread(_render, view, title, session.project.name, leads)


def _render(view: SessionView, title: str, app: str, leads: dict[str, str]) -> str:
    scene = Scene(view)
    return standalone_page(
        "sharing/page.html",
        scripts="exported",
        title=title,
        app=app,
        scripted=is_scripted(view),
        counts=render_counts(view),
        chat=(chat.render_row(scene, row) for row in view.fold(chat.Chat).rows),
        timeline=(timeline.render_row(scene, row) for row in view.fold(timeline.Timeline).rows),
        panels=[
            (panel, Markup(leads.get(panel.name, "")) + Markup(panel.export(view)))
            for panel in extend.PANELS
            if panel.export
        ],
    )


def standalone_page(template: str, *, scripts: Scripts, **values: object) -> str:
    """A page that holds its own style and script, and lets no other script run."""
    own_script = script(scripts)
    html = render(
        template,
        **values,
        language=language(),
        stylesheet=Markup(stylesheet()),
        script=Markup(own_script),
        script_hash=b64encode(sha256(own_script.encode()).digest()).decode(),
    )
    return str(html)
