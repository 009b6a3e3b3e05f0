"""Downloads a session as one HTML file."""

import re

from nicegui import ui

from webui.ui import extend
from webui.ui.core.page import Page
from webui.ui.render.i18n import language
from webui.ui.shell.export import export_html


@extend.session_action("sharing.export", order=51)
async def export(page: Page, session_id: str) -> None:
    session = page.project.session(page.user, session_id)
    title = (await session.require()).title or session_id
    html = await export_html(session, language())
    name = "-".join(re.findall(r"\w+", f"{page.app} {title}"))[:80]
    ui.download.content(html.encode(), f"{name}.html", "text/html")
