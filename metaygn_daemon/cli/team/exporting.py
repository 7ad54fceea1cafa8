"""`metaygn team export`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click
import orjson

from metaygn_daemon.cli.output import tell
from metaygn_daemon.cli.team.common import repository_named, team_client
from metaygn_daemon.cli.writing import write_lines
from metaygn_daemon.model.episodes import Ending
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import counted, plain_json
from metaygn_daemon.store.trajectory_export import Filter
from metaygn_daemon.team import require_extra
from metaygn_daemon.trajectories import trl

if TYPE_CHECKING:
    from metaygn_daemon.team.export import Export


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["rl2f", *trl.FORMATS, "atif", "parquet"]),
    default="rl2f",
    show_default=True,
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A file, instead of stdout. For parquet, or for rl2f with a file a machine, an empty folder.",
)
@click.option(
    "--member", "members", metavar="ROLE", multiple=True, help="Only this member's. May be repeated."
)
@click.option("--project", help="Only this repository, by a folder or by its address.")
@click.option("--since", metavar="DATE", help="From this day or time (ISO 8601, UTC by default).")
@click.option("--until", metavar="DATE", help="Up to and including this day or time.")
@click.option(
    "--outcome",
    "outcomes",
    type=click.Choice([ending.value for ending in Ending]),
    multiple=True,
    help="Only episodes that ended so. May be repeated.",
)
@click.option("--max-chars", metavar="N", type=click.IntRange(min=1), help="As for `metaygn export`.")
@click.option("--tool-calls", is_flag=True, help="As for `metaygn export`.")
def export(
    form: str,
    output: Path | None,
    members: tuple[str, ...],
    project: str | None,
    since: str | None,
    until: str | None,
    outcomes: tuple[str, ...],
    max_chars: int | None,
    tool_calls: bool,
) -> None:
    """Write every member's trajectories, after verifying each machine's log against its key."""
    if form == "rl2f" and any((project, since, until, outcomes)):
        raise click.UsageError(
            "A log verifies only when it is whole. Filter another format, or use --member."
        )
    if (max_chars or tool_calls) and form not in trl.FORMATS:
        raise click.UsageError("--max-chars and --tool-calls need --format sft, kto or dpo.")
    if form == "parquet" and output is None:
        raise click.UsageError("Parquet needs a folder. Name one with -o.")
    with team_client() as client:
        from metaygn_daemon.team.export import Export, Wanted, training_rows

        times = Filter(since=since, until=until).as_recorded(client.log)
        wanted = Wanted(repository_named(project) if project else None, times.since, times.until, outcomes)
        job = Export(client, members, wanted)
        if output and form == "parquet":
            _write_parquet(job, output)
        elif output and output.is_dir() and form == "rl2f":
            _write_logs(job, output)
        elif form == "rl2f":
            write_lines((plain_json(line) for log in job.logs() for line in job.signed_lines(log)), output)
        else:
            make = training_rows(form, max_chars=max_chars, tool_calls=tool_calls)
            write_lines((_line(row) for log in job.logs() for row in job.rows_of(log, make)), output)
    rows = "" if form in ("rl2f", "parquet") else f" as {counted(job.rows, form + ' row')}"
    tell(f"Verified {counted(job.machines, 'log')}, and exported {counted(job.records, 'record')}{rows}.")
    if form == "rl2f" and job.machines > 1 and not (output and output.is_dir()):
        tell("`metaygn verify` takes one log at a time. For a file each, give -o an empty folder.")
    if not job.machines:
        tell("Nobody shares trajectories yet. That takes `metaygn team share --trajectories`.")


def _line(row: dict[str, Any]) -> bytes:
    return plain_json(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def _write_parquet(job: "Export", folder: Path) -> None:
    require_extra("pyarrow")
    from metaygn_daemon.team import parquet

    with _new_folder(folder) as draft:
        parquet.write(job, draft)


def _write_logs(job: "Export", folder: Path) -> None:
    with _new_folder(folder) as draft:
        for log in job.logs():
            name = f"{quote(log.machine.role, safe='')}-{log.machine.id}.jsonl"
            write_lines(job.signed_lines(log), draft / name)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """It appears whole or not at all, so that no reader takes a part of an export for all of it."""
    target = folder.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInputError(f"{folder} is not an empty folder. Empty it, or write somewhere else.")
    if not target.parent.is_dir():
        raise BadInputError(f"{folder.parent} is not a folder. Create it, or write somewhere else.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir(mode=0o700)
        yield draft
        draft.replace(target)
