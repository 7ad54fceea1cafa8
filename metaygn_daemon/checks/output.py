"""A command's output, made ready for reading."""

import re
from itertools import islice

from metaygn_daemon.checks.lines import Line
from metaygn_daemon.model.text import without_escapes

# Readers see a bounded text, so their cost does not grow with the output. Verdicts come last.
_HEAD, _TAIL = 24_000, 72_000
_MOST_LINES = 3000
_MOST_RESCUED = 100
_GAP = "\n[… lines left out …]\n"
_LONG_LINE = Line(r"(.{500}).+")
_FAILING_LINE = re.compile(r"FAIL.{0,300}")
# What turbo, pnpm, mise, concurrently and docker compose put before each line of a task.
_TASK_PREFIX = Line(
    r"(?:[@\w./-]++[: ](?:test|lint|build|type-?check|check|ci|e2e)[\w:-]*:"
    r"|\[[a-z0-9/@][\w:./@-]*+\](?! ERROR task failed| \$ )|[\w.-]+-\d+ ++\|)(?: |$)"
)
# Anything but a task runner's chatter, and a tool's report of its progress.
_SAYS_SOMETHING = Line(
    r"(?![>$] |\[\S+\] \$ |npm (?:warn|notice) |(?:Finished|Done) in |Shell cwd was reset|yarn run v"
    r"|go: downloading | *+(?:Check|Checking|Linting|Compiling|Download|Downloading) \S++(?: v\d.*)?$"
    r"|(?:Installed|Resolved|Uninstalled|Audited) \d+ packages? in | *+Downloaded \S++$"
    r"|(?:Checked|Skipped) \d+ files?$|(?:real|user|sys)\t\d).*\S"
)


def tidy(output: str) -> str:
    """Plain lines of bounded number and length, each after a newline."""
    if len(output) > _HEAD + _TAIL:
        output = _abridged(output[:_HEAD], output[_HEAD:-_TAIL], output[-_TAIL:])
    text = without_escapes(output)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > _MOST_LINES:
        lines = text.split("\n")
        head, tail = _MOST_LINES // 4, _MOST_LINES // 4 - _MOST_LINES
        text = _abridged(*("\n".join(part) for part in (lines[:head], lines[head:tail], lines[tail:])))
    text = f"\n{text}\n"
    return _LONG_LINE.sub(r"\n\1", text) if _LONG_LINE.first(text) else text


def _abridged(head: str, middle: str, tail: str) -> str:
    """Of the middle, only lines that name a failure are kept."""
    rescued = (
        middle[max(match.start() - 40, 0) : match.start()].rpartition("\n")[2] + match[0]
        for match in islice(_FAILING_LINE.finditer(middle), _MOST_RESCUED)
    )
    return head + _GAP + "\n".join(rescued) + _GAP + tail


def is_blank(text: str) -> bool:
    return not _SAYS_SOMETHING.first(text)


def without_task_prefixes(text: str) -> str:
    return _TASK_PREFIX.sub("\n", text)
