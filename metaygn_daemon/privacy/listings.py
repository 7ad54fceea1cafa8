"""Find the lines of credential files in what other programs show of them."""

import re
from typing import Any

from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.privacy.rule import REDACTED, Rule, Span, fake

_HUNKS = re.compile(rb"[^\n]*+(?:\n(?!--- (?:a/|/dev/null))(?:[ +\\-]|@@ )[^\n]*+)++")
_DATA = re.compile(rb"(?m)^[ +-]?(?:data|stringData):\r?\n[ +-]?[ ]++(\S[^\n]*+(?:\n[ +-]?[ ][ ][^\n]*+)*+)")
_NEAR = 1000  # characters between a manifest's kind and its data


def _found_line(match: Any) -> Span | None:
    is_hidden = match[2].startswith(REDACTED.encode())
    path = match[1].decode().replace("\\", "/")
    return match.span(2) if is_credential_file(path) and not is_hidden else None


def _changed_lines(match: Any) -> Span | None:
    names = (name.decode() for name in (match[1], match[2]))
    if not any(map(is_credential_file, names)):
        return None
    hunks = _HUNKS.match(match.string, match.end())  # git ends the heading with an earlier line of the file
    if hunks is None or hunks[0].strip() == REDACTED.encode():
        return None
    return hunks.start() + 1, hunks.end()


def _manifest_data(match: Any) -> Span | None:
    """`kubectl` puts the data before the kind, and people put it after."""
    data = match.string
    before = data[max(0, match.start() - _NEAR) : match.start()].rpartition(b"\n---")[2]
    after = data[match.end() : match.end() + _NEAR].partition(b"\n---")[0]
    found = _DATA.search(data, match.start() - len(before), match.end() + len(after))
    if found is None or found[1] == REDACTED.encode() or b"{{" in found[1]:
        return None
    return (_DATA.match(data, found.start()) or found).span(1)


LISTINGS = (
    Rule(
        "line found in a credential file",
        r"(?m)^(?:[^\s:]+:)??"  # a drive or a revision
        r"((?:[^\s:]*[/\\])?(?:\.[\w.-]*?|[\w.-]+\.env|credentials(?:\.json)?))(?::\d+:|-\d+-|:)[ \t#]*"
        r"""(?:export +)?"?[A-Za-z_][\w.-]*"? ?[=:] ?([^\r\n]+)""",
        hides=(
            "api/.env:COLOUR=swordfish",
            ".env.local-4-export COLOUR=swordfish",
            "HEAD~2:.env:COLOUR=swordfish",
            r"C:\shop\.env:3:COLOUR=swordfish",
        ),
        spares=(".env.example:3:COLOUR=blue", ".gitlab-ci.yml:3:stage: test", ".env:3:COLOUR="),
        narrow=_found_line,
        cue=r"(?:\.env[\w.-]*|\.vars|rc|credentials(?:\.json)?)(?::|-\d)",
    ),
    Rule(
        "diff of a credential file",
        r"(?m)^--- ([^\t\r\n]+)[^\n]*\n\+\+\+ ([^\t\r\n]+)[^\n]*\n@@ [-+\d, ]+ @@",
        hides=("--- a/.env\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-PORT=80\n-COLOUR=swordfish",),
        spares=("--- a/.env.example\n+++ b/.env.example\n@@ -1 +1 @@\n-PORT=80\n+PORT=81",),
        narrow=_changed_lines,
        cue=r"\n@@ -",
    ),
    Rule(
        "Kubernetes secret",
        r"(?m)^[ +-]?kind: Secret\r?$",
        hides=(
            f"kind: Secret\ndata:\n  url: {fake(20)}\n  user: {fake(8)}",
            "data:\n  a: swordfish\nkind: Secret",
        ),
        spares=("kind: Secret\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  colour: blue",),
        narrow=_manifest_data,
    ),
)
