"""Export and import, as JSON Lines with one entry on each."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import click
import msgspec
import orjson

from metaygn_daemon.cli.memory.asking import ask, entry_filters, project_named, report, tell_progress
from metaygn_daemon.cli.memory.batches import Batch, Json
from metaygn_daemon.cli.output import json_option, tell
from metaygn_daemon.memory.shapes import Record, parse_time
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.payloads import parse_json
from metaygn_daemon.model.text import counted, decode_file, plain_json
from metaygn_daemon.store.home import write_private

_FORMAT_VERSION = 1


class _Line(Record, kw_only=True):
    id: int | None = None
    format_version: int = _FORMAT_VERSION


@click.command()
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="[default: stdout]")
@entry_filters
def export(output: Path | None, **filters: Any) -> None:
    """Write entries as JSON Lines, for `import` or for other tools."""
    lines = [plain_json(orjson.dumps(entry)) + b"\n" for entry in _exported(filters)]
    if output and (output.is_file() or not output.exists()):
        write_private(output.resolve(), b"".join(lines))
    else:
        with click.open_file(output or "-", "wb") as stream:
            stream.writelines(lines)
    rest = " Add --all-projects for other projects too." if filters["project"] else ""
    tell(f"Exported {counted(len(lines), 'entry', 'entries')}.{rest}")


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--project", "-p", help="Put every entry in this project, instead of the one it came from.")
@json_option
def import_entries(file: BinaryIO, project: str | None, as_json: bool) -> None:
    """Read an export. Entries that are here already stay as they are."""
    lines = list(_checked(file))
    new_ids: dict[int | None, int] = {}
    outcomes = Counter({"added": 0, "duplicate": 0})
    entries: list[Json] = [
        msgspec.structs.asdict(line)
        | {"project": project_named(project) if project else line.project or project_named(None)}
        for line in lines
    ]
    # Ids differ here, so links wait for a second pass, in which each entry is the duplicate that brings them.
    for entry, saved in zip(entries, _send([entry | {"links": ()} for entry in entries]), strict=True):
        new_ids[entry["id"]] = saved["id"]
        outcomes[saved["outcome"]] += 1
    _send(
        [
            entry | {"links": [new_ids[old] for old in entry["links"] if old in new_ids]}
            for entry in entries
            if entry["links"]
        ]
    )
    added = counted(len(entries) - outcomes["duplicate"], "entry", "entries")
    report(dict(outcomes), f"Imported {added}; {outcomes['duplicate']:,} already here.", as_json=as_json)
    if outcomes["added"]:
        tell_progress()


def _exported(filters: dict[str, Any]) -> Iterator[Json]:
    cursor = 0
    while cursor is not None:
        page = ask("GET", "/export", cursor=cursor, **filters)
        for entry in page["entries"]:
            kept = {name: entry[name] for name in _Line.__struct_fields__ if entry.get(name) is not None}
            yield {"format_version": _FORMAT_VERSION} | kept
        cursor = page["next"]


def _checked(file: BinaryIO) -> Iterator[_Line]:
    """The whole file is checked before any of it is stored."""
    name = getattr(file, "name", "stdin")
    for number, text in enumerate(decode_file(file.read(), name).split("\n"), 1):
        if not text.strip():
            continue
        try:
            line = msgspec.convert(parse_json(text.encode()), _Line, strict=False)
            if line.format_version > _FORMAT_VERSION:
                raise BadInputError("a newer MetaYGN wrote it. Upgrade to import it")
            if not (line.title.strip() and line.content.strip()):
                raise BadInputError("an entry needs both a title and some content")
            if line.created_at:
                parse_time(line.created_at, "created_at")
        except (BadInputError, msgspec.ValidationError) as error:
            raise BadInputError(
                f"{name}, line {number}: {str(error).rstrip('.')}. Nothing was imported."
            ) from None
        yield line


def _send(entries: list[Json]) -> list[Json]:
    saved, batch = [], Batch()
    for entry in entries:
        batch.add(entry)
        if batch.full:
            saved += batch.send()
            batch = Batch()
    return saved + batch.send()


COMMANDS = (export, import_entries)
