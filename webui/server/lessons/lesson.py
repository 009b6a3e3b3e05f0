"""`lesson.md`: a title, then a step for each `##` heading, with its settings in a `step` block."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from webui.base.yaml_files import (
    Data,
    FileFormatError,
    Keyword,
    NotBlank,
    OneOrMany,
    Section,
    Versioned,
    parse_yaml,
    read_text,
)
from webui.demo.language import Language
from webui.experiments.faults import Fault

from .checks import Check

Panel = Literal[
    "observations", "summaries", "cache", "inspect", "state", "graph", "context", "artifacts"
]
Press = Literal["approve", "reject", "resume"]
"""A button of the chat that Next presses for the teacher."""

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_LOOSE_HEADING = re.compile(r"^(##?)[\u3000\u00a0]*(?=[^#\s])", re.MULTILINE)
"""One typed with no space after its marks, or with a full-width or no-break space."""


class LessonSession(Section):
    """A session that the lesson opens."""

    title: str | None = None
    state: Data = Field(default_factory=dict)
    app: str | None = None
    """The name of another app to run, in place of the lesson's own."""


class _Header(Versioned):
    number: int | None = None
    sessions: dict[str, LessonSession] = Field(default={"main": LessonSession()}, min_length=1)

    @field_validator("sessions")
    @classmethod
    def _check_names(cls, sessions: dict[str, LessonSession]) -> dict[str, LessonSession]:
        for name in sessions:
            if not re.fullmatch(r"[\w-]+", name):
                raise ValueError(f"use only letters, digits, - and _ in the name {name!r}")
        return sessions

    def problem_with(self, names: list[str]) -> str | None:
        """Why one step cannot use these sessions."""
        for name in names:
            if name not in self.sessions:
                return f"no session is named {name!r}; there is {', '.join(self.sessions)}."
        if len({self.sessions[name].app for name in names}) > 1:
            return "a step can compare only sessions of the app that it runs."
        return None


class Settings(Section):
    session: str | None = None
    """By default, the step stays in the session of the step before."""
    prompt: Annotated[list[NotBlank], OneOrMany] = Field(default_factory=list)
    fault: Annotated[list[Fault], OneOrMany] = Field(default_factory=list)
    """The faults apply to this step's prompts only."""
    press: Annotated[list[Annotated[Press, Keyword]], OneOrMany] = Field(default_factory=list)
    """Next presses them in turn, after the prompts."""
    source: str | None = None
    """A function, class or variable of agent.py, to show."""
    panel: Annotated[Panel, Keyword] | None = None
    compare: tuple[str, str] | None = None
    until: Check | None = None


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    text: str
    session: str
    settings: Settings


@dataclass(frozen=True, slots=True)
class Lesson:
    number: int | None
    title: str
    introduction: str
    sessions: dict[str, LessonSession]
    steps: list[Step]


@dataclass(slots=True)
class _Part:
    """A heading and the lines under it."""

    title: str
    text: list[str]
    block: str | None = None
    block_line: int = 0


def has_lesson(app_dir: Path) -> bool:
    return any(path.is_file() for path in _paths(app_dir, "en"))


def read_lesson(app_dir: Path, language: Language) -> Lesson:
    """The lesson in this language, or else in the one that it was written in."""
    paths = _paths(app_dir, language)
    path = next((each for each in paths if each.is_file()), paths[0])
    return _parse(read_text(path), path)


@lru_cache(maxsize=64)
def _parse(text: str, path: Path) -> Lesson:
    header = _Header()
    if front := _FRONT_MATTER.match(text):
        header = parse_yaml(_Header, front[1], path, after_line=text.count("\n", 0, front.start(1)))
        text = "\n" * front[0].count("\n") + text[front.end() :]
    elif text.lstrip().startswith("---"):
        raise FileFormatError(path, "the header that opens with `---` needs a closing `---`.")
    opening, *parts = _split(text, path)

    steps: list[Step] = []
    session = next(iter(header.sessions))
    for part in parts:
        settings = parse_yaml(Settings, part.block or "", path, after_line=part.block_line)
        session = settings.session or session
        if problem := header.problem_with([session, *(settings.compare or ())]):
            raise FileFormatError(path, problem, line=part.block_line)
        steps.append(Step(part.title, "\n".join(part.text).strip(), session, settings))
    introduction = "\n".join(opening.text).strip()
    return Lesson(header.number, opening.title, introduction, header.sessions, steps)


def _paths(app_dir: Path, language: Language) -> list[Path]:
    english, chinese = app_dir / "lesson.md", app_dir / "lesson.zh.md"
    return [chinese, english] if language == "zh" else [english, chinese]


def _split(text: str, path: Path) -> list[_Part]:
    """The title's part, then one for each step."""
    from markdown_it import MarkdownIt  # A launch need not wait for it.

    lines = text.split("\n")
    tokens = MarkdownIt().parse(_LOOSE_HEADING.sub(r"\1 ", text))
    parts: list[_Part] = []
    for index, token in enumerate(tokens):
        if token.level or token.map is None:
            continue
        start, end = token.map
        if token.type == "heading_open" and token.tag == ("h2" if parts else "h1"):
            parts.append(_Part(tokens[index + 1].content, []))
        elif not parts:
            raise FileFormatError(path, "a lesson starts with `# ` and its title.", line=start + 1)
        elif token.type == "fence" and token.info.strip().lower() == "step":
            if len(parts) == 1 or parts[-1].block is not None:
                problem = "each `step` block needs its own heading: `## ` and a title."
                raise FileFormatError(path, problem, line=start + 1)
            if not lines[end - 1].strip().startswith(token.markup):
                raise FileFormatError(path, "the block needs a closing ```.", line=start + 1)
            parts[-1].block, parts[-1].block_line = token.content, start + 1
        else:
            parts[-1].text += [*lines[start:end], ""]
    if len(parts) < 2:
        raise FileFormatError(path, "a lesson needs a `# ` title and at least one `## ` step.")
    return parts
