"""Routes about the server itself, and the page that documents them all."""

import platform
from importlib import metadata, resources
from typing import Literal

from fastapi import APIRouter
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse

from webui.base.records import Record
from webui.hosting.errors import AppLoadError
from webui.hosting.project import Project

from ..host import Host


class AppDetails(Record):
    name: str
    root_agent_name: str
    description: str
    language: Literal["python"] = "python"
    is_computer_use: bool = False


def add_routes(router: APIRouter, host: Host) -> None:
    @router.get("/health", tags=["server"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @router.get("/version", tags=["server"])
    async def version() -> dict[str, str]:
        return {
            "version": metadata.version("turnscope"),
            "language": "python",
            "language_version": platform.python_version(),
        }

    @router.get("/list-apps", tags=["server"])
    async def list_apps(detailed: bool = False) -> list[str] | dict[str, list[AppDetails]]:
        """`detailed` loads every app. One that does not load is described by its error."""
        if not detailed:
            return list(host.projects)
        return {
            "apps": [
                await _details(project) for project in host.projects.values() if project.driver
            ]
        }

    @router.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return get_swagger_ui_html(
            title="Turnscope API",
            openapi_url="openapi.json",
            swagger_js_url="docs/swagger-ui-bundle.js",
            swagger_css_url="docs/swagger-ui.css",
            swagger_favicon_url="data:,",
            swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        )

    @router.get("/docs/{name}", include_in_schema=False)
    async def docs_asset(name: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> FileResponse:
        return FileResponse(str(resources.files("fastapi_offline") / "static" / name))


async def _details(project: Project) -> AppDetails:
    try:
        root = (await (project.app.load_promptly() if project.app else project.load())).root
    except AppLoadError as error:
        return AppDetails(name=project.name, root_agent_name="", description=str(error))
    return AppDetails(name=project.name, root_agent_name=root.name, description=root.description)
