"""Check the whole setup, and give each fault with its remedy.

It sends real events through the installed hooks. Exits 1 if it finds a fault.

With --secrets it looks for secrets in what is stored instead, and offers to erase them. It also searches
each COPY (a backup or an export), and the backups in this folder. It never prints a secret.
"""

import platform
import sys
from pathlib import Path

import click

from metaygn_daemon import __version__
from metaygn_daemon.cli.doctor import examine
from metaygn_daemon.cli.doctor.finding import Level
from metaygn_daemon.cli.doctor.secrets import search_and_erase
from metaygn_daemon.cli.output import json_option, show, show_json
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home

_COLOURS = {Level.OK: "green", Level.NOTE: "yellow", Level.FAULT: "red"}


@click.command()
@click.argument("copies", metavar="[COPY]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--secrets", is_flag=True, help="Look for stored secrets, by today's rules.")
@click.option("--yes", is_flag=True, help="Erase them without asking.")
@json_option
def command(copies: tuple[Path, ...], secrets: bool, yes: bool, as_json: bool) -> None:
    if secrets:
        sys.exit(0 if search_and_erase(Home.locate(), copies, yes=yes, as_json=as_json) else 1)
    if copies or yes:
        raise click.UsageError("COPY and --yes go with --secrets.")
    findings = []
    for finding in examine(Home.locate()):
        findings.append(finding)
        if not as_json:
            show(f"{finding.level:<6}{finding.check:<13}{finding.text}", fg=_COLOURS[finding.level])
    faults = sum(finding.level is Level.FAULT for finding in findings)
    if as_json:
        versions = {"version": __version__, "python": platform.python_version(), "platform": sys.platform}
        show_json({"ok": not faults, **versions, "findings": [finding._asdict() for finding in findings]})
    else:
        show(f"\n{counted(faults, 'fault')}." if faults else "\nNo faults.")
    sys.exit(1 if faults else 0)
