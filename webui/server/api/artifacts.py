"""Routes for artifacts. A name may hold slashes, so the longer routes come first."""

from typing import Annotated, Any, Literal, TypeVar

from fastapi import APIRouter
from pydantic import Field

from webui.base.errors import LimitExceededError
from webui.base.limits import MAX_UPLOAD_BYTES
from webui.log.content import Part
from webui.runtime.artifacts import ArtifactVersion, BaseArtifactService

from ..host import Host
from .bodies import SaveArtifact
from .route import SESSION, ArtifactNotFoundError

T = TypeVar("T")
Version = Annotated[int, Field(ge=0, lt=2**31)]
VersionOrLatest = Version | Literal["latest"]

_ARTIFACTS = SESSION + "/artifacts"
_ARTIFACT = _ARTIFACTS + "/{name:path}"
_OPTIONS: dict[str, Any] = {"tags": ["artifacts"], "response_model_exclude_none": True}


def add_routes(router: APIRouter, host: Host) -> None:
    async def find(
        app_name: str, user_id: str, session_id: str
    ) -> tuple[BaseArtifactService, dict[str, Any]]:
        hosted = host.project(app_name).session(user_id, session_id)
        await hosted.require()
        return hosted.project.services.artifacts, dict(hosted.key)

    @router.get(_ARTIFACTS, **_OPTIONS)
    async def list_artifacts(app_name: str, user_id: str, session_id: str) -> list[str]:
        service, key = await find(app_name, user_id, session_id)
        return await service.list_artifact_keys(**key)

    @router.post(_ARTIFACTS, **_OPTIONS)
    async def save_artifact(
        app_name: str, user_id: str, session_id: str, body: SaveArtifact
    ) -> ArtifactVersion:
        service, key = await find(app_name, user_id, session_id)
        if (blob := body.artifact.inline_data) and len(blob.data) > MAX_UPLOAD_BYTES:
            raise LimitExceededError(f"`artifact` is larger than {MAX_UPLOAD_BYTES // 2**20} MB.")
        key["filename"] = body.filename
        version = await service.save_artifact(
            **key, artifact=body.artifact, custom_metadata=body.custom_metadata
        )
        return _found(await service.get_artifact_version(**key, version=version), body.filename)

    @router.get(_ARTIFACT + "/versions/{version}/metadata", **_OPTIONS)
    async def describe_version(
        app_name: str, user_id: str, session_id: str, name: str, version: VersionOrLatest
    ) -> ArtifactVersion:
        service, key = await find(app_name, user_id, session_id)
        number = None if version == "latest" else version
        found = await service.get_artifact_version(**key, filename=name, version=number)
        return _found(found, name)

    @router.get(_ARTIFACT + "/versions/metadata", **_OPTIONS)
    async def describe_versions(
        app_name: str, user_id: str, session_id: str, name: str
    ) -> list[ArtifactVersion]:
        service, key = await find(app_name, user_id, session_id)
        return await service.list_artifact_versions(**key, filename=name)

    @router.get(_ARTIFACT + "/versions/{version}", **_OPTIONS)
    async def load_version(
        app_name: str, user_id: str, session_id: str, name: str, version: VersionOrLatest
    ) -> Part:
        number = None if version == "latest" else version
        return await load_artifact(app_name, user_id, session_id, name, number)

    @router.get(_ARTIFACT + "/versions", **_OPTIONS)
    async def list_versions(app_name: str, user_id: str, session_id: str, name: str) -> list[int]:
        service, key = await find(app_name, user_id, session_id)
        return await service.list_versions(**key, filename=name)

    @router.get(_ARTIFACT, **_OPTIONS)
    async def load_artifact(
        app_name: str, user_id: str, session_id: str, name: str, version: Version | None = None
    ) -> Part:
        service, key = await find(app_name, user_id, session_id)
        return _found(await service.load_artifact(**key, filename=name, version=version), name)

    @router.delete(_ARTIFACT, **_OPTIONS)
    async def delete_artifact(app_name: str, user_id: str, session_id: str, name: str) -> None:
        service, key = await find(app_name, user_id, session_id)
        await service.delete_artifact(**key, filename=name)


def _found(value: T | None, name: str) -> T:
    if value is None:
        raise ArtifactNotFoundError(name)
    return value
