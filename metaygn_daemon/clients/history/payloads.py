"""Files of recorded hook payloads, in which sessions and clients may be mixed."""

from collections.abc import Iterator
from pathlib import Path

from metaygn_daemon.clients import client_of, copilot, fields
from metaygn_daemon.clients.history.claude_code import TranscriptConverter
from metaygn_daemon.clients.history.items import Item, Spent, Transcript
from metaygn_daemon.clients.history.lines import Json, convert_lines

NAME = "payloads"
PATTERNS: tuple[str, ...] = ("*.jsonl",)


def usual_places() -> list[Path]:
    return []


def identify(path: Path, opening: Json) -> list[Transcript]:
    return [Transcript(NAME, path)]


def read(transcript: Transcript) -> Iterator[Item]:
    """A pipe cannot be identified beforehand, so it may also hold a Claude Code transcript."""
    converter = TranscriptConverter()
    copilots: set[str] = set()  # sessions, since only some of its payloads can be told from Claude Code's

    def convert(line: Json) -> Iterator[Item]:
        if "hook_event_name" not in line and "type" in line:
            yield from converter.convert(line)
            return
        client = copilot if fields.name(line, "session_id") in copilots else client_of(line)
        event = client.parse(line, fields.timestamp(line))
        if client is copilot:
            copilots.add(event.session_id)
        if event.usage:
            yield Spent(event.session_id, event.usage)
        yield event

    yield from convert_lines(transcript.path, convert, strict=True)
    yield from converter.finish()
