"""What lets an app run with no key: the scripted provider, and suggested prompts."""

from .about import About, read_about
from .language import Language
from .provider import DEMO_MODEL, demo_url
from .script_file import has_script

__all__ = ["DEMO_MODEL", "About", "Language", "demo_url", "has_script", "read_about"]
