"""Notes, documents and transcripts on disk, as entries."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from metaygn_daemon.cli.output import tell
from metaygn_daemon.memory.shapes import LONGEST_TEXT
from metaygn_daemon.memory.text.chunks import title_of
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.text import counted, decode_file, one_line, plain
from metaygn_daemon.privacy.files import is_credential_file

_TRANSCRIPT = ".jsonl"
_SUFFIXES = {".md", ".markdown", ".mdx", ".txt", ".text", ".rst", _TRANSCRIPT}
_NOT_NOTES = {"node_modules", "site-packages", "venv", "__pycache__"}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f\ufffd]")
_SAMPLE = 8192


class _Read(NamedTuple):
    title: str
    content: str
    time: float | None = None


def find_files(paths: Iterable[Path]) -> list[Path]:
    """A file that is named is always taken. In a folder, only notes are, and none that is hidden."""
    found = (file for path in paths for file in (_walk(path) if path.is_dir() else [path]))
    return list(dict.fromkeys(map(_followed, found)))


def source_name(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def digest_of(path: Path) -> str:
    """The error says why the file is not to be read at all."""
    if is_credential_file(str(path)):
        raise BadInputError("it is a credential file")
    if not path.is_file():
        raise BadInputError("it is not a regular file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_entry(path: Path, encoding: str | None) -> dict[str, Any]:
    """The error says why the file cannot be an entry."""
    if path.suffix.lower() == _TRANSCRIPT:
        title, content, time = _transcript(path)
    else:
        title, content, time = _document(path, encoding)
    if not content.strip():
        raise BadInputError("it is empty")
    if len(content.encode()) > LONGEST_TEXT:
        raise _too_large()
    name = source_name(Path(path.name))
    created = datetime.fromtimestamp(time or path.stat().st_mtime, UTC)
    return {"title": one_line(title, 120) or name, "content": content, "created_at": created.isoformat()}


def _followed(path: Path) -> Path:
    """A link that is named like a credential file keeps its name, so as to be refused by it."""
    return path.absolute() if is_credential_file(str(path.absolute())) else path.resolve()


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_NOTES)
        files = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if file.suffix.lower() in _SUFFIXES)


def _document(path: Path, encoding: str | None) -> _Read:
    with path.open("rb") as file:
        data = file.read(2 * LONGEST_TEXT + 1)
    sample = data[:_SAMPLE].decode(encoding or json.detect_encoding(data), errors="ignore")
    is_mostly_text = len(_CONTROL.findall(sample)) <= max(1, len(sample) // 50)
    if "\0" in sample or not is_mostly_text or sample.startswith("%PDF-"):
        raise BadInputError("it is a binary file")
    if len(data) > 2 * LONGEST_TEXT:
        raise _too_large()
    text = decode_file(data, source_name(path), encoding)
    return _Read(title_of(text[:_SAMPLE]), text)


def _transcript(path: Path) -> _Read:
    """Each prompt opens a section, which holds the answers to it. Tool calls are left out."""
    from metaygn_daemon.clients.history.conversation import Said, conversation

    title, began, parts = "", None, []
    damaged: list[int] = []
    for said in conversation(path):
        if not isinstance(said, Said):
            damaged.append(said.line)
            continue
        began = began or said.time
        if said.role == "user":
            title = title or said.text
            parts.append(f"# {one_line(said.text, 80)}")
        parts.append(f"{said.role.capitalize()}: {plain(said.text)}")
    if not parts:
        raise BadInputError("it holds no conversation")
    if damaged:
        lines = counted(len(damaged), "unreadable line")
        tell(f"Left out {lines} of {source_name(path)}, starting at line {damaged[0]}.")
    return _Read(title, "\n\n".join(parts), began)


def _too_large() -> BadInputError:
    return BadInputError(f"it has more than {LONGEST_TEXT // 1_000_000} MB of text; split it")
