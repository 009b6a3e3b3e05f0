"""Every exception that Turnscope raises on purpose."""


class TurnscopeError(Exception):
    """The root. `str(error)` says what happened and what to do; `message` only the first.

    `case` tells apart the situations that one class covers, so that each can be translated.
    """

    def __init__(self, message: str, *, remedy: str | None = None, case: str | None = None) -> None:
        super().__init__(message)
        self.case = case
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}" if self.remedy else self.message


class SettingsError(TurnscopeError, ValueError):
    """A setting is missing or cannot be used."""


class ModelNotConfiguredError(SettingsError):
    """No endpoint or no model name is set."""


class FileWriteError(SettingsError):
    """A file cannot be written where it was asked for. What was there is unchanged."""


class LimitExceededError(TurnscopeError, ValueError):
    """A message, upload or import is past one of the limits in `limits.py`."""


class SessionNotFoundError(TurnscopeError, ValueError):
    """No session has this id."""


class AlreadyExistsError(TurnscopeError):
    """A session with this id exists."""


class StaleSessionError(TurnscopeError, ValueError):
    """The session has grown since this copy of it was read."""


class StateError(TurnscopeError, ValueError):
    """A key or a value cannot be stored in the session's state."""


class SessionBusyError(TurnscopeError):
    """The session is running a turn, here or in another process."""


class StorageError(TurnscopeError):
    """The database is full, locked, damaged or from a newer release."""


class ModelError(TurnscopeError):
    """A model call gave no usable reply. The message holds the provider's own words."""

    def __init__(
        self,
        message: str,
        *,
        remedy: str | None = None,
        status: int | None = None,
        case: str | None = None,
    ) -> None:
        super().__init__(message, remedy=remedy, case=case)
        self.status = status


class AuthenticationError(ModelError):
    """The provider refused the key."""


class QuotaError(ModelError):
    """The account's credit or daily allowance is used up; waiting a minute will not help."""


class RateLimitError(ModelError):
    """The provider was still limiting the rate after the last retry."""


class ModelNotFoundError(ModelError):
    """The endpoint does not know the model's name."""

    configured_model: str | None = None
    """The model in the settings, when it is another one and so worth trying."""


class EndpointError(ModelError):
    """Nothing that speaks the OpenAI API answers at the address."""


class ProviderUnavailableError(ModelError):
    """Server errors, time-outs or broken streams outlasted the retries."""


class BadRequestError(ModelError):
    """The provider refused the request as it is."""


class ContextFullError(BadRequestError):
    """The prompt is longer than the model's context window."""


class NoAnswerError(ModelError):
    """The reply was blank, filtered, or all reasoning."""


class ToolError(TurnscopeError):
    """A tool could not be run. The model reads it as a `[TOOL_ERROR]`, and the turn goes on."""


class ToolTimeoutError(ToolError):
    """A tool passed its time limit."""

    def __init__(self, tool_name: str, seconds: float) -> None:
        super().__init__(f"{tool_name} timed out after {seconds:g} s, and may still be running.")


class AgentError(TurnscopeError):
    """An agent could not reach an answer."""


class LlmCallsLimitExceededError(AgentError):
    """The turn needed more model calls than `RunConfig.max_llm_calls`."""


class LoopError(AgentError):
    """The model kept making the same call and getting the same result."""


class StepLimitError(AgentError):
    """A ReAct agent used all its steps without finishing."""


class UnreadableReplyError(AgentError, ValueError):
    """The model's reply is not in the form that the agent needs."""


class WorkflowError(AgentError, ValueError):
    """A workflow's graph is unsound, or a node was handed or gave data that does not fit."""


class NodeNotRunError(AgentError):
    """A replay has no result for a workflow's node, and the user has not allowed it to run."""


class NodeTimeoutError(AgentError, TimeoutError):
    """A workflow node passed its time limit."""
