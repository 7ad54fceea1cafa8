"""`metaygn memory ingest`."""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from metaygn_daemon.cli.memory.asking import TYPES, ask, project_option, report, tell_progress
from metaygn_daemon.cli.memory.batches import Batch
from metaygn_daemon.cli.memory.files import digest_of, find_files, read_entry, source_name
from metaygn_daemon.cli.output import json_option, progress_bar, tell
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import UndecodableError

_THREADS = 3
_FILES_PER_TASK = 25
_OUTCOMES = ("added", "updated", "unchanged", "duplicate", "skipped")
_LEFT_ALONE = {
    "edited": "it has changed, but entry {} was edited by hand. --force overwrites the edit",
    "deleted": "its entry was deleted. --force brings it back",
}


class _Ingest(NamedTuple):
    common: dict[str, Any]
    known: dict[str, str]
    encoding: str | None
    force: bool

    def send(self, files: list[Path]) -> Counter[str]:
        """Each batch is stored whole, so an interrupted run has nothing to repair."""
        outcomes: Counter[str] = Counter()
        batch = Batch(force=self.force)
        for path in files:
            try:
                source = {"source": source_name(path), "source_digest": digest_of(path)}
                if self.known.get(source["source"]) == source["source_digest"]:
                    outcomes["unchanged"] += 1
                    continue
                batch.add(read_entry(path, self.encoding) | source | self.common)
            except UndecodableError as error:
                tell(f"Skipped {error} Or give its --encoding, such as cp1252.")
                outcomes["undecodable"] += 1
            except (BadInputError, OSError) as error:
                tell(f"Skipped {source_name(path)}: {getattr(error, 'strerror', None) or error}.")
                outcomes["skipped"] += 1
            if batch.full:
                outcomes += _store(batch)
                batch = Batch(force=self.force)
        return outcomes + _store(batch)


def _store(batch: Batch) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    for entry, saved in zip(batch.entries, batch.send(), strict=True):
        outcome = saved["outcome"]
        if outcome in _LEFT_ALONE:
            tell(f"Skipped {entry['source']}: {_LEFT_ALONE[outcome].format(saved['id'])}.")
            outcome = "skipped"
        outcomes[outcome] += 1
    return outcomes


def _known_encoding(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    try:
        " ".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise click.BadParameter("give a text encoding, such as cp1252, cp1251 or gbk.") from None
    return name


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[PATH]...")
@click.option("--history", is_flag=True, help="Make an entry of each task in your agents' past sessions.")
@click.option("--type", type=TYPES, default="reference", show_default=True)
@click.option("--tag", "tags", multiple=True, help="Repeatable.")
@click.option("--ticket", default="")
@click.option("--domain", default="", help="One of `memory.domains`.")
@click.option("--encoding", callback=_known_encoding, help="Of text files that are not Unicode.")
@click.option(
    "--force", is_flag=True, help="Overwrite entries that were edited, and bring back deleted ones."
)
@project_option
@json_option
def ingest(
    paths: tuple[Path, ...], history: bool, encoding: str | None, force: bool, as_json: bool, **common: Any
) -> None:
    """Remember Markdown, text and transcripts.

    Each file becomes one entry. Run it again to resume or to pick up changes: unchanged files are skipped.
    With --history and no PATH, it finds the sessions that your coding agents have left on this machine.
    """
    if history:
        _ingest_history(paths, force=force, as_json=as_json)
        return
    if not paths:
        raise click.UsageError("Give a PATH, or --history.")
    if not (files := find_files(paths)):
        raise BadInputError(
            "found no Markdown, text or transcript there. Name a file to ingest another kind."
        )
    known = {} if force else ask("GET", "/sources", project=common["project"])["sources"]
    job = _Ingest(common, known, encoding, force)
    size = min(_FILES_PER_TASK, len(files) // _THREADS + 1)
    outcomes = Counter(dict.fromkeys(_OUTCOMES, 0))
    with progress_bar() as progress, ThreadPoolExecutor(_THREADS) as pool:
        bar = progress.add_task("Ingesting", total=len(files))
        for done in pool.map(job.send, (files[start : start + size] for start in range(0, len(files), size))):
            outcomes.update(done)
            progress.advance(bar, done.total())
    undecodable = outcomes.pop("undecodable", 0)
    outcomes["skipped"] += undecodable
    summary = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items() if count)
    report(dict(outcomes), f"Files: {summary}.", as_json=as_json)
    if outcomes["added"] or outcomes["updated"]:
        tell_progress()
    sys.exit(undecodable > 0 or outcomes["skipped"] == len(files))


def _ingest_history(paths: tuple[Path, ...], *, force: bool, as_json: bool) -> None:
    from metaygn_daemon.cli.memory.history import describe, ingest_history
    from metaygn_daemon.clients.history import find_transcripts, usual_places

    given = click.get_current_context().get_parameter_source
    for name in ("type", "tags", "ticket", "domain", "project", "encoding"):
        if given(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"--{name.rstrip('s')} is for files. Each session says what its entries are."
            )
    transcripts = find_transcripts(paths or usual_places())
    if not transcripts:
        raise BadInputError("found no coding agent's sessions. Name the folder that holds them.")
    outcomes = ingest_history(transcripts, force=force)
    report(dict(outcomes), describe(outcomes, len(transcripts)), as_json=as_json)
    if outcomes["added"]:
        tell_progress()
