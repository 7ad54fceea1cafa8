"""Which lines a grep lets through."""

import re
from collections.abc import Iterable

import re2
from msgspec import Struct

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.script import Command

PROGRAMS = frozenset({"grep", "egrep", "fgrep", "rg"})

_VALUED = "-e --regexp -A -B -C -m --max-count -f --file"
_UNFORESEEABLE = ("-o", "--only-matching", "-l", "-L", "-q", "--quiet", "-m", "--max-count", "-f", "--file")
_MOST_CHOICES = 30
_QUIET = re2.Options()
_QUIET.log_errors = False
_BASIC_OPERATOR = re.compile(r"\\?[|(){}+?]|\\.")


class Search(Struct, frozen=True):
    choices: tuple[str, ...]  # regular expressions, any of which makes a match
    inverted: bool
    counts: bool

    def keeps(self, line: str) -> bool:
        return any(_matches(choice, line) for choice in self.choices) != self.inverted

    def matches_only(self, wanted: Iterable[str], unwanted: Iterable[str]) -> bool:
        """Whether each choice is there to match one of the `wanted` samples, and no other."""
        for choice in self.choices:
            if not any(_matches(choice, line) for line in wanted):
                return False
            if any(_matches(choice, line) for line in unwanted):
                return False
        return True


def search_of(command: Command) -> Search | None:
    """None where we cannot tell what it prints."""
    options = Options(command.argv[1:], _VALUED)
    patterns = options.values("-e", "--regexp") or options.operands[:1]
    if options.has(*_UNFORESEEABLE) or not patterns or len(patterns) > _MOST_CHOICES:
        return None
    if command.program == "fgrep" or options.has("-F", "--fixed-strings"):
        patterns = [re.escape(pattern) for pattern in patterns]
    elif command.program == "grep" and not options.has("-E", "-P", "--extended-regexp"):
        patterns = [_BASIC_OPERATOR.sub(_as_extended, pattern) for pattern in patterns]
    choices = [choice for pattern in patterns for choice in _choices(pattern)]
    if options.has("-w"):
        choices = [rf"\b(?:{choice})\b" for choice in choices]
    if options.has("-x"):
        choices = [rf"^(?:{choice})$" for choice in choices]
    if options.has("-i", "--ignore-case"):
        choices = [f"(?i){choice}" for choice in choices]
    if len(choices) > _MOST_CHOICES or not all(map(_is_valid, choices)):
        return None
    return Search(tuple(choices), options.has("-v", "--invert-match"), options.has("-c", "--count"))


def _as_extended(operator: re.Match[str]) -> str:
    """In a basic expression `\\|` is an operator and `|` a letter. In an extended one it is the reverse."""
    text = operator[0]
    if text in (r"\<", r"\>"):
        return r"\b"
    if text[-1] not in "|(){}+?":
        return text
    return text[1:] if len(text) == 2 else "\\" + text


def _choices(pattern: str) -> list[str]:
    """`^(a|b)` as `^a` and `^b`. A more intricate pattern stays whole."""
    group = re.fullmatch(r"(\^?)\(([^()]*)\)", pattern)
    anchor, body = (group[1], group[2]) if group else ("", pattern)
    if re.search(r"(?<!\\)[(\[]|\\\|", body):
        return [pattern]
    return [anchor + choice for choice in body.split("|")]


def _is_valid(pattern: str) -> bool:
    try:
        return len(pattern) < 500 and re2.compile(pattern, _QUIET) is not None
    except (re2.error, UnicodeError):
        return False


def _matches(pattern: str, line: str) -> bool:
    return re2.search(pattern, line.encode(errors="replace").decode(), _QUIET) is not None
