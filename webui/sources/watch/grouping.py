"""Decides which turn a new step belongs to.

Steps serve one question when they share that question or a trace, or when one's answer is in the
other's prompt. The same agent with the same or another question is a further case of a batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from .matching import is_asked_to_summarise
from .prompts import holds, is_telling
from .text_loops import texts_of
from .turns import Step, Turn

_MOST_STEPS = 64
"""In a longer turn, only the first and the latest steps are looked for in a new prompt."""


@dataclass(frozen=True, slots=True)
class Link:
    """What ties a step to a turn."""

    turn: Turn
    shares_question: bool
    fed_by: list[Step]
    """The turn's steps whose answers are in the prompt."""


def find_links(step: Step, turns: Iterable[Turn], since: float = 0) -> list[Link]:
    """The turns that the step serves, given and returned with the newest first.

    A conversation that goes on has heard all that was answered before `since`.
    """
    text, open_turns = step.text, [turn for turn in turns if turn.steps and not turn.is_over]
    links = [link for turn in open_turns if (link := _link(step, text, turn, since))]
    if not links:
        return _links_by_trace(step, open_turns, since)
    fed = [each for each in links if each.fed_by]
    chosen = [each for each in fed if each.shares_question] or fed
    if same_question := [each for each in links if each.shares_question and not each.fed_by]:
        chosen = chosen if any(each.shares_question for each in chosen) else same_question[:1]
    return _distinct(chosen, fed)


def may_be_helper(step: Step, turn: Turn) -> bool:
    """Whether the step may yet prove to be a tool's own call, or the summary of a history."""
    for conversation in turn.conversations:
        for value in (text for each in conversation.open_calls for text in texts_of(each.call)):
            is_part_of_question = value in turn.question and value != turn.question
            if value == step.prompt or (
                is_telling(value) and value in step.prompt and not is_part_of_question
            ):
                return True
    return any(is_asked_to_summarise(step.text, each) for each in turn.conversations[-2:])


def summarises_a_chat(step: Step, turn: Turn) -> bool:
    """A chat's summary is no answer to its last message, however late the chat goes on."""
    chats = (each for each in turn.conversations if each.step_count > 1)
    return any(is_asked_to_summarise(step.text, each) for each in chats)


def _link(step: Step, text: str, turn: Turn, since: float) -> Link | None:
    first, steps = turn.steps[0], turn.steps
    if len(steps) > _MOST_STEPS:
        steps = [first, *steps[-_MOST_STEPS:]]
    earlier = [
        each
        for each in steps
        if since < each.answered <= step.began and each.conversation is not step.conversation
    ]
    fed_by = [each for each in earlier if any(holds(text, part) for part in each.passages)]
    shares_question = turn.began > since and (
        step.question == turn.question
        or (is_telling(turn.question) and holds(step.prompt, turn.question))
    )
    if not (fed_by or shares_question):
        return None
    is_first_agent = step.kind == first.kind
    asks_anew = step.question not in (step.prompt, turn.question)
    if is_first_agent and asks_anew and holds(step.prompt, turn.question):
        return None  # It is a chat's next message, with the history written into the prompt.
    if fed_by or not is_first_agent:
        fed_by += [each for each in earlier if _gives_short_answer(each, step)]
    if fed_by or all(each.kind != step.kind for each in steps):
        return Link(turn, shares_question, sorted(fed_by, key=lambda each: each.answered))
    return None


def _links_by_trace(step: Step, turns: list[Turn], since: float) -> list[Link]:
    """One trace may span a whole batch, so an agent that comes again begins another case."""
    trace = step.tracing.trace
    turn = next((each for each in turns if trace and each.steps[-1].tracing.trace == trace), None)
    if turn and turn.began > since and all(each.kind != step.kind for each in turn.steps):
        return [Link(turn, shares_question=False, fed_by=[])]
    return []


def _gives_short_answer(earlier: Step, step: Step) -> bool:
    """An answer such as `70` counts only in a prompt that is tied to the turn in another way."""
    answer = earlier.answer
    return not is_telling(answer) and holds(step.prompt, answer) and not holds(earlier.text, answer)


def _distinct(chosen: list[Link], fed: list[Link]) -> list[Link]:
    """The best link, and the other turns whose different answers the step also gathers."""
    links, answers = list[Link](), set[str]()
    for link in [*chosen[:1], *fed]:
        own = {each.answer for each in link.fed_by}
        if not links or not own <= answers:
            links.append(link)
            answers |= own
    return links
