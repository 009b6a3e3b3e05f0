"""Exchanges for a model to imitate. `tools.ExampleTool` puts them in its instruction."""

from .base_example_provider import BaseExampleProvider
from .example import Example

__all__ = ["BaseExampleProvider", "Example"]
