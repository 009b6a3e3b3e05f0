"""`turnscope doctor`"""

from pathlib import Path

import click

from .options import model_option
from .terminal import ExitStatus, inert

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command(short_help="Check the settings, the model and the apps.")
@click.argument("directory", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
@model_option
@click.pass_context
def doctor(ctx: click.Context, directory: Path, model: str | None) -> None:
    """Check the settings, the model and the apps in DIR, and say what to fix."""
    import asyncio

    faults = asyncio.run(_print_findings(directory, model))
    click.echo(f"\n{faults or 'No'} {'fault' if faults == 1 else 'faults'} found.")
    ctx.exit(ExitStatus.FAILED if faults else 0)


async def _print_findings(directory: Path, model: str | None) -> int:
    import json

    from webui.base.paths import STATIC_DIR
    from webui.server.doctor.setup import check_folder

    words = json.loads((STATIC_DIR / "locales/en/doctor.json").read_text(encoding="utf-8"))
    faults = 0
    async for finding in check_folder(directory, model):
        level = click.style(f"{words[f'level.{finding.level}']:6}", fg=_COLOURS[finding.level])
        says = words[f"says.{finding.code}"].format(**finding.values)
        click.echo(f"{level} {words[f'check.{finding.check}']:12} {inert(says)}")
        faults += finding.level == "fault"
    return faults
