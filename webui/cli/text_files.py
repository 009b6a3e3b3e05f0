"""Reads a person's text file for a command, and says how it was read if it is not Unicode."""

import codecs

import click

from .terminal import inert


def _checked_encoding(_: click.Context, __: click.Parameter, given: str | None) -> str | None:
    if given is None:
        return None
    try:
        "".encode(given)  # Unlike `lookup`, this refuses codecs that are not for text.
    except (LookupError, ValueError):
        raise click.BadParameter("give a name such as utf-8, gbk, big5 or cp1252.") from None
    return codecs.lookup(given).name


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_checked_encoding,
    help="Read the given text in this encoding, such as gbk, big5 or cp1252.",
)


def decoded_for_command(name: str, data: bytes, encoding: str | None) -> str:
    from webui.base.decoding import decode
    from webui.base.errors import SettingsError

    decoded = decode(name, data, encoding)
    if decoded.rival:
        readings = (
            f"as {each.encoding} it reads {' '.join(each.excerpts(1))!r}"
            for each in (decoded, decode(name, data, decoded.rival))
        )
        raise SettingsError(
            f"{name} is not Unicode, and its encoding is unclear: {', and '.join(readings)}.",
            remedy=f"Name it, as in --encoding {decoded.encoding}, or save the file as UTF-8.",
        )
    if not decoded.is_unicode:
        line = f"{name} is read as {decoded.encoding}: {' '.join(decoded.excerpts(1))!r}."
        click.echo(
            inert(f"{line} If that is garbled, name its encoding with --encoding."), err=True
        )
    return decoded.text
