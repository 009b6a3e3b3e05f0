"""The interface of something that chooses examples."""

from abc import ABC, abstractmethod

from .example import Example


class BaseExampleProvider(ABC):
    @abstractmethod
    def get_examples(self, query: str) -> list[Example]:
        """Those that suit the user's message."""
