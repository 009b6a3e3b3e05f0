"""Shows which model the app runs on, and leads to the dialog when there is none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from nicegui import ui

from webui.base.errors import SettingsError
from webui.demo import DEMO_MODEL
from webui.hosting.app import HostedApp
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


@dataclass(frozen=True, slots=True)
class _Choice:
    label: str
    chosen: bool
    choose: Callable[[], object] = field(default=lambda: None, compare=False)


@extend.slot("header_start", order=10)
def picker(page: Page) -> None:
    with kit.menu_button("", testid="model-picker") as button:
        page.watch(partial(_name_the_model, page, button), "app")
        page.live(partial(_fill, page), "app", of=lambda: (page.project, _menu(page)))
        page.live(partial(_connect_item, page), "app", of=partial(_app_to_set, page))


def _app_to_set(page: Page) -> HostedApp | None:
    return page.project.app if page.project.can("choose_model") else None


def _is_fixed_demo(page: Page) -> bool:
    return page.project.app is None and page.project.scripted


def _connect_item(page: Page) -> None:
    """Apart from the choices, which a reload of the app may change under a click."""
    if _app_to_set(page):
        item = ui.menu_item(t("models.connect_more"), lambda: ConnectDialog(page))
        kit.testid(item, "connect-model")


async def _name_the_model(page: Page, button: ui.button) -> None:
    button.set_visibility(page.project.app is not None or page.project.scripted)
    text, button.props["data-model"] = await _name_and_state(page)
    button.set_text(text)
    page.state(Picked).name = text
    page.notify("picked_model")


async def _name_and_state(page: Page) -> tuple[str, str]:
    demo = t("models.demo"), "scripted"
    if _is_fixed_demo(page):
        return demo
    if (app := _app_to_set(page)) is None:
        return ", ".join(own_models(page)) or t("models.own"), "real"
    try:
        if app.model_settings().scripted:
            return demo
        if page.info and await lacks_model(app):
            return t("models.none"), "missing"
        own, current = _in_use(page, app)
    except SettingsError:
        return demo if app.scripted else (t("models.bad_settings"), "missing")
    return ", ".join(own) or current or t("models.own"), "real" if page.info else "unknown"


def _in_use(page: Page, app: HostedApp) -> tuple[list[str], str | None]:
    """The agents' own models, or else the one that the settings name."""
    settings = app.model_settings()
    own = [] if settings.scripted or settings.override else own_models(page)
    return own, None if own else settings.override or settings.model


def _menu(page: Page) -> list[_Choice] | str:
    """The choices, or what is wrong with the settings."""
    if app := _app_to_set(page):
        try:
            return list(_choices(page, app))
        except SettingsError as error:
            return str(problem_of(error))
    return [_Choice(t("models.demo"), True)] if _is_fixed_demo(page) else []


def _choices(page: Page, app: HostedApp) -> Iterator[_Choice]:
    own, current = _in_use(page, app)
    for name in model_choices(app):
        is_unsaved = app.settings.unsaved is not None and name != DEMO_MODEL
        label = t("models.demo") if name == DEMO_MODEL else name
        label = t("models.unsaved", model=label) if is_unsaved else label
        chosen = name == current and is_unsaved == app.settings.is_on_unsaved
        yield _Choice(label, chosen, partial(_choose, page, name))
    if app.settings.unsaved and not app.model_settings().scripted:
        if app.settings.is_on_unsaved:
            yield _Choice(t("models.from_file"), False, app.return_to_env_file)
        else:
            yield _Choice(t("models.from_file"), True)
    if names := own_models(page):
        label = t("models.own_named", names=", ".join(names))
        yield _Choice(label, bool(own), lambda: app.choose_model(ModelChoice()))


def _fill(page: Page) -> None:
    if isinstance(menu := _menu(page), str):
        ui.label(menu).classes("menu-note callout red small private")
    else:
        for choice in menu:
            _item(choice)


def _item(choice: _Choice) -> None:
    def pick() -> None:
        # Closed here: a choice rebuilds the items before their own closing event would arrive.
        assert item.menu
        item.menu.close()
        choice.choose()

    item = kit.testid(ui.menu_item(choice.label, pick, auto_close=False), "model-choice")
    item.props.update({"role": "menuitemradio", "aria-checked": str(choice.chosen).lower()})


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
