"""The served apps that hold a lesson, in the order in which they are taught."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from webui.base.yaml_files import FileFormatError
from webui.demo import Language
from webui.hosting.project import Project

from .lesson import has_lesson, read_lesson


class Listed(NamedTuple):
    number: int | None
    title: str
    app: str


def list_lessons(projects: Iterable[Project], language: Language) -> list[Listed]:
    found = [_listed(project, language) for project in projects if has_lesson(project.folder.path)]
    return sorted(found, key=lambda each: math.inf if each.number is None else each.number)


def _listed(project: Project, language: Language) -> Listed:
    try:
        lesson = read_lesson(project.folder.path, language)
    except FileFormatError:
        return Listed(None, project.name, project.name)  # Opening it shows what is wrong.
    return Listed(lesson.number, lesson.title, project.name)
