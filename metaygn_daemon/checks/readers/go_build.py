"""The Go compiler, go vet and golangci-lint, which share one form of message."""

import re
from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import (
    COMPILE_ERROR,
    USAGE,
    RawFailure,
    crash,
    diagnostic,
)
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import (
    Ecosystem,
    Reading,
    Targets,
    Tool,
    diagnosed,
)
from metaygn_daemon.model.checks import CheckKind

_MESSAGE = Line(r"(?:vet(?:\.exe)?: )?((?:[A-Z]:)?[^\s:]++)(?<=\.go):\d+:(?:\d+:)? (.*)")
_VET_COMPILE_ERROR = Line(r"vet(?:\.exe)?: ")
_LINTER = re.compile(r"(.*) \(([a-z][\w-]*)\)")
_ISSUES = Line(r"(\d{1,9}) issues?[.:]$")
_REFUSAL = Line(
    r"go: (?:cannot find main module|go\.mod file not found|updates to go\.mod needed|errors parsing"
    r"|inconsistent).*"
    r"|pattern \S+: .*|no Go files in .*|stat \S+: directory not found|package \S+ is not in (?:std|GOROOT).*"
    r"|no required module provides package .*|flag provided but not defined: .*|go: -race requires cgo.*"
)


def compile_errors(text: str, code: str = COMPILE_ERROR) -> Iterator[RawFailure]:
    if ".go:" in text:
        yield from (diagnostic(match[1], code, match[2]) for match in _MESSAGE.all(text))


def refusals(text: str) -> Iterator[RawFailure]:
    return (crash(USAGE, match[0].strip()) for match in _REFUSAL.all(text))


def read(text: str) -> Reading | None:
    # In `go build && go vet && go test`, these can only come from the other two.
    if _VET_COMPILE_ERROR.first(text) or "\n# [" in text:
        return None
    errors = (error for error in compile_errors(text) if not error.file.endswith("_test.go"))
    return diagnosed(chain(errors, refusals(text)))


def read_tests_build(text: str) -> Reading | None:
    return diagnosed(chain(compile_errors(text), refusals(text)))


def read_vet(text: str) -> Reading | None:
    code = COMPILE_ERROR if _VET_COMPILE_ERROR.first(text) else "vet"
    return diagnosed(chain(compile_errors(text, code), refusals(text)))


def read_golangci(text: str) -> Reading | None:
    issues = _ISSUES.last(text)
    labelled = ((match[1], _LINTER.fullmatch(match[2])) for match in _MESSAGE.all(text))
    findings = (diagnostic(file, said[2], said[1]) for file, said in labelled if said)
    return diagnosed(findings, int(issues[1]) if issues else None)


_BUILD_OPTIONS = Options(
    plain="-o= -ldflags= -gcflags= -mod= -p=", variant="-tags=", folder="-C=", default_target="."
)
BUILD = Tool(
    "go build",
    CheckKind.BUILD,
    ("go build",),
    read,
    (".go:",),
    _BUILD_OPTIONS,
    silent=True,
    ecosystem=Ecosystem.GO,
    targets=Targets.PACKAGES,
    compiles=True,
    skips_files=("_test.go",),
)
BUILD_TESTS = Tool(
    "go test -c",
    CheckKind.BUILD,
    ("go test -c",),
    read_tests_build,
    (),
    _BUILD_OPTIONS,
    silent=True,
    ecosystem=Ecosystem.GO,
    targets=Targets.PACKAGES,
    compiles=True,
)
VET = Tool(
    "go vet",
    CheckKind.LINT,
    ("go vet",),
    read_vet,
    (),
    _BUILD_OPTIONS,
    silent=True,
    ecosystem=Ecosystem.GO,
    targets=Targets.PACKAGES,
    compiles=True,
)
GOLANGCI = Tool(
    "golangci-lint",
    CheckKind.LINT,
    ("golangci-lint run",),
    read_golangci,
    marks=(".go:", " issues"),
    options=Options(
        plain="--timeout=",
        narrowing="-n --new --new-from-rev= -D= --disable= --enable-only=",
        variant="-c= --config= --build-tags=",
        default_target="./...",
    ),
    silent=True,
    ecosystem=Ecosystem.GO,
    targets=Targets.PACKAGES,
    failure_lines=("1 issues:",),
)
