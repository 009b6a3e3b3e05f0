"""The fields that make a variant, for the prompt loop and for a table's column."""

import math
from collections.abc import Mapping

from nicegui import ui

from webui.base.errors import SettingsError
from webui.experiments.faults import BREAKAGES, MODEL_FAULTS, Fault
from webui.experiments.setup import TurnSetup
from webui.hosting.model_choices import model_choices
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.i18n import t

from ..widgets import describe_fault


def written_texts(page: Page, logged: Mapping[str, str]) -> TurnSetup:
    """The app's own. `logged` serves for the instructions that a function gives."""
    agents = [node for node in page.info.root.walk() if node.kind == "llm"] if page.info else []
    instructions = {
        node.name: logged.get(node.name, "") if node.instruction is None else node.instruction
        for node in sorted(agents, key=lambda node: node.name not in logged)
    }
    tools = page.info.tools.values() if page.info else ()
    descriptions = {tool.name: tool.description for tool in tools}
    return TurnSetup(instructions=instructions, descriptions=descriptions)


class VariantForm:
    """What is typed goes into `setup` at once, so that it outlives the form."""

    def __init__(
        self, page: Page, setup: TurnSetup, written: TurnSetup, *, with_fault: bool = False
    ) -> None:
        self._setup = setup
        self._texts = [
            (t("lab.instruction_of", agent=name), setup.instructions, name, text)
            for name, text in written.instructions.items()
        ] + [
            (t("evals.description_of", tool=name), setup.descriptions, name, text)
            for name, text in written.descriptions.items()
        ]
        if self._texts:
            self._text_fields()
        with kit.box("evals-fields"):
            self._model_field(page)
            typed = "" if setup.temperature is None else f"{setup.temperature:g}"
            self._temperature = kit.field(
                t("evals.temperature"), typed, False, False, t("evals.unchanged"), "temperature"
            )
            if with_fault and page.project.can("faults"):
                self._fault_field(list(written.descriptions))

    def read(self) -> TurnSetup:
        typed = self._temperature.value.strip().replace(",", ".")
        try:
            temperature = float(typed) if typed else None
        except ValueError:
            temperature = math.nan
        if temperature is not None and not 0 <= temperature <= 2:
            raise SettingsError(t("evals.bad_temperature"))
        self._setup.temperature = temperature
        return self._setup.model_copy(deep=True)

    def _text_fields(self) -> None:
        def current(index: int) -> str:
            _, edits, name, written = self._texts[index]
            return edits.get(name, written)

        def keep() -> None:
            _, edits, name, written = self._texts[which.value]
            edits[name] = editor.value
            if editor.value == written:
                del edits[name]

        options = {index: label for index, (label, *_) in enumerate(self._texts)}
        edited = (index for index, (_, edits, name, _) in enumerate(self._texts) if name in edits)
        first = next(edited, 0)
        which = kit.select(
            "", options, first, lambda e: editor.set_value(current(e.value)), "variant-which"
        )
        which.props["aria-label"] = t("evals.which_text")
        editor = kit.field("", current(first), multiline=True, testid="variant-text")
        editor.props["aria-label"] = t("evals.text")
        editor.classes("lab-editor").on_value_change(keep)

    def _model_field(self, page: Page) -> None:
        setup, app = self._setup, page.project.app
        field = kit.field(
            t("lab.model"), setup.model or "", False, False, t("evals.unchanged"), "variant-model"
        )
        field.set_autocomplete(model_choices(app) if app else [])
        field.on_value_change(lambda e: setattr(setup, "model", e.value.strip() or None))

    def _fault_field(self, tools: list[str]) -> ui.select:
        faults = [Fault(tool=tool, kind=kind) for tool in tools for kind in BREAKAGES]
        faults += [Fault(kind=kind, once=True) for kind in MODEL_FAULTS]
        choices = [[], *([fault] for fault in faults)]
        options = dict(enumerate([t("evals.no_fault"), *map(describe_fault, faults)]))
        chosen = choices.index(self._setup.faults) if self._setup.faults in choices else 0

        def choose(index: int) -> None:
            self._setup.faults = choices[index]

        return kit.select(
            t("evals.fault"), options, chosen, lambda e: choose(e.value), "variant-fault"
        )
