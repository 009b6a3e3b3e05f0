"""Where an app keeps its script."""

from pathlib import Path

SCRIPT_FILE = "demo.yaml"


def has_script(app_dir: Path) -> bool:
    return (app_dir / SCRIPT_FILE).is_file()
