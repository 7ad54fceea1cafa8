"""What the person and the model said in a session, without tool calls or thinking."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from metaygn_daemon.clients.history import claude_code, find_transcripts, read_transcript
from metaygn_daemon.clients.history.items import Damaged, Item
from metaygn_daemon.model.events import Event, EventKind

_ROLES = {EventKind.PROMPT: "user", EventKind.STOP: "assistant"}


class Said(NamedTuple):
    role: str
    text: str
    time: float | None


def conversation(path: Path) -> Iterator[Said | Damaged]:
    for transcript in find_transcripts([path]):
        items: Iterator[Item] = read_transcript(transcript)
        if transcript.importer == claude_code.NAME:
            items = claude_code.read_messages(path)
        for item in items:
            if isinstance(item, Damaged):
                yield item
            elif isinstance(item, Event) and item.kind in _ROLES and item.text:
                yield Said(_ROLES[item.kind], item.text, item.time)
