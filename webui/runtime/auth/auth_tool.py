"""Names the credential that a tool needs."""

import hashlib
from typing import Any, Self

from pydantic import model_validator

from webui.base.records import Options

from .auth_credential import AuthCredential


class AuthConfig(Options):
    auth_scheme: Any = None
    """How the service authenticates, such as one of `fastapi.openapi.models`' security schemes."""
    raw_auth_credential: AuthCredential | None = None
    """What the tool starts with, such as a client id and secret."""
    exchanged_auth_credential: AuthCredential | None = None
    """What the tool ended up with. This is what `save_credential` keeps."""
    credential_key: str | None = None
    """The name that it is kept under. By default, a hash of the scheme and the raw credential."""

    @model_validator(mode="after")
    def _default_key(self) -> Self:
        if self.credential_key is None:
            identity = repr((self.auth_scheme, _with_secrets(self.raw_auth_credential)))
            self.credential_key = hashlib.sha256(identity.encode()).hexdigest()
        return self


def _with_secrets(value: Any) -> Any:
    return [_with_secrets(each) for _, each in value] if isinstance(value, Options) else value
