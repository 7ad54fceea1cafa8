"""Put back an archive from `metaygn backup`.

The files that it replaces are renamed, not deleted. A running daemon is stopped first and started again.
If the archive holds what you have forgotten or erased since, it says so.
"""

import shlex
from pathlib import Path

import click

from metaygn_daemon.cli import lifecycle
from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.server.daemon import only_instance
from metaygn_daemon.store.backup import restore
from metaygn_daemon.store.forgotten import Revived
from metaygn_daemon.store.home import Home


@click.command()
@click.argument("archive", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(archive: Path) -> None:
    home = Home.locate()
    was_running = lifecycle.stop(home)
    try:
        with only_instance(home):  # or a hook could start a daemon on half of it
            restored = restore(home, archive)
    finally:
        if was_running:
            lifecycle.ensure_running(home)
    show(f"Restored {archive}.")
    for path in restored.replaced:
        show(f"Kept what it replaced as {path}")
    _warn_of(restored.revived)


def _warn_of(revived: Revived) -> None:
    commands = [["forget", "--project", project] for project in revived.projects]
    commands += [["forget", session] for session in revived.sessions]
    if revived.records:
        commands.append(["erase", *revived.records])
    if commands:
        tell("This has brought back what you removed after the backup. To remove it again, run:", fg="yellow")
    for words in commands:
        tell(f"  metaygn {shlex.join(words)}")
