"""Asks a model for its opinion of a turn. An opinion never changes a verdict."""

from webui.insights.opinion import Finding, Opinion

from .asking import JUDGE_VARIABLE, ask_judge, judge_settings

__all__ = ["JUDGE_VARIABLE", "Finding", "Opinion", "ask_judge", "judge_settings"]
