"""What a part of the page can watch."""

from typing import Literal

Topic = Literal[
    # The server
    "apps",  # Projects came or went.
    "app",  # Another project is shown, or its status or model changed.
    "reloaded",  # Its code was loaded again.
    "sessions",  # Its list of sessions may have changed.
    "index",  # More of them were digested.
    "lab",  # Armed faults, stepping, held calls or jobs changed.
    "prices",
    # The open session
    "session",  # Another one is shown.
    "log",  # The view has more entries, or is another view.
    "stream",  # A reply has more text.
    "running",  # A turn began or ended.
    "feed",  # It can no longer be followed.
    # The tab
    "sent",  # The user has started a turn.
    "selection",
    "panel",
    "mode",  # A replay or presenting began or ended.
    # One feature's own state
    "artifacts",
    "evals",
    "evals_shown",
    "inspect",
    "lesson",
    "live",
    "picked_model",
    "replay",
    "search",
    "try_tool",
]
