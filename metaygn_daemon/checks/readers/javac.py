"""The Java and Kotlin compilers, alone or through Maven and Gradle."""

from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import COMPILE_ERROR, RawFailure, diagnostic
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.readers.languages import ERROR_LABEL
from metaygn_daemon.checks.reading import (
    Reading,
    Tool,
    diagnosed,
)
from metaygn_daemon.model.checks import CheckKind

_ERROR = Line(
    rf"(?::\w++)?([^\s:]++)(?<=\.java):\d+: {ERROR_LABEL}(.*)"
    r"|\[ERROR\] ([^\s:]++)(?<=\.java):\[\d+,\d+\] (?:error: )?(.*)"
    r"|e: (?:file://)?([^\s:]++)(?<=\.kt):\d+:\d+ (.*)"
)
_SYMBOL = Line(r"(?:\[ERROR\])? ++symbol: +(.*)")


def read(text: str) -> Reading | None:
    return diagnosed(_findings(text))


def _findings(text: str) -> Iterator[RawFailure]:
    for match, body in _ERROR.sections(text):
        file, message = (group for group in match.groups() if group is not None)
        symbol = _SYMBOL.first(body[:1000])
        yield diagnostic(file, COMPILE_ERROR, f"{message}: {symbol[1]}" if symbol else message)


TOOL = Tool(
    "javac",
    CheckKind.BUILD,
    ("javac",),
    read,
    marks=(".java:", ".kt:"),
    options=Options(plain="-d= -cp= -classpath= -sourcepath= --release= -encoding=", no_check="-version"),
    silent=True,
)
