"""Exceptions as languages print them, for the readers of their test runners."""

import re

from metaygn_daemon.checks.findings import ASSERTION, TIMEOUT
from metaygn_daemon.checks.lines import Line, first_line, opening

_FRAME = Line(r'[ |]*+File "[^"\n]*+", line \d+')
_PYTHON_EXCEPTION = re.compile(
    r".*+(?:\n(?: +\|)?  (?! *\| \S).*+)*+\n(?: +\| )?((?:[\w<>]++\.)++\w++|_?[A-Z]\w*+)(?:: ?(.*))?\n"
)
_LATE_EXCEPTION = Line(r"([\w.]++)(?:(?<=Error)|(?<=Exception)): (.*)")
_THROWN = Line(
    r"[ \t]*+(?:Uncaught |Caused by: |Unhandled exception\. |Exception in thread \"[^\"\n]*+\" )?"
    r"(?:[\w$]++(?:\.|::|\\))*+((?=[A-Z])\w*(?:Error|Exception|Failure))(?: \[\w++\])?(?: ?: ?(.*)|$)"
)
_GO_PANIC = Line(r"(?:panic|fatal error): (.*)")
_RUST_PANIC = Line(r"thread '[^'\n]*+' (?:\(\d+\) )?(?:panicked at (.*)|has (overflowed its stack))")
_BUN_ERROR = Line(r"error: (.*)")
_TIMED_OUT = re.compile(r"(?:Test|Hook) timed out in |Exceeded timeout of |[Tt]imeout of \d+ms exceeded")
_EXPECTATION = re.compile(r"(?:error: )?expect(?:ed\b|\(|\.)", re.IGNORECASE)
_ASSERTIONS = frozenset(
    {
        "AssertionFailedError",
        "ComparisonFailure",
        "JestAssertionError",
        "AssertionException",
        "AssertFailedException",
    }
)


def python_exception(text: str) -> tuple[str, str]:
    """The type and message of the exception that ends the last traceback in the text."""
    frame = _FRAME.last(text)
    if not frame:
        return "", ""
    # Where stdout and stderr are merged, the program's own lines can come between.
    match = _PYTHON_EXCEPTION.match(text + "\n", frame.end())
    if not match or text.startswith("    ", match.end()):
        match = _LATE_EXCEPTION.first(text, frame.end()) or match
    return (match[1].rpartition(".")[2], match[2] or "") if match else ("", "")


def thrown(text: str) -> tuple[str, str]:
    """The type and message of the first exception, in languages that print it above its stack."""
    match = _THROWN.first(text)
    if not match:
        return "", ""
    message = match[2] or first_line(text[match.end() :])
    is_assertion = match[1] in _ASSERTIONS or (match[1] == "Error" and _EXPECTATION.match(message))
    if is_assertion or match[1] == ASSERTION:
        return ASSERTION, opening(text[match.start(2) if match[2] else match.end() :])
    return match[1], message


def javascript_error(text: str) -> tuple[str, str]:
    """The type and message of a JavaScript test's error, whether or not its runner prints a type."""
    said = first_line(text)
    error, message = ("", "") if _EXPECTATION.match(said) else thrown(text[:3000])
    if not error:
        bun = _BUN_ERROR.first(text)
        message = bun[1] if bun else said
        if _EXPECTATION.match(message):
            return ASSERTION, opening(text[bun.start(1) :] if bun else text)
        error = "Error" if message else ""
    return TIMEOUT if _TIMED_OUT.search(message) else error, message


def go_panic(text: str) -> tuple[str, str] | None:
    """The message and the stack of a Go panic."""
    match = _GO_PANIC.first(text)
    return (match[1].partition(" [recovered")[0], text[match.end() :]) if match else None


def rust_panic(text: str) -> tuple[str, str] | None:
    """The message and the place of a Rust panic."""
    match = _RUST_PANIC.first(text)
    if not match:
        return None
    place = match[1] or ""
    return opening(text[match.end() :]) if place.endswith(":") else place or match[2], f" {place}"
