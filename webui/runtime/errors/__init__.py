"""The public path to every exception that Turnscope raises on purpose."""

from webui.base.errors import *  # noqa: F403
