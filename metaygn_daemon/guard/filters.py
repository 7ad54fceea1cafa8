"""What the later programs of a pipeline let through of a secret, or of a list of settings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from metaygn_daemon.shell.options import Options
from metaygn_daemon.shell.paths import name_of
from metaygn_daemon.shell.reading import GREPS, grep_options, hides_values

FEW_CHARACTERS = 12  # of a secret, which tell its kind and no more

_COPYING = ("base64", "cat", "tee", "sort", "uniq", "tr", "column", "less", *GREPS)
_WORD = re.compile(r"[A-Za-z]\w*")
_QUERY_WITHOUT_VALUES = re.compile(r"\b(?:keys|length)(?:\[\])?$|\.metadata(?:\.\w++){0,3}$")
_QUERY_OF_VARIABLES = re.compile(r"(?i)\.env")
_AWK_PRINTING_VALUES = re.compile(r"(?:/[^/]*+/)? ?(?:\{ ?print(?: \$(?:[02]|NF))? ?\})?")
_SED_KEEPING_VALUES = re.compile(r"/[^/]*+/p|s/\^/[^/]*+/")
_ADDRESS = re.compile(r"/([^/]*+)/")


class Search(NamedTuple):
    words: list[str]  # in capitals
    is_inverted: bool = False


def passes_on(argv: Sequence[str]) -> bool:
    """Whether values come out as they went in. A program that is not known is taken to use them up."""
    if hides_values(argv):
        return False
    match name_of(argv[0]):
        case "head" | "tail" | "cut":
            return _keeps_enough(argv)
        case "jq" | "yq":
            return not _QUERY_WITHOUT_VALUES.search(_program_text(argv))
        case "awk":
            return bool(_AWK_PRINTING_VALUES.fullmatch(_program_text(argv)))
        case "sed":
            return bool(_SED_KEEPING_VALUES.fullmatch(_program_text(argv)))
        case program:
            return program in _COPYING


def search_of(argv: Sequence[str]) -> Search | None:
    """What a filter picks settings by, if it does."""
    program = name_of(argv[0])
    if program in GREPS:
        options = grep_options(argv[1:])
        patterns = options.values("-e", "--regexp") or options.operands[:1]
        return Search(_words(" ".join(patterns)), options.has("-v", "--invert-match"))
    text = _program_text(argv)
    if program in ("awk", "sed") and (address := _ADDRESS.match(text)):
        return Search(_words(address[1]))
    if program in ("jq", "yq") and not _QUERY_OF_VARIABLES.search(text):
        return Search(_words(text))
    return None


def _keeps_enough(argv: Sequence[str]) -> bool:
    options = Options(argv[1:], "-c -f -d -n")
    if count := options.value("-c"):
        last = count.rpartition("-")[2]
        return not (last.isdecimal() and len(last) < 3 and int(last) <= FEW_CHARACTERS)
    return options.value("-f") != "1"


def _program_text(argv: Sequence[str]) -> str:
    return "".join(Options(argv[1:], "-F").operands[:1]).strip()


def _words(text: str) -> list[str]:
    return _WORD.findall(text.upper())
