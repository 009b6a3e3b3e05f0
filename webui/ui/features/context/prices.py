"""The prices that the user has given, kept with the app's data."""

from pathlib import Path
from typing import Literal

from nicegui import ui
from pydantic import Field, ValidationError

from webui.base.decoding import decode_text
from webui.base.errors import SettingsError
from webui.base.records import Record
from webui.insights.calls import Calls
from webui.insights.context import Price
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

_FIELDS = ("input", "cached", "output")


class PriceFile(Record):
    version: Literal[1] = 1
    models: dict[str, Price] = Field(default_factory=dict)


def _path(page: Page) -> Path:
    return page.hosted_app.data_dir / "prices.json"


def read_prices(page: Page) -> dict[str, Price]:
    path = _path(page)
    if not path.exists():
        return {}
    if (text := decode_text(path.read_bytes())) is None:
        raise SettingsError(t("context.not_text"), remedy=t("context.bad_file_remedy", path=path))
    try:
        return PriceFile.model_validate_json(text).models
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        message = t("context.bad_file", problem=f"{where} {problem['msg']}".strip())
        raise SettingsError(message, remedy=t("context.bad_file_remedy", path=path)) from error


def edit_prices(page: Page) -> None:
    prices = read_prices(page)
    fields: dict[str, dict[str, ui.input]] = {}

    def save() -> None:
        for model, inputs in fields.items():
            typed = {name: each.value.strip() for name, each in inputs.items()}
            prices.pop(model, None)
            if any(typed.values()):
                prices[model] = _parse(model, {name: text for name, text in typed.items() if text})
        _path(page).write_text(PriceFile(models=prices).model_dump_json(indent=2), encoding="utf-8")
        page.notify("prices")
        dialog.close()

    with kit.dialog(t("context.prices_title")) as dialog:
        ui.label(t("context.prices_hint")).classes("muted")
        for model in page.view.fold(Calls).usage_by_model:
            known = prices[model].model_dump(exclude_none=True) if model in prices else {}
            ui.label(model).classes("mono")
            with kit.row():
                fields[model] = {
                    name: kit.field(
                        t(f"context.price.{name}"), str(known.get(name, "")), testid=f"price-{name}"
                    )
                    for name in _FIELDS
                }
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), dialog.close)
            kit.button(t("common.save"), save, kind="primary", testid="save-prices")


def _parse(model: str, typed: dict[str, str]) -> Price:
    try:
        return Price.model_validate(typed)
    except ValidationError as error:
        message = t("context.bad_price", model=model)
        raise SettingsError(message, remedy=t("context.bad_price_remedy")) from error
