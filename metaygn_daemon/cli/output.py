"""Results go to stdout and messages to stderr, always as plain text."""

import sys
from typing import TYPE_CHECKING, Any

import click
import orjson

from metaygn_daemon.model.text import plain, plain_json

if TYPE_CHECKING:
    from rich.progress import Progress

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def show(text: str = "", **style: Any) -> None:
    click.secho(plain(text), **style)


def tell(text: str, **style: Any) -> None:
    click.secho(plain(text), err=True, **style)


def show_json(data: object) -> None:
    click.echo(plain_json(orjson.dumps(data)))


def show_json_lines(lines: bytes) -> None:
    """Whole lines that are encoded already."""
    sys.stdout.buffer.write(plain_json(lines))


def confirm(question: str, *, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise click.UsageError(plain(f"{question} Add --yes to go ahead."))
    click.confirm(plain(question), abort=True, err=True)


def progress_bar() -> "Progress":
    """Drawn on stderr while it runs, and only for a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
