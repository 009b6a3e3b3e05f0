"""What can go wrong with an app as a whole."""

from pydantic import Field

from webui.base.errors import TurnscopeError
from webui.base.records import Record


class LoadFailure(Record):
    """Why an app did not load: the content of its error card."""

    error_type: str
    message: str
    traceback: str | None = None
    file: str | None = None
    line: int | None = None
    """The place in the user's own code, when there is one."""
    remedies: list[str] = Field(default_factory=list)


class AppNotFoundError(TurnscopeError, LookupError):
    """No served app has this name."""


class AppLoadError(TurnscopeError):
    """The app's code or `.env` could not be loaded."""

    def __init__(self, app: str, failure: LoadFailure) -> None:
        place = f" ({failure.file}, line {failure.line})" if failure.line else ""
        super().__init__(
            f"The app {app!r} did not load. {failure.error_type}: {failure.message}{place}",
            remedy=" ".join(failure.remedies) or None,
        )
        self.failure = failure


class AppExitedError(TurnscopeError):
    """The app's code called `sys.exit`."""

    def __init__(self, raised: BaseException) -> None:
        super().__init__(
            f"The app's code tried to end the process, with {raised!r}.",
            remedy="Raise an exception instead of calling sys.exit.",
        )


class UnsupportedError(TurnscopeError):
    """This kind of app cannot do what was asked."""


class SessionReplacedError(TurnscopeError):
    """Another log has taken the session's place, as when late spans change a traced turn."""
