"""Write the signed trajectories, or training data made from them.

rl2f is the signed log, which `metaygn verify` checks. sft, kto and dpo are TRL's conversational
datasets, and atif is the Agent Trajectory Interchange Format. tasks are the fixes that `metaygn prove`
proved, in SWE-bench's columns. All are JSON Lines.
"""

import os
import time
from pathlib import Path
from typing import get_args

import click

from metaygn_daemon.cli.api import find_daemon
from metaygn_daemon.cli.output import tell
from metaygn_daemon.cli.writing import write_lines
from metaygn_daemon.engine import sealing
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.text import counted, one_line, plain_json
from metaygn_daemon.store.home import Home
from metaygn_daemon.store.settings_file import load_settings
from metaygn_daemon.store.trajectories import TrajectoryLog, open_trajectories
from metaygn_daemon.store.trajectory_export import Export, Filter, Format
from metaygn_daemon.trajectories import trl
from metaygn_daemon.trajectories.checkpoints import last_checkpoint

SIGNING_SECONDS = 10
TRL_DEFAULT_CHARACTERS = 3000  # about 1,024 tokens of code and test output
PROBLEMS_TOLD = 10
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
@click.option(
    "--max-chars",
    metavar="N",
    type=click.IntRange(min=1),
    help="For sft, kto and dpo: shorten prompts until each row has at most N characters.",
)
@click.option(
    "--tool-calls", is_flag=True, help="For sft, kto and dpo: write actions as tool calls, not as text."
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
    max_chars: int | None,
    tool_calls: bool,
    demo: bool,
) -> None:
    if extends and form != "rl2f":
        raise click.UsageError("--extends needs --format rl2f, the only format with a checkpoint.")
    if (max_chars or tool_calls) and form not in trl.FORMATS:
        raise click.UsageError("--max-chars and --tool-calls need --format sft, kto or dpo.")
    folder = project and os.path.abspath(os.path.expanduser(project))
    wanted = Filter(project=folder, since=since, until=until, outcome=tuple(map(Ending, outcome)))
    earlier = last_checkpoint(extends) if extends else None
    home = Home.locate()
    with open_trajectories(home, load_settings(home).trajectories) as log:
        _finish_signing(log)
        export = Export(
            log, form, wanted, demo=demo, extends=earlier, max_chars=max_chars, tool_calls=tool_calls
        )
        write_lines(map(plain_json, export), output)
        if form == "tasks":
            _tell_of_tasks(export, filtered=wanted != Filter())
            return
        rows = f" as {counted(export.rows, form + ' row')}" if form != "rl2f" else ""
        tell(f"Exported {counted(export.records, 'record')}{rows}.")
        if not export.records:
            tell(_why_no_records(log, demo=demo, filtered=wanted != Filter()))
        elif export.trl:
            _tell_of_rows(export.trl, form)
        if not demo:
            _tell_what_is_left_out(log)


def _finish_signing(log: TrajectoryLog) -> None:
    """Of a task that has just ended, or that ended just before the daemon was killed."""
    if not find_daemon(log.home):
        while sealing.seal(log):
            pass
    deadline = time.monotonic() + SIGNING_SECONDS
    while log.released(1) and time.monotonic() < deadline:
        time.sleep(0.05)


def _why_no_records(log: TrajectoryLog, *, demo: bool, filtered: bool) -> str:
    if log.log(demo=demo).has_records() and filtered:
        return "No record matches the filters."
    if demo:
        return "There is no record of a demo. Run `metaygn demo`."
    return (
        "There is no record yet. One is signed when a task ends in which a check failed or a call was "
        "stopped. `metaygn replay --record` makes them from past sessions."
    )


def _tell_of_rows(rows: trl.Rows, form: str) -> None:
    if rows.shortened:
        tell(f"Shortened {counted(rows.shortened, 'prompt')}.")
    if rows.too_long:
        tell(f"Left out {counted(rows.too_long, 'row')} that cannot fit --max-chars with the answer whole.")
    if not rows.lengths:
        if not rows.too_long:
            tell(_WHY_NO_ROWS[form])
        return
    lengths = sorted(rows.lengths)
    median, most = lengths[len(lengths) // 2], lengths[len(lengths) * 9 // 10]
    tell(f"Characters in a row: median {median:,}, 90th percentile {most:,}, longest {lengths[-1]:,}.")
    long = sum(length > TRL_DEFAULT_CHARACTERS for length in lengths)
    if long:
        tell(
            f"TRL would cut or drop about {counted(long, 'row')} at its default of 1,024 tokens. "
            "Train with max_length=None."
        )


def _tell_of_tasks(export: Export, *, filtered: bool) -> None:
    unusable = export.unusable_fixes
    tell(f"Exported {counted(export.rows, 'task')}.")
    for fix in unusable[-PROBLEMS_TOLD:]:
        tell(f"Session {one_line(fix.session_id, 40)} gives none: {one_line(fix.problem or '', 200)}")
    if len(unusable) > PROBLEMS_TOLD:
        tell(f"Nor do {counted(len(unusable) - PROBLEMS_TOLD, 'earlier session')}.")
    if not (export.rows or unusable):
        which = " that matches the filters" if filtered else ""
        tell(f"No fix{which} has been proven. Run `metaygn prove` after a session that fixed something.")


def _tell_what_is_left_out(log: TrajectoryLog) -> None:
    if waiting := log.waiting():
        tell(f"{counted(waiting, 'more episode')} will be signed when the task in hand ends.")
    elif not log.log(demo=False).head().size and log.log(demo=True).head().size:
        tell("The demo's records are kept apart. To see them, add --demo.")
