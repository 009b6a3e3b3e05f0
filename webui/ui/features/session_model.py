"""Names the model that the open session ran on. The picker beside it is about the next turn."""

from webui.insights.calls import Calls
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.shell.header import is_scripted


@extend.slot("header_start", order=20)
def session_model(page: Page) -> None:
    def show() -> None:
        models = [] if is_scripted(page.view) else [*reversed(page.view.fold(Calls).models)]
        label.set_visibility(bool(models))
        if models:
            others = f" +{len(models) - 1}" if models[1:] else ""
            label.set_text(t("sessions.ran_on", models=models[0] + others))
            if (whole := t("sessions.ran_on", models=", ".join(models))) != label.props.get(
                "title"
            ):
                label.props["title"] = whole

    label = kit.testid(kit.chip("", "outline ellipsis session-model"), "session-model")
    page.watch(show, "log")
