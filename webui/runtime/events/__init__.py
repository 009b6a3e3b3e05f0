"""The public path to what a log holds: ADK's events, and our notes."""

from webui.log import *  # noqa: F403
from webui.log import __all__ as __all__
