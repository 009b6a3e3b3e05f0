"""A secret, in one of the shapes that services ask for."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from webui.base.records import Options

Secret = Annotated[str | None, Field(repr=False, exclude=True)]
"""Left out of `repr` and of dumps, so that a credential in state or a traceback gives none away."""


class AuthCredentialTypes(StrEnum):
    API_KEY = "apiKey"
    HTTP = "http"
    OAUTH2 = "oauth2"
    OPEN_ID_CONNECT = "openIdConnect"


class HttpCredentials(Options):
    username: str | None = None
    password: Secret = None
    token: Secret = None


class HttpAuth(Options):
    scheme: str
    """Such as `basic` or `bearer`."""
    credentials: HttpCredentials


class OAuth2Auth(Options):
    client_id: str | None = None
    client_secret: Secret = None
    access_token: Secret = None
    refresh_token: Secret = None
    expires_at: int | None = None


class AuthCredential(Options):
    auth_type: AuthCredentialTypes
    api_key: Secret = None
    http: HttpAuth | None = None
    oauth2: OAuth2Auth | None = None
