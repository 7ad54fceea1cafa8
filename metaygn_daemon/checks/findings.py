"""Failures as readers find them, and the signatures that name them across runs."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from itertools import islice

from msgspec import Struct

from metaygn_daemon.checks.lines import Line
from metaygn_daemon.model.checks import Failure
from metaygn_daemon.model.text import one_line, plain
from metaygn_daemon.privacy.redact import hide_known, redact

MOST_FAILURES = 50
ASSERTION = "AssertionError"  # any framework's failed expectation
COMPILE_ERROR = "CompileError"  # from a compiler that gives its errors no codes
PANIC = "panic"
TIMEOUT = "Timeout"
USAGE = "UsageError"  # the command asked for something that is not there

_MOST_FILES = 8
_LONGEST_TRACE = 6000
_VOLATILE = re.compile(
    r"/(?:tmp|var/folders|private/(?:tmp|var))/[^\s'\":]*"
    r"|\b(?:0x[0-9a-fA-F]+|(?=[a-f]{0,7}\d)[0-9a-f]{8}[0-9a-f-]{0,256}+\b)"
    r"|(?<![\w.])-?\d[\d.]*+(?: ?(?:[mµn]?s|seconds?|m\d[\d.]*s)\b)?"
)
_FILE_AND_LINE = re.compile(r"\.[A-Za-z]{1,6}(?=:\d|\", line \d|:line \d|\(\d+,\d+\)|:\[\d)")
_SOURCE_FILE = re.compile(r"\.(?:[cm]?[jt]sx?|rb)$")
_ERROR_NAME = re.compile(r"[\w:/@.-]{0,80}")
_COMPILER_CODE = re.compile(r"(?:E|CS)\d{4}")
_JDK_FRAME = Line(r"\tat (?:java|jdk|org\.junit|org\.opentest4j|org\.apache\.maven)\..*")
_PATH_BACKWARDS = re.compile(r"[^\s\"'(<:=,]+")
_NOT_THE_PROJECTS = re.compile(
    r"(?:site|dist)-packages/|node_modules/|/lib/python\d|^/usr/(?:lib|share|include|local)/"
    r"|/go/(?:src|pkg/mod)/|/libexec/|/rustc/|\.cargo/|/gems/|(?:^|/)vendor/|^//[^/]|_testmain\.go"
)


class RawFailure(Struct, frozen=True):
    identity: str  # stays the same while the failure does, whatever the verbosity
    subject: str = ""
    error: str = ""
    message: str = ""
    file: str = ""
    trace: str = ""  # text that names more files, as path:line
    innermost_first: bool = True  # the order of that trace


def failed_test(
    name: str, where: str = "", error: str = "", message: str = "", trace: str = ""
) -> RawFailure:
    """A test in the file or package `where`, which is no part of its identity as a pipe often cuts it off."""
    file = where if _SOURCE_FILE.search(where) else ""
    return RawFailure(name, f"{where}::{name}" if where else name, error, message, file, trace)


def diagnostic(file: str, code: str, message: str) -> RawFailure:
    file = file.removeprefix("./")
    return RawFailure(f"{base_name(file)} {steady(message)}", file, code, message, file)


def crash(error: str, message: str, trace: str = "", subject: str = "") -> RawFailure:
    """A failure outside any test, known by what it says."""
    return RawFailure(steady(message), subject, error, message, trace=trace)


def unloadable(file: str, error: str, message: str, trace: str) -> RawFailure:
    """A test file that failed before any of its tests could run."""
    return RawFailure(f"{base_name(file)} {steady(message)}", file, error, message, file, trace)


def is_compile_error(failure: Failure) -> bool:
    return failure.error == COMPILE_ERROR or bool(_COMPILER_CODE.fullmatch(failure.error))


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def steady(message: str) -> str:
    """A message without what changes from run to run: numbers, addresses, ids and temporary paths."""
    return " ".join(_VOLATILE.sub("#", message[:300]).split())


def failures_of(findings: Iterable[RawFailure]) -> tuple[Failure, ...]:
    """One failure for each distinct finding. Of several mentions of a test, the first with an error wins."""
    distinct: dict[tuple[str, str], RawFailure] = {}
    for finding in findings:
        key = finding.identity, finding.subject
        if key not in distinct or (finding.error and not distinct[key].error):
            distinct[key] = finding
    kept = list(distinct.values())[:MOST_FAILURES]
    namesakes = Counter(finding.identity for finding in kept)
    return tuple(_failure(finding, namesakes[finding.identity] > 1) for finding in kept)


def _failure(finding: RawFailure, has_namesake: bool) -> Failure:
    # Most tests fail on an assertion, so a mention whose error was cut off signs like one.
    error = "" if finding.error == ASSERTION else finding.error
    name = f"{finding.identity}\n{error}\n{finding.subject if has_namesake else ''}"
    return Failure(
        signature=blake2b(hide_known(name).encode(errors="replace"), digest_size=6).hexdigest(),
        subject=safe(finding.subject),
        error=finding.error if _ERROR_NAME.fullmatch(finding.error) else "",
        message=safe(finding.message),
        files=_files(finding),
    )


def safe(text: str) -> str:
    return one_line(redact(text), 300) if text else ""


def _files(finding: RawFailure) -> tuple[str, ...]:
    trace = finding.trace
    if len(trace) > _LONGEST_TRACE:
        trace = f"{trace[: _LONGEST_TRACE // 2]}\n{trace[-_LONGEST_TRACE // 2 :]}"
    if "\tat " in trace:
        trace = _JDK_FRAME.sub("", trace)
    paths = [_path_ending(trace, match.end()) for match in islice(_FILE_AND_LINE.finditer(trace), 60)]
    if not finding.innermost_first:
        paths.reverse()
    inward: list[str] = []
    for path in dict.fromkeys([*paths, finding.file]):
        spelt_before = any(path.endswith(f"/{seen}") or seen.endswith(f"/{path}") for seen in inward)
        if path and len(inward) < _MOST_FILES and not spelt_before and not _NOT_THE_PROJECTS.search(path):
            inward.append(plain(path))
    return tuple(reversed(inward))


def _path_ending(text: str, end: int) -> str:
    match = _PATH_BACKWARDS.match(text[max(end - 250, 0) : end][::-1])
    path = match[0][::-1] if match else ""
    return path[2:] if path.startswith(("///", "./")) else path
