"""Edits a message, an Observation, the instruction or the model, and runs on in a fork."""

from functools import partial

from nicegui import ui

from webui.base.escapes import unescaped
from webui.base.text import clip
from webui.experiments.nodes import is_editable
from webui.experiments.setup import TurnSetup
from webui.hosting.app_info import AppInfo
from webui.hosting.model_choices import model_choices
from webui.lab.fork import fork
from webui.log import Event, Observation
from webui.log.turns import Turn, Turns
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.render.formats import signature
from webui.ui.render.i18n import listed, t

from .subject import read_turn, shown_session
from .widgets import allow_live_checkbox, armed_hint, checkbox, hint, roomy_dialog

_MAX_EDITED_CHARS = 250_000
"""A field's value travels over the socket, which takes a megabyte at a time."""


async def open_fork_dialog(page: Page, seq: int, observation: Observation | None = None) -> None:
    turn = await read_turn(page, seq)
    event = next((each for each in turn.events if each.seq == seq), None)
    own = (event.turnscope.observations if event else None) or []
    results = [(seq, each) for each in own if event and is_editable(event, each)]
    chosen = observation.call_id if observation else None
    await _ForkForm(page, turn, seq, results, chosen).open()


async def open_result_dialog(page: Page, answer_seq: int) -> None:
    """Offers all of the turn's results, beginning with the first that went wrong."""
    turn = await read_turn(page, answer_seq)
    results = [
        (event.seq, each)
        for event in turn.events
        for each in event.turnscope.observations or ()
        if is_editable(event, each)
    ]
    chosen = next((each.call_id for _, each in results if each.outcome != "ok"), None)
    await _ForkForm(page, turn, answer_seq, results, chosen).open()


async def open_fork(
    page: Page, seq: int, change: TurnSetup, label: str, parent_id: str | None = None
) -> None:
    original = shown_session(page)
    rerun = await fork(original, seq, change, label, controls=page.controls, parent_id=parent_id)
    page.project.jobs.keep_running(rerun.finish(), rerun.session.id)
    await page.open(session_id=rerun.session.id)


