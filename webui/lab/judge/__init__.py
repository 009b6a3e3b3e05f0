"""Asks a model for its opinion of a turn. An opinion never changes a verdict."""

from .asking import JUDGE_VARIABLE, ask_judge, judge_settings
from .opinion import Finding, Opinion

__all__ = ["JUDGE_VARIABLE", "Finding", "Opinion", "ask_judge", "judge_settings"]
