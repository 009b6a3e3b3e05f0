"""Lessons: Markdown steps beside an app, which tick themselves off from its sessions' logs."""

from .index import list_lessons
from .lesson import Press, Step, has_lesson, read_lesson
from .take import Take

__all__ = ["Press", "Step", "Take", "has_lesson", "list_lessons", "read_lesson"]
