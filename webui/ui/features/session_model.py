"""Names the model that the open session ran on, unless the picker beside it names the same."""

from webui.insights.calls import Calls
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t
from webui.ui.shell.header import is_scripted

from .models.picker import Picked


@extend.slot("header_start", order=20)
def session_model(page: Page) -> None:
    def show() -> None:
        models = [] if is_scripted(page.view) else [*reversed(page.view.fold(Calls).models)]
        label.set_visibility(models not in ([], [page.state(Picked).name]))
        if models:
            others = f" +{len(models) - 1}" if models[1:] else ""
            label.set_text(t("sessions.ran_on", models=models[0] + others))
            if (whole := t("sessions.ran_on", models=", ".join(models))) != label.props.get(
                "title"
            ):
                label.props["title"] = whole

    label = kit.testid(kit.chip("", "outline ellipsis session-model"), "session-model")
    page.watch(show, "log", "picked_model")
