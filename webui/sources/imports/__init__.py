"""Sessions in and out: our own JSON files, and what real ADK programs write."""

from .session_file import SessionFileError, export_session, import_session, parse_session

__all__ = ["SessionFileError", "export_session", "import_session", "parse_session"]
