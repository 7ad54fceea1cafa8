"""Whether a command names another machine. One that does is never repeated to an agent as advice."""

import re

_ADDRESS = re.compile(
    r"://(?!(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:[/\s\"']|$))"
    r"|(?<![\w./@-])(?:[\w-]{1,63}@)?(?:[\w-]{1,63}\.){1,8}(?:[a-z]{2,24}|\d{1,3})(?::\d+)?[/:]\w"
    r"|\b(?:github|gitlab|bitbucket):\w"
)
_FETCHER = re.compile(r"\b(?:curl|wget|ssh|scp|sftp|rsync|nc|ftp|git (?:clone|fetch|pull))(?:\s|$)")


def reaches_another_host(command: str) -> bool:
    """Installing from the registry that the project is already set up with does not count."""
    return bool(_ADDRESS.search(command) or _FETCHER.search(command))
