"""Programs that died outside any test runner: tracebacks, panics and uncaught exceptions."""

from collections.abc import Sequence

from metaygn_daemon.checks.findings import PANIC, RawFailure, base_name, crash, steady
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.readers.exceptions import (
    go_panic,
    javascript_error,
    python_exception,
    rust_panic,
    thrown,
)
from metaygn_daemon.checks.reading import Reading
from metaygn_daemon.model.checks import Status

_PYTHON_FRAME = Line(r'[ |]*+File "[^"\n]*+", line \d+(?:, in (.*))?(?:\n {4}(.*))?')
_STACK_FRAME = Line(r"[ \t]++at \S.*(?::\d+|:line \d+)\)?(?: \{)?$")
_RUBY_ERROR = Line(r"[^\s:]++(?<=\.rb):\d+:in (?>.*?': )(.*) \((?:\w+::)*(\w+)\)$")
_PHP_ERROR = Line(r"(?:PHP )?(?:Fatal|Parse) error: +(?:Uncaught (?:\w+\\)*(\w+): )?(.*)")
_SIGNAL = Line(
    r".{0,120}?\b(Segmentation fault|Bus error|Aborted(?= +\(core)|Illegal instruction"
    r"|ERROR: \w+Sanitizer: [\w-]+)"
)
_LINES_AFTER_A_CRASH = 8


def read(text: str) -> Reading | None:
    """The reading is `concluded` when the crash was the program's end, and not something that it logged."""
    for reader in (_python, _go, _rust, _uncaught, _scripting, _signal):
        if found := reader(text):
            finding, was_fatal = found
            return Reading(Status.FAILED, (finding,), concluded=was_fatal)
    return None


def is_about(reading: Reading, targets: Sequence[str]) -> bool:
    """Whether the crash's trace names the program that these arguments start."""
    return bool(targets) and base_name(targets[0]) in reading.findings[0].trace


def _python(text: str) -> tuple[RawFailure, bool] | None:
    frame = _PYTHON_FRAME.last(text)
    error, message = python_exception(text[frame.start() :]) if frame else ("", "")
    if not (frame and error):
        return None
    start = max(text.rfind("Traceback (most recent", 0, frame.start()), 0)
    # A bare assertion is known by its source line.
    identity = f"{frame[1]} {steady(message or frame[2] or '')}"
    finding = RawFailure(identity, "", error, message or frame[2] or "", "", text[start : frame.end()], False)
    return finding, text.rstrip().count("\n", frame.end()) <= _LINES_AFTER_A_CRASH


def _go(text: str) -> tuple[RawFailure, bool] | None:
    panic = go_panic(text) if "\ngoroutine " in text else None
    return (crash(PANIC, *panic), True) if panic else None


def _rust(text: str) -> tuple[RawFailure, bool] | None:
    panic = rust_panic(text)
    return (crash(PANIC, *panic), "thread 'main'" in text) if panic else None


def _uncaught(text: str) -> tuple[RawFailure, bool] | None:
    """JavaScript, Java and .NET print the exception, then its stack."""
    frame = _STACK_FRAME.last(text)
    if not frame:
        return None
    error, message = thrown(text)
    if not error and "\nerror: " in text:
        error, message = javascript_error(text)
    was_fatal = "\nNode.js v" in text or text.rstrip().count("\n", frame.end()) <= _LINES_AFTER_A_CRASH
    return (crash(error, message, text), was_fatal) if error else None


def _scripting(text: str) -> tuple[RawFailure, bool] | None:
    if ruby := _RUBY_ERROR.first(text):
        return crash(ruby[2], ruby[1], text[ruby.start() :]), True
    if php := _PHP_ERROR.first(text):
        return crash(php[1] or "FatalError", php[2], text[php.start() :]), True
    return None


def _signal(text: str) -> tuple[RawFailure, bool] | None:
    suspect = any(word in text for word in ("Segmentation", "Bus error", "(core", "Illegal in", "Sanitizer"))
    match = _SIGNAL.first(text) if suspect else None
    return (crash("Signal", match[1], text[match.end() :]), True) if match else None
