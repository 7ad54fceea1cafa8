"""What a file is for, judged by its path."""

import re
from pathlib import PurePosixPath

_CODE_SUFFIX = (
    r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|scala|groovy|rb|php|cs|fs|swift|c|cc|cpp|cxx|exs?|dart|sh)"
)
_TEST_NAME = re.compile(
    rf"""(?:(?:test|unittest)_.*|tests?|.*[._-](?:tests?|spec|cy)|.*[a-z0-9](?:Tests?|IT)
    |Test[A-Z].*){_CODE_SUFFIX}"""
)
_TEST_FOLDER = re.compile(r"tests?|specs?|__tests__|__snapshots__|e2e|testdata|.+\.\w*tests", re.IGNORECASE)
# Further up, a folder called "test" is more likely to hold the project than the project's tests.
_DEEPEST_TEST_FOLDER = 7
_SOURCE_FOLDERS = {"src", "lib", "app", "pkg", "cmd", "internal"}

_PROSE_SUFFIXES = {".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc", ".org", ".pdf"}
_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".avif"}
_PROSE_NAME = re.compile(
    r"(?:readme|licen[cs]e|copying|notice|authors|contributors|contributing|changelog|changes|history|news"
    r"|todo|notes|codeowners)(?:-[\w.-]*\d|-[a-z]+)?(?:\.txt)?",
    re.IGNORECASE,
)
_FIXTURE_FOLDERS = {"fixtures", "testdata", "__snapshots__", "snapshots", "golden"}
_SNAPSHOT = re.compile(
    r"\.(?:snap|ambr|golden|expected)$|\.(?:approved|verified|golden|expected)\.\w+$"
    r"|(?:^|/)(?:__snapshots__|goldens?)/|(?:^|/)(?:tests?|testdata|fixtures)/(?:[^/]+/){0,4}(?:expected|snapshots/)"
)
_GENERATED = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third_party|dist|\.venv|site-packages|__generated__)/"
    r"|(?:\.min\.js|\.pb\.go|_pb2\.pyi?|[._]gen(?:erated)?\.\w+|\.lock|-lock\.\w+)$"
)
_CODE_FILE = re.compile(rf"(?:{_CODE_SUFFIX}|\.(?:vue|svelte|h|hpp))$")


def is_test_file(path: str) -> bool:
    """Tests, and the helpers and data that live among them."""
    file = PurePosixPath(path)
    if is_named_as_test(path) or file.name == "conftest.py":
        return True
    for folder in reversed(file.parent.parts[-_DEEPEST_TEST_FOLDER:]):
        if _TEST_FOLDER.fullmatch(folder):
            return not is_prose(path)
        if folder in _SOURCE_FOLDERS:
            return False
    return False


def is_named_as_test(path: str) -> bool:
    return bool(_TEST_NAME.fullmatch(path.rpartition("/")[2][-255:]))


def is_prose(path: str) -> bool:
    """Documentation and pictures: changing them makes no check stale."""
    file = PurePosixPath(path)
    suffix = file.suffix.lower()
    if not _FIXTURE_FOLDERS.isdisjoint(file.parts):
        return False
    if suffix in _PROSE_SUFFIXES or suffix in _IMAGE_SUFFIXES or _PROSE_NAME.fullmatch(file.name[:255]):
        return True
    in_docs = not {"doc", "docs"}.isdisjoint(file.parts)
    return suffix == ".txt" and in_docs and not re.search("requirements|constraints|CMakeLists", file.name)


def is_snapshot(path: str) -> bool:
    """Recorded output that a test compares with."""
    return bool(_SNAPSHOT.search(path))


def is_generated(path: str) -> bool:
    """Written by a tool, or copied from another project."""
    return bool(_GENERATED.search(path))


def is_code(path: str) -> bool:
    """Source in a programming language, tests included."""
    return bool(_CODE_FILE.search(path))
