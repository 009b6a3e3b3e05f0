"""`about.yaml`: how an app introduces itself in an empty chat."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from webui.base.yaml_files import OneOrMany, Versioned, parse_yaml, read_text

from .language import Language, Text, pick


class _AboutFile(Versioned):
    description: Text = Field(default={"en": ""})
    prompts: Annotated[list[Text], OneOrMany] = Field(default_factory=list)
    tour: Annotated[list[Text], OneOrMany] = Field(default_factory=list)


@dataclass(frozen=True, slots=True)
class About:
    description: str
    prompts: list[str]
    """Messages to offer for a click."""
    tour: list[str]
    """Messages to send one after another, in a new session."""


def read_about(app_dir: Path, language: Language) -> About:
    """It is empty for an app that has no about.yaml."""
    path = app_dir / "about.yaml"
    about = parse_yaml(_AboutFile, read_text(path), path) if path.is_file() else _AboutFile()
    return About(
        description=pick(about.description, language),
        prompts=[pick(each, language) for each in about.prompts],
        tour=[pick(each, language) for each in about.tour],
    )
