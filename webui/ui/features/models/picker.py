"""Shows which model the app runs on, and leads to the dialog when there is none."""

from collections.abc import Callable
from functools import partial

from nicegui import ui

from webui.base.errors import SettingsError
from webui.demo import DEMO_MODEL
from webui.hosting.model_choices import lacks_model, model_choices
from webui.hosting.settings.app_settings import ModelChoice
from webui.log import Event, Failure
from webui.ui import extend
from webui.ui.chat.replies import retry
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.extend import Target
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem_of

from .dialog import ConnectDialog, own_models

_CURED_BY_CONNECTING = (
    "AuthenticationError",
    "EndpointError",
    "ModelNotConfiguredError",
    "ModelNotFoundError",
    "QuotaError",
)


class Picked:
    name: str | None = None
    """What the picker shows."""


@extend.slot("header_start", order=10)
def picker(page: Page) -> None:
    with kit.menu_button("", testid="model-picker") as button:
        page.live(partial(_fill, page, button), "app")
        page.live(partial(_connect_item, page), "app", of=partial(_can_connect, page))


def _can_connect(page: Page) -> bool:
    return page.project.app is not None and page.project.can("choose_model")


def _connect_item(page: Page) -> None:
    """Apart from the choices, which a reload of the app may replace under a click."""
    if _can_connect(page):
        item = ui.menu_item(t("models.connect_more"), lambda: ConnectDialog(page))
        kit.testid(item, "connect-model")


async def _fill(page: Page, button: ui.button) -> None:
    app = page.project.app
    button.set_visibility(app is not None or page.project.scripted)
    if app is None and page.project.scripted:
        _show(page, button, t("models.demo"), "scripted")
        _item(t("models.demo"), True, lambda: None)
        return
    if app is None or not page.project.can("choose_model"):
        _show(page, button, ", ".join(own_models(page)) or t("models.own"), "real")
        return
    try:
        settings = app.model_settings()
        own = [] if settings.scripted or settings.override else own_models(page)
        current = None if own else settings.override or settings.model
        if settings.scripted:
            _show(page, button, t("models.demo"), "scripted")
        elif page.info and await lacks_model(app):
            _show(page, button, t("models.none"), "missing")
        else:
            state = "real" if page.info else "unknown"
            _show(page, button, ", ".join(own) or current or t("models.own"), state)
        for name in model_choices(app):
            is_unsaved = app.settings.unsaved is not None and name != DEMO_MODEL
            label = t("models.demo") if name == DEMO_MODEL else name
            label = t("models.unsaved", model=label) if is_unsaved else label
            chosen = name == current and is_unsaved == app.settings.is_on_unsaved
            _item(label, chosen, partial(_choose, page, name))
        if app.settings.unsaved and not settings.scripted:
            in_file = not app.settings.is_on_unsaved
            _item(
                t("models.from_file"),
                in_file,
                (lambda: None) if in_file else app.return_to_env_file,
            )
        if names := own_models(page):
            label = t("models.own_named", names=", ".join(names))
            _item(label, bool(own), lambda: app.choose_model(ModelChoice()))
    except SettingsError as error:
        if not app.scripted:
            _show(page, button, t("models.bad_settings"), "missing")
        else:
            _show(page, button, t("models.demo"), "scripted")
        ui.label(str(problem_of(error))).classes("menu-note callout red small private")


def _show(page: Page, button: ui.button, text: str, state: str) -> None:
    button.props["data-model"] = state
    button.set_text(text)
    page.state(Picked).name = text
    page.notify("picked_model")


def _item(label: str, chosen: bool, choose: Callable[[], None]) -> None:
    def pick() -> None:
        # Closed here: a choice rebuilds the items before their own closing event would arrive.
        assert item.menu
        item.menu.close()
        choose()

    item = kit.testid(ui.menu_item(label, pick, auto_close=False), "model-choice")
    item.props.update({"role": "menuitemradio", "aria-checked": str(chosen).lower()})


async def _lacks_model(page: Page) -> bool:
    return (app := page.project.app) is not None and await lacks_model(app)


def _choose(page: Page, name: str) -> None:
    app = page.project.require_app()
    app.choose_model(app.settings.choice_of(name))


@extend.slot("strip", order=5)
def ignored_file(page: Page) -> None:
    def build() -> None:
        app = page.project.app
        try:
            is_ignored = app is not None and app.settings.ignores_edited_file
        except SettingsError:  # The picker and the app's own error say what is wrong.
            return
        if app and is_ignored:
            with kit.testid(kit.box("callout amber hstack"), "env-ignored"):
                ui.label(t("models.file_ignored")).classes("grow")
                kit.button(t("models.use_file"), app.return_to_env_file, testid="use-env")

    page.live(build, "app")


@extend.slot("welcome", order=5)
def invitation(page: Page) -> None:
    async def build() -> None:
        try:
            lacking = page.info and await _lacks_model(page)
        except SettingsError as error:
            ui.label(str(problem_of(error))).classes("callout red private")
            return
        if not lacking:
            return
        own, offers = ", ".join(own_models(page)), model_choices(page.project.require_app())
        with kit.testid(kit.box("callout blue vstack model-invitation"), "model-invitation"):
            ui.label(t("models.unreachable", names=own) if own else t("models.invitation"))
            for name in offers if own else ():
                label = t("models.run_on", model=t("models.demo") if name == DEMO_MODEL else name)
                kit.button(label, partial(_choose, page, name), "primary", "model-offer")
            style = "" if own and offers else "primary"
            kit.button(t("models.connect"), lambda: ConnectDialog(page), style)

    page.live(build, "app")


@extend.before_send
async def have_model(page: Page) -> bool:
    if not await _lacks_model(page):
        return True
    asked = ConnectDialog(page)
    await asked.dialog
    return asked.connected


def _failure(target: Target) -> Failure | None:
    return target.entry.turnscope.failure if isinstance(target.entry, Event) else None


@extend.action(
    "error",
    "models.use_configured",
    when=lambda page, target: (failure := _failure(target)) and failure.configured_model,
    order=5,
)
async def use_configured(page: Page, target: Target) -> None:
    failure = _failure(target)
    assert failure and failure.configured_model
    _choose(page, failure.configured_model)
    kit.toast(t("models.now_on", model=failure.configured_model))
    if page.view.turns.run_at(target.seq) is page.view.turns.runs[-1] and not page.running:
        await retry(page, target)


@extend.action(
    "error",
    "models.connect",
    when=lambda page, target: (f := _failure(target)) and f.error_type in _CURED_BY_CONNECTING,
)
def reconnect(page: Page, target: Target) -> None:
    ConnectDialog(page)
