"""Ollama's own chat API."""

from .dialect import OLLAMA

__all__ = ["OLLAMA"]
