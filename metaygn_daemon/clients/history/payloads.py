"""Files of recorded hook payloads, in which sessions and clients may be mixed."""

from collections.abc import Iterator
from pathlib import Path

from metaygn_daemon.clients import client_of, fields
from metaygn_daemon.clients.history.claude_code import TranscriptConverter
from metaygn_daemon.clients.history.items import Item, Transcript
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

    def convert(line: Json) -> Iterator[Item]:
        if "hook_event_name" in line or "type" not in line:
            yield client_of(line).parse(line, fields.timestamp(line))
        else:
            yield from converter.convert(line)

    yield from convert_lines(transcript.path, convert, strict=True)
    yield from converter.finish()
