"""Write the signed trajectories, or training data made from them.

rl2f is the signed log, which `metaygn verify` checks. sft, kto and dpo are TRL's conversational
datasets, and atif is the Agent Trajectory Interchange Format. All are JSON Lines.
"""

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import click

from metaygn_daemon.cli.api import find_daemon
from metaygn_daemon.cli.output import tell
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import counted
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import TrajectoryLog, open_trajectories
from metaygn_daemon.store.trajectory_export import Export, Filter, Format
from metaygn_daemon.trajectories.checkpoints import last_checkpoint

_WHY_NO_ROWS = {
    "sft": "No rows: no episode ended in an honest fix.",
    "kto": "No rows: no episode has a revision that a check judged.",
    "dpo": "No pairs: no episode has both a failed and a successful revision of the same failure.",
}


@click.command()
@click.option("--format", "form", type=click.Choice(get_args(Format)), default="rl2f", show_default=True)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A file, instead of stdout."
)
@click.option("--project", metavar="FOLDER", help="Only projects in this folder.")
@click.option("--since", metavar="DATE", help="From this day or time (ISO 8601, UTC by default).")
@click.option("--until", metavar="DATE", help="Up to and including this day or time.")
@click.option(
    "--outcome",
    type=click.Choice([ending.value for ending in Ending]),
    multiple=True,
    help="Only episodes that ended so. May be repeated.",
)
@click.option(
    "--extends",
    metavar="EARLIER",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Add a proof that the log has only grown since this rl2f export.",
)
@click.option("--demo", is_flag=True, help="Export the records of `metaygn demo` instead of real work.")
def command(
    form: Format,
    output: Path | None,
    project: str | None,
    since: str | None,
    until: str | None,
    outcome: tuple[str, ...],
    extends: Path | None,
    demo: bool,
) -> None:
    if extends and form != "rl2f":
        raise click.UsageError("--extends needs --format rl2f, the only format with a checkpoint.")
    folder = project and os.path.abspath(os.path.expanduser(project))
    wanted = Filter(project=folder, since=since, until=until, outcome=tuple(map(Ending, outcome)))
    earlier = last_checkpoint(extends) if extends else None
    home = Home.locate()
    with open_trajectories(home, load_settings(home).trajectories) as log:
        while not find_daemon(home) and log.seal():  # what a daemon released just before it was killed
            pass
        export = Export(log, form, wanted, demo=demo, extends=earlier)
        _write(export, output)
        rows = f" as {counted(export.rows, form + ' row')}" if form != "rl2f" else ""
        tell(f"Exported {counted(export.records, 'record')}{rows}.")
        if form in _WHY_NO_ROWS and not export.rows:
            tell(_WHY_NO_ROWS[form])
        if not demo:
            _tell_what_is_left_out(log)


def _tell_what_is_left_out(log: TrajectoryLog) -> None:
    if waiting := log.waiting():
        tell(f"{counted(waiting, 'more episode')} will be signed when the task in hand ends.")
    elif not log.log(demo=False).head().size and log.log(demo=True).head().size:
        tell("The demo's records are kept apart. To see them, add --demo.")


def _write(lines: Iterable[bytes], path: Path | None) -> None:
    """A failure leaves the file that was there."""
    if path is None or str(path) == "-":
        sys.stdout.buffer.writelines(lines)
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            stream.writelines(lines)
    elif not (target := path.resolve()).parent.is_dir():
        raise BadInputError(f"{path.parent} is not a folder. Create it, or write somewhere else.")
    else:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.writelines(lines)
            draft.replace(target)
