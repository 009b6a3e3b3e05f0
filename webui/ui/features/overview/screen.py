"""The overview's figures, kept current while they are on show."""

import asyncio
from dataclasses import dataclass

from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.hosting.index import Reading
from webui.insights.cost import PriceList
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.features.context.prices import edit_prices
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem_of
from webui.ui.render.templates import render

from .spending import spending
from .turns import show_turns

_REDRAW_PAUSE = 0.5
_FIRST_FEW = 10
"""Rows of a table, until the user asks for all."""


@dataclass
class FirstReading:
    """Made before the page was built, so that its figures need not wait for the socket."""

    reading: Reading | None = None


def is_addressed(page: Page) -> bool:
    return page.query.get("view") == "overview"


class OverviewScreen:
    _dialog: ui.dialog
    _body: ui.html
    _reading: Reading

    def __init__(self, page: Page) -> None:
        self._page = page
        self._is_open = False
        self._prices = PriceList({}, {})
        self._price_problem: TurnscopeError | None = None
        self._whole: set[str] = set()
        """The tables that show all their rows."""

    def open(self) -> None:
        if self._is_open:
            return
        page, self._is_open = self._page, True
        self._prices, self._whole = PriceList({}, {}), set()
        page.set_query("view", "overview")
        page.on("overview.turns", self._show_turns)
        page.on("overview.all", self._show_all)
        page.on("overview.prices", self._edit_prices)
        with kit.dialog(t("overview.of", app=page.app), wide=True) as self._dialog:
            self._body = kit.testid(kit.html(kit.empty_html(t("overview.reading"))), "overview")
            first = page.state(FirstReading)
            if first.reading:
                self._reading, first.reading = first.reading, None
                self._draw()
            page.watch(self._read, "sessions", "index", "prices")
        self._dialog.classes("overview-dialog").on_value_change(self._closed)

    def follow_address(self) -> None:
        """So that a link opens it, and Back returns to it from one of its turns."""
        if is_addressed(self._page):
            self.open()
        elif self._is_open:
            self._dialog.close()

    def _closed(self) -> None:
        self._is_open = False
        self._page.set_query("view", None)

    async def _read(self) -> None:
        project = self._page.project
        await self._page.client.connected()
        try:
            self._reading = await project.index.read()
        except TurnscopeError as error:
            self._body.set_content(render("overview/problem.html", problem=problem_of(error)))
            return
        self._draw()  # The figures need not wait for the table of prices.
        routes = {(model, endpoint) for _, model, endpoint in self._reading.overview.spend}
        try:
            self._prices, self._price_problem = await project.prices.of(routes), None
        except TurnscopeError as error:
            self._prices, self._price_problem = PriceList({}, {}), error
        self._draw()
        await asyncio.sleep(_REDRAW_PAUSE)

    def _draw(self) -> None:
        overview = self._reading.overview
        html = render(
            "overview/screen.html",
            reading=self._reading,
            overview=overview,
            spending=spending(overview, self._prices),
            price_problem=self._price_problem,
            shown=lambda table, rows: rows if table in self._whole else rows[:_FIRST_FEW],
        )
        self._body.set_content(html)

    def _show_all(self, data: dict[str, str]) -> None:
        self._whole.add(data["table"])
        self._draw()

    def _edit_prices(self, _: object) -> None:
        models = sorted({model for _, model, _ in self._reading.overview.spend})
        edit_prices(self._page, models, self._prices)

    async def _show_turns(self, data: dict[str, str]) -> None:
        find = self._reading.overview.turns_behind
        turns = await asyncio.to_thread(find, data["kind"], data.get("name"), data.get("detail"))
        await show_turns(self._page, data["title"], turns, on_leave=self._dialog.close)
