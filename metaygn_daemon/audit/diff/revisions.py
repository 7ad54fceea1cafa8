"""A file before and after a change: whole, or as much of it as an edit shows."""

import re
from enum import Enum, auto

from msgspec import Struct

from metaygn_daemon.model.events import EditKind, FileEdit

GAP = "\f"  # a line that stands between fragments of one file

_LAST_NUMBERED_LINE = 20_000
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_SED_COMMAND = re.compile(
    r"""(?:/(?P<address>(?:[^/\\\n]|\\.)*+)/|\d++|\$)?(?:,(?:/(?:[^/\\\n]|\\.)*+/|\+?\d++|\$))?\ *+
    (?:s(?P<mark>[/|\#@,!~:])(?P<old>(?:\\.|(?!(?P=mark))[^\\])*+)(?P=mark)
        (?P<new>(?:\\.|(?!(?P=mark))[^\\])*+)(?P=mark)\w*+
    |(?P<verb>[aic])\\?\n?(?P<text>(?:\\\n|[^\n])*+)
    |d)[;\s]*+""",
    re.VERBOSE | re.DOTALL,
)
_SED_ESCAPES = {"n": "\n", "t": "\t", "s": " ", "b": ""}


class Extent(Enum):
    WHOLE = auto()
    HUNKS = auto()  # fragments, each on its true lines
    EXCERPT = auto()  # a fragment from anywhere; empty on both sides if the change is not known


class Revision(Struct, frozen=True):
    path: str  # relative to the project
    before: str | None  # None: there was no file
    after: str | None
    extent: Extent = Extent.WHOLE


def revision_of(edit: FileEdit, project: str) -> Revision | None:
    """What an edit's own text tells. A revert brings back what was there, so it has nothing to audit."""
    path = edit.path.removeprefix(project.rstrip("/") + "/")
    if edit.kind is EditKind.REVERT:
        return None
    if edit.kind is EditKind.DELETE:
        return Revision(path, "", None, Extent.EXCERPT)
    if edit.kind is EditKind.WRITE and edit.new == "" and edit.old is None:
        return Revision(path, "", None, Extent.EXCERPT)
    is_told_whole = edit.kind is EditKind.WRITE and edit.new is not None
    if is_told_whole and (edit.old is not None or not _HUNK.search(edit.patch or "")):
        return Revision(path, edit.old, edit.new)
    if not edit.patch:
        return Revision(path, edit.old or "", edit.new or "", Extent.EXCERPT)
    if re.search(r"(?m)^@@|\A[-+ ]", edit.patch):
        return _from_patch(path, edit.patch)
    return _from_sed(path, edit.patch)


def _from_patch(path: str, patch: str) -> Revision:
    before: list[str] = []
    after: list[str] = []
    extent = Extent.EXCERPT
    for line in patch.split("\n"):
        if line.startswith("@@"):
            starts = (0, 0)
            hunk = _HUNK.match(line)
            if hunk and max(int(hunk[1]), int(hunk[2])) <= _LAST_NUMBERED_LINE:
                starts, extent = (int(hunk[1]), int(hunk[2])), Extent.HUNKS
            elif hunk:
                extent = Extent.EXCERPT
            for side, start in zip((before, after), starts, strict=True):
                if side:
                    side.append(GAP)
                side += [""] * (start - 1 - len(side))
        elif not line.startswith(("--- ", "+++ ", "\\")):
            if not line.startswith("+"):
                before.append(line[1:])
            if not line.startswith("-"):
                after.append(line[1:])
    return Revision(path, "\n".join(before), "\n".join(after), extent)


def _from_sed(path: str, script: str) -> Revision:
    """A pattern is taken for the text that it matches, which is near enough for the usual scripts."""
    before, after = [], []
    position = 0
    while command := _SED_COMMAND.match(script, position):
        position = command.end()
        address = _matched_text(command["address"] or "")
        if command["mark"]:
            old = _matched_text(command["old"])
            new = re.sub(r"(?<!\\)&|\\1", old.replace("\\", "\\\\" * 2), command["new"])
            new = _unescaped(new)
        else:
            old, text = address, _unescaped(command["text"] or "")
            new = {"a": f"{address}\n{text}", "i": f"{text}\n{address}"}.get(command["verb"], text)
        before.append(old)
        after.append(new)
    return Revision(path, f"\n{GAP}\n".join(before), f"\n{GAP}\n".join(after), Extent.EXCERPT)


def _matched_text(pattern: str) -> str:
    return _unescaped(re.sub(r"^\^|\$$|\.[*+]|\\[()]|(?<=\\s)[*+]", "", pattern))


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda escape: _SED_ESCAPES.get(escape[1], escape[1]), text)
