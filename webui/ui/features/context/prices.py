"""The dialog in which the user gives prices."""

from nicegui import ui
from pydantic import ValidationError

from webui.base.errors import SettingsError
from webui.insights.context import Price
from webui.insights.cost import PriceList
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

_FIELDS = ("input", "cached", "output")


def edit_prices(page: Page, models: list[str], in_use: PriceList) -> None:
    prices = page.project.prices.read()
    listed = {model: price.current for (model, _), price in in_use.listed.items()}
    fields: dict[str, dict[str, ui.input]] = {}

    def save() -> None:
        for model, inputs in fields.items():
            typed = {name: each.value.strip() for name, each in inputs.items()}
            prices.pop(model, None)
            if any(typed.values()):
                prices[model] = _parse(model, {name: text for name, text in typed.items() if text})
        page.project.prices.write(prices)
        page.notify("prices")
        dialog.close()

    with kit.dialog(t("context.prices_title")) as dialog:
        ui.label(t("context.prices_hint")).classes("muted")
        for model in models:
            known = prices[model].model_dump(exclude_none=True) if model in prices else {}
            offered = listed[model].model_dump(exclude_none=True) if model in listed else {}
            ui.label(model).classes("mono")
            with kit.row():
                fields[model] = {
                    name: kit.field(
                        t(f"context.price.{name}"),
                        str(known.get(name, "")),
                        placeholder=f"≈${offered[name]:g}" if name in offered else "",
                        testid=f"price-{name}",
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
