"""Ruff's linter and formatter, and flake8 and Pylint, whose messages look like its concise ones."""

from collections.abc import Iterator
from itertools import chain

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import RawFailure, diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import (
    Reading,
    Tool,
    diagnosed,
)
from metaygn_daemon.model.checks import CheckKind

_CODE = r"([A-Z]{1,5}\d{1,4}|invalid-syntax|SyntaxError)"
_CONCISE = Line(rf"([^\s:]++):\d+:\d+: {_CODE}:? (?:\[\*\] )?(.*)")
_FULL = Line(rf"{_CODE}:? (?:\[\*\] )?(.*)\n *+--> ([^\s:]++):")
_TOTAL = Line(r"Found (\d{1,9}) errors?(?: \(\d+ fixed, (\d{1,9}) remaining\))?\.$|All checks passed!$")
_UNFORMATTED = Line(r"[Ww]ould reformat:? (.*)|unformatted: .*\n *+--> ([^\s:]++):")
_FORMAT_TOTAL = Line(
    r"(\d{1,9}) files? would be reformatted|\d+ files? (?:already formatted|would be left unchanged)"
)


def read(text: str) -> Reading | None:
    total = _TOTAL.last(text)
    if (
        total and total[1] and ("\nChecked " in text or "━━" in text)
    ):  # Biome counts its errors in the same words
        return None
    full = (diagnostic(match[3], match[1], match[2]) for match in _FULL.all(text))
    return diagnosed(chain(full, _concise(text)), int(total[2] or total[1] or 0) if total else None)


def read_concise(text: str) -> Reading | None:
    return diagnosed(_concise(text))


def read_pylint(text: str) -> Reading | None:
    return read_concise(text) or diagnosed((), 0 if "has been rated at 10.00/10" in text else None)


def read_format(text: str) -> Reading | None:
    total = _FORMAT_TOTAL.last(text)
    files = (match[1] or match[2] for match in _UNFORMATTED.all(text))
    findings = (diagnostic(file, "format", "would be reformatted") for file in files)
    return diagnosed(findings, int(total[1] or 0) if total else None)


def _concise(text: str) -> Iterator[RawFailure]:
    return (diagnostic(*match.groups()) for match in _CONCISE.all(text))


_OPTIONS = Options(
    plain="--output-format= --line-length= --max-line-length= --target-version= --config= "
    "--rcfile= --format=",
    narrowing="--select= --ignore= --extend-ignore= --exclude= --disable= -E --errors-only",
    no_check="--watch --show-settings --show-files --add-noqa --fix-only --exit-zero",
    verbs="--check",
)
CHECK = Tool(
    "ruff",
    CheckKind.LINT,
    ("ruff check",),
    read,
    ("\nFound ", "All checks passed", "--> ", ".py:"),
    _OPTIONS,
    _TOTAL,
    failure_lines=("Found 1 error.",),
)
FORMAT = Tool(
    "ruff format",
    CheckKind.LINT,
    ("ruff format --check", "black --check"),
    read_format,
    ("reformat", "already formatted"),
    _OPTIONS,
)
FLAKE8 = Tool("flake8", CheckKind.LINT, ("flake8", "pycodestyle"), read_concise, (), _OPTIONS, silent=True)
PYLINT = Tool("pylint", CheckKind.LINT, ("pylint",), read_pylint, (), _OPTIONS)
