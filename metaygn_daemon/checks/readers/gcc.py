"""gcc, clang and their linkers."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import COMPILE_ERROR, RawFailure, crash, diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.readers.languages import ERROR_LABEL, ERROR_MARKS
from metaygn_daemon.checks.reading import (
    Reading,
    Tool,
    diagnosed,
)
from metaygn_daemon.model.checks import CheckKind

_ERROR = Line(rf"([^\s:]++)(?<!\.py)(?<!\.rs)(?<!\.pyi)(?<!\.java):\d+:(?:\d+:)? {ERROR_LABEL}(.*)")
_LINKER = Line(
    r".*?(undefined reference to .*|multiple definition of [^;\n]*|undefined symbol: .*)"
    r"|(Undefined symbols for .*)"
)
_DRIVER = Line(r"(?:cc1\w*|gcc|g\+\+|clang\S*): (?:fatal )?error: (?!linker command)(.*)")
_FIRST_USE = " (first use in this function)"


def read(text: str) -> Reading | None:
    return diagnosed(_findings(text))


def _findings(text: str) -> Iterator[RawFailure]:
    for match in _ERROR.all(text):
        yield diagnostic(match[1], COMPILE_ERROR, match[2].removesuffix(_FIRST_USE))
    yield from (crash(COMPILE_ERROR, match[1]) for match in _DRIVER.all(text))
    if "ndefined " in text or "multiple definition" in text:
        yield from (crash("LinkError", match[1] or match[2]) for match in _LINKER.all(text))


TOOL = Tool(
    "cc",
    CheckKind.BUILD,
    ("gcc", "g++", "cc", "c++", "clang", "clang++"),
    read,
    marks=(*ERROR_MARKS, "ndefined "),
    options=Options(
        plain="-o= -I= -L= -l= -D= -x= -include= -isystem= -MF=", no_check="-E -dumpversion -dumpmachine"
    ),
    silent=True,
)
