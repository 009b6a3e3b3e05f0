"""Where experiments and tests appear in the page. Each dialog and panel loads at its first use."""

from collections.abc import Callable

from webui.experiments.nodes import is_editable
from webui.hosting.driver import Ability
from webui.log import Event
from webui.ui import extend
from webui.ui.core.page import Page
from webui.ui.extend import F, Place, Target

from . import armed, fork_banner, stepping
from .subject import why_disabled

extend.slot("header_end", order=10)(armed.faults_button)
extend.slot("composer", order=20)(stepping.step_button)
extend.slot("strip", order=5)(fork_banner.held_back_offer)
extend.slot("strip", order=10)(fork_banner.fork_banner)
extend.slot("strip", order=20)(armed.armed_strip)
extend.slot("strip", order=30)(stepping.step_strip)


def _experiment(
    place: Place,
    label: str,
    *,
    when: Callable[[Page, Target], bool] = lambda *_: True,
    needs: Ability = "replay",
    order: int = 50,
) -> Callable[[F], F]:
    """A button that runs the app. A folder with no code, such as one of traces, leaves it out."""
    return extend.action(
        place,
        label,
        when=lambda page, target: page.info is not None and when(page, target),
        disabled=lambda page, _: why_disabled(page, needs),
        order=order,
    )


def _has_result(page: Page, target: Target) -> bool:
    entry, observation = target.entry, target.observation
    return isinstance(entry, Event) and observation is not None and is_editable(entry, observation)


def _is_message(page: Page, target: Target) -> bool:
    return isinstance(target.entry, Event) and not target.entry.get_function_responses()


def _is_in_turn(page: Page, target: Target) -> bool:
    run, entry = page.view.turns.run_at(target.seq), target.entry
    is_summary = isinstance(entry, Event) and entry.actions.compaction is not None
    return run is not None and (is_summary or entry.invocation_id == run.invocation_id)


def _used_tools(page: Page, target: Target) -> bool:
    verdict = page.view.verdict(target.seq)
    return verdict is not None and verdict.called_tools


@_experiment("observation", "lab.edit_and_rerun", when=_has_result)
@_experiment("user", "lab.edit_and_rerun", when=_is_message)
@_experiment("event", "lab.fork_here", when=_is_in_turn)
async def fork_at(page: Page, target: Target) -> None:
    from .fork_dialog import open_fork_dialog

    await open_fork_dialog(page, target.seq, target.observation)


@_experiment("verdict", "lab.edit_a_result", when=_used_tools)
async def edit_a_result(page: Page, target: Target) -> None:
    from .fork_dialog import open_result_dialog

    await open_result_dialog(page, target.seq)


@_experiment("answer", "evals.run_10_times", needs="chat", order=54)
async def run_10_times(page: Page, target: Target) -> None:
    from .evals.starting import open_repeat_dialog

    await open_repeat_dialog(page, target.seq)


@_experiment("answer", "evals.edit_prompt", order=57)
def edit_prompt(page: Page, target: Target) -> None:
    from .evals.prompt import edit_prompt

    edit_prompt(page, target.seq)


@_experiment("answer", "lab.fault_sweep", when=_used_tools, order=60)
async def sweep(page: Page, target: Target) -> None:
    from .sweep import open_sweep_dialog

    await open_sweep_dialog(page, target.seq)


@extend.action("answer", "review.title", order=65)
@extend.action("error", "review.title", order=65, when=_is_in_turn)
def review(page: Page, target: Target) -> None:
    from .review import open_review_dialog

    open_review_dialog(page, target.seq)


@_experiment("answer", "evals.save_as_test", order=70)
async def save_as_test(page: Page, target: Target) -> None:
    from .save_test import open_save_dialog

    await open_save_dialog(page, page.session_id, target.seq)


@extend.session_action("evals.save_session", order=70)
async def save_session(page: Page, session_id: str) -> None:
    from .save_test import open_save_dialog

    await open_save_dialog(page, session_id)


@extend.panel("sweep", "lab.fault_sweep", order=135)
def sweep_panel(page: Page) -> None:
    from .sweep import build_panel

    build_panel(page)


@extend.panel("review", "review.title", order=137)
def review_panel(page: Page) -> None:
    from .review import build_panel

    build_panel(page)


@extend.panel("tools", "lab.try_a_tool", order=140)
def tools_panel(page: Page) -> None:
    from .try_tool import build_panel

    build_panel(page)


@extend.panel("evals", "evals.title", order=150)
def evals_panel(page: Page) -> None:
    from .evals import build_panel

    build_panel(page)