class _ForkForm:
    def __init__(
        self,
        page: Page,
        turn: Turn,
        seq: int,
        results: list[tuple[int, Observation]],
        chosen: str | None,
    ) -> None:
        self._page = page
        self._session = shown_session(page)
        self._turn = turn
        self._seq = seq
        self._results = {each.call_id: (at, each) for at, each in results}
        self._call_id = chosen or next(iter(self._results), None)
        is_message = turn.message and turn.message.seq == seq and not turn.started.resumed
        self._message = turn.message if is_message else None
        self._text: ui.input | None = None
        self._typed: dict[str, str] = {}
        """By call id, what the editor held when another result was chosen."""
        self._instructions: dict[str, tuple[str, ui.input]] = {}

    async def open(self) -> None:
        info = await self._session.project.require("replay")
        inherited = TurnSetup.of(await self._session.require())
        editable = self._message or self._results
        title = t("lab.edit_and_rerun") if editable else t("lab.fork_title", seq=self._seq)
        with roomy_dialog(title) as self._dialog:
            hint(t("lab.fork_hint"))
            if self._message and len(self._message.text) > _MAX_EDITED_CHARS:
                ui.label(t("lab.too_long_to_edit")).classes("callout amber")
                self._message = None
            elif self._message:
                self._text = _editor(t("lab.message"), self._message.text)
            elif self._call_id:
                self._result_fields(self._call_id)
            more = ui.expansion(t("lab.instruction_and_model"), value=not editable)
            with kit.testid(more.props("dense").classes("lab-more"), "fork-more"), kit.column():
                self._instruction_fields(info, inherited)
                self._model_field()
            self._keep_faults = checkbox(t("lab.keep_faults"), True, "keep-faults")
            self._keep_faults.set_visibility(
                any(o.origin == "injected" for o in self._turn.observations)
            )
            armed_hint(self._page)
            self._allow_live = await self._allow_live_field()
            with kit.dialog_buttons():
                kit.button(t("common.cancel"), self._dialog.close)
                self._run_button = kit.button(t("lab.run_fork"), self._run, "primary", "fork-run")

    async def _allow_live_field(self) -> ui.checkbox:
        """A watched program's tools run only if the whole program does."""
        project = self._session.project
        state = await project.store.state(self._session.store_key)
        if not (project.can("run_command") and "command" in state):  # A service has no command.
            return allow_live_checkbox(project)
        needs_program = Turns(await self._session.read()).has_other_calls(self._seq)
        with kit.box("lab-option"):
            box = checkbox(t("watch.run_program"), needs_program, "run-program-again")
            hint(t("watch.run_program_hint"))
        return box

    async def _may_run_program(self) -> bool:
        run = Turns(await self._session.read()).joined_at(self._seq)
        tools = listed(dict.fromkeys(each.tool for each in run.observations))
        question = t(
            "watch.run_again_question" if tools else "watch.run_program_question", tools=tools
        )
        return await kit.confirm(question, t("watch.run_program"), focus_cancel=True)

    def _readable(self, call_id: str) -> str:
        return unescaped(self._results[call_id][1].text)

    def _result_fields(self, call_id: str) -> None:
        def choose(chosen: str) -> None:
            self._typed, self._call_id = self._edited_results(), chosen
            text.set_value(self._typed.get(chosen, self._readable(chosen)))
            others = [self._results[key][1].tool for key in self._typed if key != chosen]
            kept.set_text(t("lab.also_edited", tools=listed(others)))
            kept.set_visibility(bool(others))

        options = {
            key: f"#{seq} {clip(signature(each.tool, each.args), 80)}"
            for key, (seq, each) in self._results.items()
        }
        if len(options) > 1:
            kit.select(
                t("lab.which_result"), options, call_id, lambda e: choose(e.value), "fork-call"
            )
        else:
            ui.label(options[call_id]).classes("mono")
        text = self._text = _editor(t("lab.what_model_reads"), self._readable(call_id))
        kept = kit.testid(hint(""), "also-edited")
        kept.set_visibility(False)
        # Typing replaces the old result. Left in front of a correction, a marker would undo it.
        if self._results[call_id][1].outcome != "ok":
            text.on("focus.once", js_handler="(e) => e.target.select()")

    def _instruction_fields(self, info: AppInfo, inherited: TurnSetup) -> None:
        authors = {event.author for event in self._turn.events}
        agents = [node for node in info.root.walk() if node.kind == "llm"]
        for node in [each for each in agents if each.name in authors] or agents:
            written = node.instruction if node.instruction is not None else self._logged(node.name)
            current = inherited.instructions.get(node.name, written)
            if node.name not in self._instructions:
                label = t("lab.instruction_of", agent=node.name)
                field = kit.field(label, current, multiline=True, testid="fork-instruction")
                self._instructions[node.name] = current, field

    def _model_field(self) -> None:
        """Any name that the endpoint knows will do, listed or not."""
        with kit.row():
            self._model = kit.field(
                t("lab.model"), placeholder=t("lab.same_model"), testid="fork-model"
            ).classes("grow")
            app = self._session.project.app
            for name in model_choices(app) if app else ():
                kit.button(name, partial(self._model.set_value, name), testid="fork-model-choice")

    def _logged(self, agent: str) -> str:
        """What a callable instruction last gave."""
        for entry in reversed(self._page.view.entries):
            call = entry.turnscope.model_call if isinstance(entry, Event) else None
            in_time = entry.seq <= self._turn.entries[-1].seq
            if call and call.instruction is not None and entry.author == agent and in_time:
                return call.instruction
        return ""

    async def _run(self) -> None:
        seq, change = self._read()
        self._run_button.disable()
        try:
            runs_program = change.allow_live and self._session.project.can("run_command")
            if runs_program and not await self._may_run_program():
                self._run_button.enable()
                return
            await open_fork(self._page, seq, change, self._label(seq, change))
        except Exception:
            self._run_button.enable()
            raise
        self._dialog.close()

    def _edited_results(self) -> dict[str, str]:
        shown = {self._call_id: self._text.value} if self._call_id and self._text else {}
        typed = self._typed | shown
        return {key: text for key, text in typed.items() if text != self._readable(key)}

    def _read(self) -> tuple[int, TurnSetup]:
        seq, text = self._seq, self._text.value if self._text else ""
        results = self._edited_results()
        if self._call_id:
            seq = min(self._results[call_id][0] for call_id in results or [self._call_id])
        return seq, TurnSetup(
            message=text if self._message and text != self._message.text else None,
            results=results,
            instructions={
                agent: field.value
                for agent, (before, field) in self._instructions.items()
                if field.value != before
            },
            model=self._model.value.strip() or None,
            allow_live=bool(self._allow_live.value),
            keep_faults=bool(self._keep_faults.value),
        )

    def _label(self, seq: int, change: TurnSetup) -> str:
        tools = [self._results[call_id][1].tool for call_id in change.results]
        changes = [
            t("lab.changed_message") if change.message is not None else None,
            *(t("lab.changed_result", tool=tool) for tool in tools),
            t("lab.changed_instruction") if change.instructions else None,
            change.model,
            None if change.keep_faults else t("lab.changed_faults"),
        ]
        names = listed(filter(None, changes)) or t("lab.changed_nothing")
        return t("lab.fork_label", seq=seq, changes=names)


def _editor(label: str, text: str) -> ui.input:
    field = kit.field(label, text, multiline=True, testid="fork-text")
    return field.props("autofocus").classes("lab-editor")
