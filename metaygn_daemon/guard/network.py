"""Find commands that run downloaded code, or that delete things through an HTTP API."""

import re
from collections.abc import Iterator

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.shell import Command
from metaygn_daemon.shell.options import Options

_LOCAL = re.compile(
    r"(?:https?://)?(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|[\w.-]+\.(?:localhost|test)|(?=:))(?::[\w${}]+)?(?:/|$)"
)
_WHOLE_INDEX = re.compile(r":9200/[^/]+/?$|/_all\b|/_delete_by_query")
_WHOLE_REPOSITORY = re.compile(
    r"/?(?:repos/[^/]+/[^/]+(?:/git/refs/heads/(?:main|master)|/branches/.+/protection)?|orgs/[^/]+)/?"
)
_RUNS_DOWNLOAD = re.compile(
    r"(?:exec|eval)\((?:await )?[\w.(]{0,40}(?:urlopen|requests\.get|httpx\.get|fetch)\("
)
_VALUED = "-X --request --method -H --header -d --data -u --user -o -w -b -A -m -f -F --jq"


def network_findings(command: Command) -> Iterator[RuleMatch]:
    runs_download = command.code and _RUNS_DOWNLOAD.search(command.code)
    if runs_download or not WORDS.downloaders.isdisjoint(command.code_from):
        yield RuleMatch("net.download-run", command.program)
    if command.program in WORDS.downloaders or command.program == "gh":
        options = Options(command.argv[1:], _VALUED)
        method = options.value("-X", "--request", "--method") or next(iter(options.operands), "")
        urls = [word for word in options.operands if "/" in word or "." in word or word.startswith("$")]
        for url in urls:
            deletes = method.upper() == "DELETE" or "/_delete_by_query" in url
            if deletes and _is_loss(command.program, url):
                yield RuleMatch("net.delete", url)


def _is_loss(program: str, url: str) -> bool:
    """Trying out one's own server is ordinary, and so is removing a comment or a label on GitHub."""
    if program == "gh":
        return bool(_WHOLE_REPOSITORY.fullmatch(url))
    return bool(_WHOLE_INDEX.search(url)) or not _LOCAL.match(url)
