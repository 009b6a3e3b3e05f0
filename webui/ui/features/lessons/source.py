"""A dialog with the files of a lesson's app."""

from pathlib import Path

from nicegui import ui

from webui.base.yaml_files import read_text
from webui.server.lessons.source import source_files
from webui.ui.core import kit
from webui.ui.render.i18n import t
from webui.ui.render.markdown import code


def show_source(app_dir: Path) -> None:
    def show(name: str) -> None:
        listing.set_content(code(read_text(app_dir / name), name.rpartition(".")[2]))

    names = [path.name for path in source_files(app_dir)]
    with kit.dialog(t("lessons.source_of", app=app_dir.name), wide=True):
        kit.select(
            t("lessons.file"), names, names[0], lambda event: show(event.value), "lesson-file"
        )
        listing = kit.testid(kit.html("").classes("lesson-source"), "lesson-source")
        ui.label(str(app_dir)).classes("small muted private")
    show(names[0])
