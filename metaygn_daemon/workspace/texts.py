"""Saved files as text. They are not redacted."""

from collections.abc import Iterable

from metaygn_daemon.checks.file_roles import is_named_as_test
from metaygn_daemon.model.errors import NotFoundError
from metaygn_daemon.workspace.history import History

LARGEST_TEXT = 400_000  # bytes; a larger file is generated, not written


def read_texts(history: History, contents: Iterable[str]) -> dict[str, str]:
    """By content id. Files that are binary, very large or not saved are left out."""
    found = history.contents.read(list(contents))
    return {content: as_text(data) for content, data in found.items() if is_text(data)}


def is_text(data: bytes) -> bool:
    return len(data) <= LARGEST_TEXT and b"\0" not in data


def as_text(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def test_files_in(history: History, snapshot: str) -> list[str]:
    try:
        return list(filter(is_named_as_test, history.files(snapshot)))
    except NotFoundError:
        return []
