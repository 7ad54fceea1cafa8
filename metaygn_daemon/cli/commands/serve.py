"""Run the daemon in the foreground."""

import click

from metaygn_daemon.cli.output import tell
from metaygn_daemon.store.home import Home


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="Listen here instead of on `daemon.port`.")
def command(port: int | None) -> None:
    from metaygn_daemon.server.daemon import serve

    serve(Home.locate(), port, tell)
