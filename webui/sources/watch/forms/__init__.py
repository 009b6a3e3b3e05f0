"""Writes each dialect, for experiments: a recorded reply, or a request with something changed."""

from .chat import ChatForm
from .form import Form, Said
from .messages import MessagesForm
from .responses import ResponsesForm

__all__ = ["FORMS", "Form", "Said"]

FORMS: dict[str, Form] = {
    "chat": ChatForm(),
    "responses": ResponsesForm(),
    "messages": MessagesForm(),
}
"""By the dialect's name."""
