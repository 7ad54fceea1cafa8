"""Reading files of recorded hook payloads, and Claude Code transcripts, as events."""

import heapq
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from metaygn_daemon.clients import Client, claude_code, client_of, fields
from metaygn_daemon.clients.claude_transcript import TranscriptConverter, spoken, subagent_transcripts
from metaygn_daemon.model.effects import UsageReport
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.events import Event
from metaygn_daemon.model.payloads import parse_object
from metaygn_daemon.model.text import encoding_of


class Recorded(NamedTuple):
    client: Client
    event: Event


class Spent(NamedTuple):
    session_id: str
    report: UsageReport


class Damaged(NamedTuple):
    path: Path
    line: int
    problem: str


class Said(NamedTuple):
    role: str
    text: str
    time: float | None


class _Line(NamedTuple):
    path: Path
    number: int
    content: dict[str, Any] | BadInputError


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """Folders are searched. A subagent's transcript is left to be read with its parent's."""
    files = [file for path in paths for file in (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path])]
    nested = {child for file in files for child in subagent_transcripts(file)}
    return [file for file in files if file not in nested]


def read_recording(path: Path, advance: Callable[[int], None]) -> Iterator[Recorded | Spent | Damaged]:
    """`advance` is told how many bytes each line of `path` took."""
    lines = _lines(path, advance)
    if children := subagent_transcripts(path):
        lines = heapq.merge(lines, *(list(_lines(child)) for child in children), key=_time)
    retelling = TranscriptConverter()
    for line in lines:
        try:
            yield from _read_line(line.content, retelling)
        except BadInputError as error:
            yield Damaged(line.path, line.number, str(error))
    for payload in retelling.finish():
        yield _recorded(claude_code, payload)


def conversation(path: Path, unreadable: Callable[[int], None] = lambda _: None) -> Iterator[Said]:
    """What the person and the model said, without tool calls or thinking. `unreadable` gets line numbers."""
    for _, number, content in _lines(path):
        if isinstance(content, BadInputError):
            unreadable(number)
            continue
        if "hook_event_name" not in content:
            said = spoken(content)
        elif prompt := fields.text(content, "prompt"):
            said = ("user", prompt)
        else:
            said = ("assistant", fields.text(content, "last_assistant_message"))
        if said and said[1] and not said[1].startswith("<task-notification>"):
            yield Said(*said, fields.timestamp(content))


def _read_line(
    content: dict[str, Any] | BadInputError, retelling: TranscriptConverter
) -> Iterator[Recorded | Spent]:
    if isinstance(content, BadInputError):
        raise content
    if "hook_event_name" in content or "type" not in content:
        yield _recorded(client_of(content), content)
        return
    if (report := claude_code.usage_in(content)) and (session_id := fields.name(content, "sessionId")):
        yield Spent(session_id, report)
    for payload in retelling.feed(content):
        yield _recorded(claude_code, payload)


def _recorded(client: Client, payload: dict[str, Any]) -> Recorded:
    return Recorded(client, client.parse(payload, fields.timestamp(payload)))


def _lines(path: Path, advance: Callable[[int], None] = lambda _: None) -> Iterator[_Line]:
    with path.open("rb") as file:
        encoding = encoding_of(file.peek(4)[:4])
        for number, text in enumerate(io.TextIOWrapper(file, encoding, errors="replace"), 1):
            advance(len(text))
            if text.isspace():
                continue
            try:
                yield _Line(path, number, parse_object(text.encode()))
            except BadInputError as error:
                yield _Line(path, number, error)


def _time(line: _Line) -> float:
    return (fields.timestamp(line.content) if isinstance(line.content, dict) else None) or 0
