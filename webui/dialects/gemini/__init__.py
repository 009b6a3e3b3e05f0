"""Google's `generateContent` API, at Gemini's own address or on Vertex AI."""

from .dialect import GEMINI

__all__ = ["GEMINI"]
