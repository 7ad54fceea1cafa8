"""The layout of code that no grammar takes: fragments of an edit, broken files and other languages."""

import re

from metaygn_daemon.audit.diff.layout import Layout, Piece, Span, with_strings_hidden, without_comments

_LONGEST_STATEMENT = 40  # lines

_QUOTED = rb""""(?:[^"\\\n]|\\.){0,2000}+"|(?<![&<])'(?:[^'\\\n]|\\.){0,2000}+'"""
_TRIPLE_QUOTED = rb'''"""[^\f]*?(?:"""|(?=\f)|\Z)|\'\'\'[^\f]*?(?:\'\'\'|(?=\f)|\Z)'''
_HASH_TOKEN = re.compile(
    rb"(?P<comment>#.*|^=begin(?s:.*?)(?:^=end|\Z))|%b|%b" % (_TRIPLE_QUOTED, _QUOTED), re.M
)
_SLASH_TOKEN = re.compile(
    rb"(?P<comment>(?<![:\\])//.*|(?<![\w*/.])/\*[^\f]*?(?:\*/|(?=\f)|\Z)|^[ \t]*+\* .*)|%b|%b|`[^`\f]*+`"
    % (_TRIPLE_QUOTED, _QUOTED),
    re.M,
)
_HASH_SUFFIXES = {"py", "pyi", "rb", "sh", "ex", "exs"}
_BODY_OPENER = re.compile(rb"(?:=>|->|[\w)|]) \{$|\)\{$| do(?: \|[^|]*\|)?$")


def scan(source: bytes, suffix: str) -> Layout:
    comments: list[Span] = []
    strings: list[Span] = []
    for token in (_HASH_TOKEN if suffix in _HASH_SUFFIXES else _SLASH_TOKEN).finditer(source):
        (comments if token["comment"] else strings).append(token.span())
    code = with_strings_hidden(without_comments(source, comments), strings)
    return Layout(comments, strings, _pieces(code))


def _pieces(code: bytes) -> list[Piece]:
    """One for each line, except that a call which is spread over several is one."""
    pieces: list[Piece] = []
    unclosed = joined = 0
    for line in re.finditer(rb"[^\n]+", code):
        bare = line[0].strip(b" \t\r")
        if not bare:
            continue
        if bare == b"\f":
            pieces.append(Piece(line.start(), line.end(), -1))
            unclosed = 0
            continue
        continues = unclosed > 0 or bare.startswith(b".")
        if pieces and continues and pieces[-1].depth >= 0 and joined < _LONGEST_STATEMENT:
            pieces[-1] = pieces[-1]._replace(end=line.end())
            joined += 1
        else:
            indent = len(line[0]) - len(line[0].lstrip())
            pieces.append(Piece(line.start() + indent, line.end(), indent))
            unclosed = joined = 0
        unclosed += bare.count(b"(") - bare.count(b")")
        if _BODY_OPENER.search(bare[-80:]):
            unclosed = 0
    return pieces
