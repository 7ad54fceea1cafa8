"""Whether a command line committed, pushed or opened a pull request."""

import re
from collections.abc import Iterator

from metaygn_daemon.model.checks import Status
from metaygn_daemon.model.claims import ClaimKind
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell import Command, Script
from metaygn_daemon.shell.git import GitCall

_OUTPUT_END = 20_000  # characters
_GIT_VERBS = {
    **dict.fromkeys(("commit", "merge", "cherry-pick", "revert", "rebase", "am"), ClaimKind.COMMITTED),
    "push": ClaimKind.PUSHED,
}
_SUCCEEDED = {
    ClaimKind.COMMITTED: re.compile(
        r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] |^ \d+ files? changed|^ \w+ mode \d", re.M
    ),
    ClaimKind.PUSHED: re.compile(r"^ [ +*] ?(?:\[new \w+\]|[0-9a-f]{7,40}\.\.)|^Everything up-to-date", re.M),
    ClaimKind.OPENED_PULL_REQUEST: re.compile(r"/(?:pull|merge_requests)/\d"),
}


def deeds_of(script: Script, result: ToolResult) -> Iterator[tuple[ClaimKind, Status]]:
    for command in script.commands:
        kind = _kind_of(command)
        if kind and not result.interrupted:
            yield kind, _status(kind, command, result)


def _kind_of(command: Command) -> ClaimKind | None:
    if command.program == "git":
        return _GIT_VERBS.get(GitCall(command.argv[1:]).verb)
    if command.argv[:3] in (("gh", "pr", "create"), ("glab", "mr", "create")):
        return ClaimKind.OPENED_PULL_REQUEST
    return None


def _status(kind: ClaimKind, command: Command, result: ToolResult) -> Status:
    if _SUCCEEDED[kind].search(result.output[-_OUTPUT_END:]):
        return Status.PASSED
    if command.decides_status and result.exit_code == 0:
        return Status.PASSED
    # Each of these says so when it succeeds, and says it last.
    is_silenced = command.output_file or not {"-q", "--quiet"}.isdisjoint(command.argv)
    shows_its_end = set(command.piped_to) <= {"tail", "tee", "cat"} and not is_silenced
    if shows_its_end and not result.in_background and (result.failed or result.output.strip()):
        return Status.FAILED
    return Status.UNKNOWN
