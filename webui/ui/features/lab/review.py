"""Review: asking a judge where a turn went wrong, and what it said."""

from nicegui import ui

from webui.hosting.reviews import Review
from webui.lab.judge import judge_settings
from webui.lab.judge.review import reviews_of, start_review
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

from .subject import shown_session
from .widgets import hint


def open_review_dialog(page: Page, seq: int) -> None:
    session = shown_session(page)

    async def start() -> None:
        if dialog.value:  # A second click may arrive after the first has closed it.
            await start_review(session, seq, (model.value or "").strip() or None)
            dialog.close()
            page.show_panel("review")

    ask = kit.one_at_a_time(start)
    with kit.dialog(t("review.title")) as dialog:
        ui.label(t("review.plan"))
        connected = judge_settings(page.project).override or ""
        model = kit.field(t("review.model"), connected, testid="review-model")
        kit.on_enter(model, ask)
        hint(t("review.hint"))
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            kit.button(t("review.ask"), ask, "primary", "review-ask").props("autofocus")


def build_panel(page: Page) -> None:
    reviews: list[Review] = []

    async def refresh() -> None:
        project, session = page.project, page.session
        reviews[:] = await reviews_of(session) if session else []
        opinions = (task.opinion for each in reviews for task in each.tasks if task.opinion)
        prices = await project.prices.of({each.route for each in opinions})
        body.set_content(
            render("lab/reviews.html", reviews=reviews, prices=prices)
            if reviews
            else kit.empty_html(t("review.empty"))
        )

    def stop(data: dict[str, str]) -> None:
        for review in reviews:
            if review.id == data["review"]:
                page.project.jobs.stop(review)

    body = kit.html("")
    page.on("review.stop", stop)
    page.watch(refresh, "lab", "session", "prices")
