"""Anthropic's Messages API."""

from .dialect import MESSAGES

__all__ = ["MESSAGES"]
