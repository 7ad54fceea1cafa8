"""Check that an rl2f export is whole and unedited.

FILE is an export, the trajectories folder, or - for standard input. Needs no daemon and no database.
Exits 1 at the first bad line, and says why.
"""

import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import click
import msgspec

from metaygn_daemon.cli.output import json_option, show, show_json, tell
from metaygn_daemon.model.text import counted, decode_file
from metaygn_daemon.trajectories.checkpoints import Checkpoint, last_checkpoint
from metaygn_daemon.trajectories.lines import Line, read_lines
from metaygn_daemon.trajectories.verifier import Report, verify


def _public_key(_context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    if given is None:
        return None
    text = decode_file(Path(given).read_bytes(), given) if os.path.isfile(given) else given
    if not (found := re.fullmatch(r"ed25519:[0-9a-f]{64}", text.strip().lower())):
        raise click.BadParameter("give what `metaygn key` printed (ed25519:…), or a file that holds it.")
    return found[0]


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--key", callback=_public_key, help="What `metaygn key` printed, or a file that holds it.")
@click.option(
    "--extends",
    metavar="EARLIER",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also check that the log has only grown since this export.",
)
@json_option
def command(file: str, key: str | None, extends: Path | None, as_json: bool) -> None:
    earlier = last_checkpoint(extends) if extends else None
    report = verify(_lines(file), key, earlier)
    if as_json:
        show_json(msgspec.to_builtins(report))
    elif problem := report.problem:
        show(f"FAILED: {problem.file or file}, line {problem.line}: {problem.reason}.", fg="red")
        if re.search(r"[0-9a-f]{16}-\d{6}\.jsonl$", file):
            tell("This is one of the daemon's files. Give its folder to verify them together.")
    elif report.checkpoint:
        erased = f" and {report.erased:,} erased" if report.erased else ""
        show(
            f"OK: {counted(report.records, 'record')}{erased}, as of {report.checkpoint.timestamp}.",
            fg="green",
        )
        for note in _notes(report, report.checkpoint, earlier):
            show(note)
    sys.exit(0 if report.ok else 1)


def _lines(file: str) -> Iterator[Line]:
    if file == "-":
        yield from read_lines(cast(io.BufferedReader, sys.stdin.buffer), "standard input")
    elif os.path.isdir(file):
        from metaygn_daemon.store.trajectory_files import read_folder

        yield from read_folder(Path(file))
    else:
        with open(file, "rb") as stream:
            yield from read_lines(stream, file)


def _notes(report: Report, checkpoint: Checkpoint, earlier: Checkpoint | None) -> Iterator[str]:
    if report.demo_records:
        yield "These come from `metaygn demo`, not from real work."
    if checkpoint.selection:
        asked = msgspec.json.encode(checkpoint.selection.filter).decode()
        yield f"They were selected by {asked} from a log of {counted(checkpoint.size, 'entry', 'entries')}."
    if earlier:
        yield f"The log extends the checkpoint of {earlier.timestamp}."
    for signer in report.earlier_signers:
        fate = (
            "was lost: the next key vouches for its records"
            if signer in report.lost_signers
            else "was rotated"
        )
        yield f"An earlier key, {signer}, {fate}."
    if report.signer_checked:
        yield f"Signed by {report.signer}, which your key vouches for."
    else:
        yield f"Signed by {report.signer}. The signer was not checked: pass --key to check it."
