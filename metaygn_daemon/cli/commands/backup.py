"""Copy the databases, the signing key and the settings into one archive.

The daemon may keep running. The archive holds your private signing key, so keep it private.
`metaygn restore` puts it back. Snapshots of your projects' files are left out.
"""

import time
from pathlib import Path

import click

from metaygn_daemon.cli.output import show, tell
from metaygn_daemon.store.backup import back_up
from metaygn_daemon.store.home import Home


@click.command()
@click.argument("archive", required=False, type=click.Path(path_type=Path))
def command(archive: Path | None) -> None:
    if archive is None or archive.is_dir():
        archive = (archive or Path()) / time.strftime("metaygn-%Y%m%d-%H%M%S.tar.gz")
    names = back_up(Home.locate(), archive)
    show(str(archive))
    tell(f"Backed up {', '.join(names)}.")
