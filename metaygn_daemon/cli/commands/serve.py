"""Run the daemon in the foreground."""

import importlib
import sys

import click

from metaygn_daemon.cli.output import tell
from metaygn_daemon.store.home import Home


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="Listen here instead of on `daemon.port`.")
def command(port: int | None) -> None:
    _import_structlog_without_rich()
    from metaygn_daemon.server.daemon import serve

    serve(Home.locate(), port, tell)


def _import_structlog_without_rich() -> None:
    """It would load Rich and Pygments, some megabytes, for a terminal that the daemon never writes to."""
    if "rich" in sys.modules:
        return
    sys.modules["rich"] = None  # type: ignore[assignment]  # which makes importing it fail
    try:
        importlib.import_module("structlog")
    finally:
        del sys.modules["rich"]
