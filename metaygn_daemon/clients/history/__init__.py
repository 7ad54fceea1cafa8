"""The sessions that clients have left on disk. Each importer is a module shaped like `Importer`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

from msgspec.structs import replace

from metaygn_daemon.clients.history import claude_code, codex, copilot, gemini, opencode, payloads
from metaygn_daemon.clients.history.items import Damaged, Item, Transcript
from metaygn_daemon.clients.history.lines import opening_of


class Importer(Protocol):
    NAME: str
    PATTERNS: tuple[str, ...]  # of the names of its files

    def usual_places(self) -> list[Path]:
        """Where the client keeps its sessions on this machine. They need not exist."""

    def identify(self, path: Path, opening: dict[str, Any]) -> list[Transcript]:
        """The sessions in a file, if it is this client's. `opening` is its first line of JSON, if any."""

    def read(self, transcript: Transcript) -> Iterator[Item]:
        """What the hooks would have sent, in order. What it does not know is an item too, never an error."""


# A file belongs to the first that identifies it. The last takes any.
IMPORTERS: dict[str, Importer] = {
    copilot.NAME: copilot,
    opencode.NAME: opencode,
    codex.NAME: codex,
    gemini.NAME: gemini,
    claude_code.NAME: claude_code,
    payloads.NAME: payloads,
}


def usual_places() -> list[Path]:
    return [place for importer in IMPORTERS.values() for place in importer.usual_places() if place.exists()]


def find_transcripts(paths: Iterable[Path]) -> list[Transcript]:
    """Folders are searched. A subagent's transcript is left to be read with its parent's."""
    files = [file for path in paths for file in _files_in(path)]
    found = _with_subagents([transcript for file in files for transcript in _identify(file)])
    nested = {child for transcript in found for child in transcript.children}
    return [transcript for transcript in found if transcript.path not in nested]


def read_transcript(transcript: Transcript) -> Iterator[Item]:
    try:
        yield from IMPORTERS[transcript.importer].read(transcript)
    except OSError as error:
        yield Damaged(transcript.path, 0, error.strerror or str(error))


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    patterns = {pattern for importer in IMPORTERS.values() for pattern in importer.PATTERNS}
    return sorted({file for pattern in patterns for file in path.rglob(pattern) if file.is_file()})


def _identify(path: Path) -> list[Transcript]:
    opening = opening_of(path)
    return next(filter(None, (importer.identify(path, opening) for importer in IMPORTERS.values())))


def _with_subagents(transcripts: list[Transcript]) -> list[Transcript]:
    """Give each transcript that names a parent to the topmost of its ancestors that was found."""
    by_id = {transcript.session_id: transcript for transcript in transcripts if transcript.session_id}
    adopted: dict[Transcript, list[Path]] = {}
    for transcript in transcripts:
        ancestors = [transcript]
        while (parent := by_id.get(ancestors[-1].parent_id)) and parent not in ancestors:
            ancestors.append(parent)
        if len(ancestors) > 1:
            adopted.setdefault(ancestors[-1], []).append(transcript.path)
    return [replace(each, children=(*each.children, *adopted.get(each, ()))) for each in transcripts]
