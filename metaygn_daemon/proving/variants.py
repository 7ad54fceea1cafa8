"""The contents that a proof runs a check on: two snapshots, and mixtures of their source and their tests."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from metaygn_daemon.audit.diff import Revision
from metaygn_daemon.audit.diff.changed_tests import ChangedTest, changed_tests
from metaygn_daemon.checks.file_roles import is_code, is_prose, is_snapshot, is_test_file
from metaygn_daemon.proving.surroundings import Surroundings
from metaygn_daemon.workspace.content_ids import mode_of, of_bytes
from metaygn_daemon.workspace.history import History

Files = Mapping[str, str]  # content ids, by path relative to the project

MOST_SPOILED = 200
SPOILED = b") MetaYGN's control run has spoiled this copy of the file.\n"  # no language parses it
# A runner reads these before any source, so spoiling one shows nothing about where the source comes from.
_BUILD_SCRIPT = re.compile(r"(?:^|/)(?:setup\.py|noxfile\.py|build\.rs|manage\.py|[^/]*\.config\.\w+)$|\.sh$")
_INLINE_TESTS = re.compile(
    rb"^#\[cfg\(test\)\]\s+(?:pub )?mod \w+ \{.*?(?:^\}\n?|\Z)", re.MULTILINE | re.DOTALL
)


def is_test_side(path: str) -> bool:
    """Whether a file goes with the tests, and not with the source. The path is relative to the project."""
    return is_test_file(path) or is_snapshot(path)


class Variants:
    def __init__(self, history: History, start: str, snapshot: str, surroundings: Surroundings) -> None:
        self._history = history
        self._left_out = tuple(f"{folder}/" for folder in surroundings.left_out)
        self._ignored = surroundings.ignored
        self._made: dict[str, bytes] = {}  # contents that no snapshot holds
        self.start, self.present = self.of_snapshot(start), self.of_snapshot(snapshot)
        self.changed = differing(self.start, self.present)

    def of_snapshot(self, name: str) -> Files:
        root_length = len(os.path.join(self._history.root, ""))
        files = {path[root_length:]: content for path, content in self._history.files(name).items()}
        return {path: content for path, content in files.items() if not path.startswith(self._left_out)}

    def read(self, contents: Iterable[str]) -> Iterable[tuple[str, bytes]]:
        """What was not saved is left out."""
        wanted = set(contents)
        yield from ((content, self._made[content]) for content in wanted & self._made.keys())
        yield from self._history.contents.read_each(wanted - self._made.keys())

    def read_present(self, path: str) -> bytes | None:
        content = self.present.get(path) or self._ignored.get(path)
        return self._history.contents.read([content]).get(content or "")

    @cached_property
    def without_source_change(self) -> Files:
        return self._mix(source=self.start, tests=self.present)

    @cached_property
    def with_original_tests(self) -> Files:
        return self._mix(source=self.present, tests=self.start)

    @property
    def has_source_change(self) -> bool:
        return not all(map(is_prose, differing(self.without_source_change, self.present)))

    @cached_property
    def to_spoil(self) -> list[str]:
        """The changed source if there is any, since that is what the proof is about."""
        changed = [path for path in self.changed if path in self.present and not is_prose(path)]
        source = [path for path in changed if _is_source(path)]
        if not (source or changed):
            source = sorted(filter(_is_source, self.present))
        return (source or changed or sorted(self.present))[:MOST_SPOILED]

    @cached_property
    def control(self) -> Files:
        return {**self.present, **dict.fromkeys(self.to_spoil, self._make(0o100755, SPOILED))}

    @cached_property
    def changed_tests(self) -> list[ChangedTest]:
        paths = [path for path in self.changed if is_test_file(path) or path.endswith(".rs")]
        sides = [files[path] for files in (self.start, self.present) for path in paths if path in files]
        texts = {content: data.decode(errors="replace") for content, data in self.read(sides)}
        return changed_tests(
            [
                Revision(path, texts.get(self.start.get(path, "")), texts.get(self.present.get(path, "")))
                for path in paths
            ]
        )

    def _mix(self, *, source: Files, tests: Files) -> Files:
        files = dict(source)
        for path in self.changed:
            if is_test_side(path):
                files.pop(path, None)
                if path in tests:
                    files[path] = tests[path]
            elif path.endswith(".rs") and path in source and path in tests:
                files[path] = self._with_inline_tests(source[path], tests[path])
        return files

    def _with_inline_tests(self, source: str, tests: str) -> str:
        """Rust keeps a file's tests in a module inside it."""
        data = dict(self.read([source, tests]))
        if source not in data or tests not in data:
            return source
        modules = _INLINE_TESTS.findall(data[tests])
        if modules == _INLINE_TESTS.findall(data[source]):
            return source
        code = _INLINE_TESTS.sub(b"", data[source])
        if code.strip() == _INLINE_TESTS.sub(b"", data[tests]).strip():
            return tests
        return self._make(mode_of(source), b"\n".join([code, *modules]))

    def _make(self, mode: int, data: bytes) -> str:
        content = of_bytes(mode, data)
        self._made[content] = data
        return content


def differing(first: Files, second: Files) -> list[str]:
    return sorted({path for path, _ in first.items() ^ second.items()})


def _is_source(path: str) -> bool:
    return is_code(path) and not is_test_side(path) and not _BUILD_SCRIPT.search(path)
