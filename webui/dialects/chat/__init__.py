"""Chat completions, which most providers speak."""

from .dialect import CHAT

__all__ = ["CHAT"]
