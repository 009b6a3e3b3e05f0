"""Shows how an uploaded file that is not Unicode reads, and lets the user choose its encoding."""

import asyncio

from nicegui import ui

from webui.base.decoding import DecodedText, decode
from webui.base.errors import SettingsError
from webui.ui.core import kit
from webui.ui.render.i18n import t

_COMMON = ("gb18030", "big5hkscs", "cp1252", "cp1250", "cp1251", "cp932", "cp949", "mac-roman")
"""Each of these has a name in the page's languages."""
_OTHERS = ("cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874", "cp850")
_EXCERPTS = 6


async def confirmed_text(name: str, data: bytes, detected: DecodedText) -> str | None:
    """Returns the text in the encoding that the user accepts, or None if the user cancels."""
    if detected.is_unicode:
        return detected.text
    shown: DecodedText | None = detected

    def read(encoding: str) -> DecodedText | None:
        try:
            return decode(name, data, encoding)
        except SettingsError:
            return None

    async def preview() -> None:
        encoding = choice.value
        decoded = await asyncio.to_thread(read, encoding)
        if encoding == choice.value:
            show(decoded)

    def show(decoded: DecodedText | None) -> None:
        nonlocal shown
        shown = decoded
        excerpts.set_text(
            "\n".join(decoded.excerpts(_EXCERPTS)) if decoded else t("encoding.unfit")
        )
        accept.set_enabled(decoded is not None)

    offered = filter(None, (detected.encoding, detected.rival, *_COMMON, *_OTHERS))
    options = {each: t(f"encoding.name.{each}") if each in _COMMON else each for each in offered}
    with kit.dialog(t("encoding.question", name=name)) as asked:
        ui.label(t("encoding.doubtful" if detected.rival else "encoding.hint")).classes(
            "callout amber" if detected.rival else "muted"
        )
        choice = kit.select(t("encoding.label"), options, detected.encoding, preview, "encoding")
        excerpts = kit.testid(ui.label().classes("callout verbatim"), "encoding-preview")
        with kit.dialog_buttons():
            kit.button(t("common.cancel"), asked.close, testid="cancel")
            accept = kit.button(
                t("encoding.accept"), lambda: asked.submit(shown), "primary", "encoding-accept"
            )
    show(detected)
    accepted: DecodedText | None = await asked
    return accepted.text if accepted else None
