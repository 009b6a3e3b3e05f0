"""The "Connect a model" dialog."""

import asyncio
import importlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from nicegui import ui

from webui.base.errors import SettingsError, TurnscopeError
from webui.hosting.model_choices import Variables, connect, connected_settings, connection, is_saved
from webui.patches.environment import exported
from webui.runtime.models import ModelSettings
from webui.runtime.models.providers import PROVIDERS, provider_at
from webui.runtime.models.settings import Endpoint
from webui.server.doctor.finding import Finding, fault, note
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem_of

_TONES = {"ok": "green", "note": "amber", "fault": "red"}


def own_models(page: Page) -> list[str]:
    """The models that the app's agents name in their code."""
    nodes = page.info.root.walk() if page.info else ()
    return list(dict.fromkeys(node.model for node in nodes if node.model))


class ConnectDialog:
    """Opens at once. Awaiting `dialog` waits until it is closed."""

    def __init__(self, page: Page) -> None:
        self.connected = False
        self._page = page
        self._work: asyncio.Task[object] | None = None
        self._app = page.project.require_app()
        try:
            current, problem = connected_settings(self._app), None
            saved = is_saved(self._app)
        except SettingsError as error:
            current, problem, saved = ModelSettings(), error, False
        with kit.dialog(t("models.connect")) as self.dialog, kit.box("vstack model-form"):
            self._build_fields(current)
            self._build_options(saved)
            self._findings = kit.testid(kit.box("findings private"), "findings")
            self._findings.props["aria-live"] = "polite"
            with kit.testid(kit.box("hstack muted small"), "model-waiting") as self._waiting:
                kit.box("spinner", "span")
                ui.label(t("models.waiting")).classes("grow")
                kit.button(t("common.stop"), self._stop_work, testid="model-stop")
            self._waiting.set_visibility(False)
            with kit.dialog_buttons():
                kit.button(t("models.test"), self._test, testid="model-test")
                kit.button(t("models.use"), self._connect, "primary", "model-use")
        self.dialog.on_value_change(self._stop_work)
        if problem:
            self._show(fault("env", problem))
        self._describe_address()

    def _build_fields(self, current: ModelSettings) -> None:
        with kit.box("hstack presets"):
            self._presets = {
                each: kit.button(each.name, partial(self._take_preset, each.base_url))
                for each in PROVIDERS
            }
        self._url = kit.field(
            t("models.address"),
            current.base_url or "",
            placeholder=t("models.address_hint"),
            testid="model-url",
        )
        # An update of this field would carry its value back to the browser, so it gets none.
        self._key = kit.field(t("models.key"), password=True, testid="model-key")
        self._key.props["autocomplete"] = "new-password"
        self._key_hint = ui.label().classes("muted small")
        with kit.row():
            self._model = kit.field(t("models.name"), current.model or "", testid="model-name")
            self._model.classes("grow")
            kit.button(t("models.list"), self._list, testid="model-list")
        self._names = kit.box("hstack model-names")
        self._url.on_value_change(self._describe_address)
        for field in (self._url, self._key, self._model):
            field.on_value_change(self._forget_findings)
        kit.on_enter(self._model, self._connect)

    def _build_options(self, saved: bool) -> None:
        own = ", ".join(own_models(self._page))
        override = ui.checkbox(t("models.override", names=own), value=bool(own))
        self._override = kit.testid(override.props("dense"), "model-override")
        self._override.set_visibility(bool(own))
        save = ui.checkbox(t("models.save", path=self._app.env_file), value=saved)
        self._save = kit.testid(save.props("dense").classes("private"), "model-save")

    def _take_preset(self, url: str) -> None:
        if url != self._url.value:
            if self._url.value:  # What was typed for one provider is not sent to the next.
                self._key.value = self._model.value = ""
            self._url.value = url
            self._names.clear()

    def _forget_findings(self) -> None:
        """They are about what was typed before."""
        self._stop_work()
        if self._findings.default_slot.children:
            self._findings.clear()

    def _stop_work(self) -> None:
        if self._work:
            self._work.cancel()

    def _describe_address(self) -> None:
        try:
            settings = connected_settings(self._app, connection(self._app, self._url.value, "", ""))
        except SettingsError:  # It is still being typed. Testing or connecting reports the error.
            settings = ModelSettings()
        provider = provider_at(settings.base_url or "")
        for each, button in self._presets.items():
            button.props["aria-pressed"] = str(each is provider).lower()
        if settings.api_key:
            self._key_hint.text = t("models.key_kept")
        elif provider and not provider.key_variable:
            self._key_hint.text = t("models.key_needless")
        else:
            self._key_hint.text = t("models.key_private")

    def _typed(self) -> Variables:
        return connection(self._app, self._url.value, self._key.value, self._model.value)

    @asynccontextmanager
    async def _working(self) -> AsyncIterator[None]:
        self._forget_findings()
        work = self._work = asyncio.current_task()
        self._waiting.set_visibility(True)
        try:
            # Off the page's loop, because the SDK takes a second to load.
            await asyncio.to_thread(importlib.import_module, "webui.server.doctor.model")
            with exported(dict(self._app.settings.from_file())):  # It may name a proxy.
                yield
        except TurnscopeError as error:
            self._show(fault("connection", error))
        finally:
            if self._work is work:
                self._work = None
                self._waiting.set_visibility(False)

    async def _test(self) -> None:
        async with self._working():
            from webui.server.doctor.model import check_model

            settings = connected_settings(self._app, self._typed())
            if not settings.model:
                self._show(note("model", "no_name"))
                return
            async for finding in check_model(settings.endpoint_for(), settings):
                self._show(finding)

    async def _list(self) -> None:
        async with self._working():
            from webui.runtime.models.listing import list_models

            settings = connected_settings(self._app, self._typed())
            names = await list_models(Endpoint(settings.base_url or "", settings.api_key, "-"))
            if self.dialog.is_deleted:
                return
            with self._names.clear():
                for name in names:
                    kit.button(name, partial(self._model.set_value, name), testid="model-offered")
                if not names:
                    ui.label(t("models.none_listed")).classes("muted small")

    def _connect(self) -> None:
        self._findings.clear()
        try:
            variables = self._typed()
            if not variables["LLM_MODEL_ID"]:
                self._show(note("model", "no_name"))
                return
            save, override = bool(self._save.value), bool(self._override.value)
            connect(self._app, variables, save=save, override=override)
        except TurnscopeError as error:
            self._show(fault("connection", error))
        else:
            self.connected = True
            self.dialog.close()

    def _show(self, finding: Finding) -> None:
        if self.dialog.is_deleted:
            return
        with self._findings, kit.testid(kit.box("finding"), "finding") as row:
            row.props.update({"data-level": finding.level, "data-check": finding.check})
            kit.chip(t(f"doctor.level.{finding.level}"), _TONES[finding.level])
            ui.label(t(f"doctor.check.{finding.check}")).classes("finding-title")
            if isinstance(finding.error, TurnscopeError):
                ui.label(str(problem_of(finding.error)))
            else:
                ui.label(t(f"doctor.says.{finding.code}", **finding.values))
