"""The Rust compiler and Clippy, through cargo."""

import re
from collections.abc import Iterator

from metaygn_daemon.checks.arguments import Options
from metaygn_daemon.checks.findings import (
    COMPILE_ERROR,
    RawFailure,
    diagnostic,
)
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import (
    Ecosystem,
    Reading,
    Tool,
    diagnosed,
)
from metaygn_daemon.model.checks import CheckKind

_ERROR = Line(r"error(?:\[(E\d{4})\])?: (.*)\n *+--> ([^\s:]++):.*")
_SHORT_ERROR = Line(r"([^\s:]++)(?<=\.rs):\d+:\d+: error(?:\[(E\d{4})\])?: (.*)")
_BLOCK_END = Line(r"$|warning|error")
_LINT = re.compile(r"index\.html#(\w+)")
_GAVE_UP = Line(r"error: (?:could not compile .*?|aborting )(?:due to (\d{1,9}) previous errors?.*)?$")
_FINISHED = Line(r" *+Finished .* in \d")


def errors(text: str) -> Iterator[RawFailure]:
    for match, body in _ERROR.sections(text, _BLOCK_END):
        lint = _LINT.search(body)
        yield diagnostic(match[3], match[1] or (f"clippy::{lint[1]}" if lint else COMPILE_ERROR), match[2])
    for match in _SHORT_ERROR.all(text):
        # The short form appends the label that the long one draws under the code.
        yield diagnostic(match[1], match[2] or COMPILE_ERROR, match[3].partition(": ")[0])


def read(text: str) -> Reading | None:
    if gave_up := _GAVE_UP.last(text):
        return diagnosed(errors(text), int(gave_up[1] or 1))
    finished = any("target(s)" in match[0] for match in _FINISHED.all(text))
    return diagnosed(errors(text), 0 if finished else None)


PLAIN = "-j= --jobs= --target= --profile= --color= --message-format= --manifest-path= -D= -W= -A= -o="
NARROWING = "-p= --package= --lib --bins --bin= --test= --doc --example= --exclude="
VARIANT = "--features= -F= --no-default-features"
_OPTIONS = Options(plain=PLAIN, narrowing=NARROWING, variant=VARIANT)
BUILD = Tool(
    "cargo build",
    CheckKind.BUILD,
    ("cargo build", "cargo b", "cargo check", "cargo c", "rustc"),
    read,
    ("could not compile", "error[E"),
    _OPTIONS,
    silent=True,
    ecosystem=Ecosystem.RUST,
    compiles=True,
)
CLIPPY = Tool(
    "cargo clippy",
    CheckKind.LINT,
    ("cargo clippy",),
    read,
    (),
    _OPTIONS,
    ecosystem=Ecosystem.RUST,
    compiles=True,
    silent=True,
)
