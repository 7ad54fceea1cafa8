"""Failures that no tool's reader explains: a check that could not start, or one that only exited non-zero."""

import re

from metaygn_daemon.checks.findings import USAGE, RawFailure, base_name, crash, steady
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.reading import Reading
from metaygn_daemon.model.checks import Status
from metaygn_daemon.shell.script import Command

NOT_FOUND, NO_MODULE = "CommandNotFound", "ModuleNotFoundError"
START_ERRORS = frozenset({NOT_FOUND, NO_MODULE, USAGE, "PermissionError", "FileNotFoundError"})

_SHELL = r"(?:\S*sh|\(eval\)|env|timeout|g?make(?:\[\d+\])?|\S+\.sh): ?(?:line )?(?:\d+: )?"
# Each with whether its first group must be a word of the command, since shells complain of other things too.
_REFUSALS = (
    (NOT_FOUND, False, Line(rf"{_SHELL}(?:\S++ (?:command )?not found|command not found: \S+)$")),
    (
        NOT_FOUND,
        True,
        Line(rf"{_SHELL}(?:failed to run command )?['‘]?([^\s:'’]++)['’]?: No such file or directory"),
    ),
    (
        "FileNotFoundError",
        False,
        Line(rf"{_SHELL}cd:(?:\d+:)? .*(?:[Nn]o such file or directory|can't cd).*"),
    ),
    ("PermissionError", True, Line(rf"{_SHELL}([^\s:]++): Permission denied")),
    (NO_MODULE, False, Line(r"\S*python[\d.]*: (?:No module named|Error while finding module) .*")),
    ("FileNotFoundError", False, Line(r"\S*python[\d.]*: can't open file .*")),
    (
        NOT_FOUND,
        False,
        Line(r"error: (?:Failed to spawn|no such command): .*|npm (?:error|ERR!) could not determine exec.*"),
    ),
    (
        USAGE,
        False,
        Line(r"npm (?:error|ERR!) (?:Missing script|enoent Could not).*|error: Script not found.*"),
    ),
    (
        USAGE,
        False,
        Line(
            r"\W{0,3}ERR_PNPM_(?:NO_SCRIPT|NO_IMPORTER|RECURSIVE_EXEC_FIRST_FAIL\W+Command \S+ not found).*"
        ),
    ),
    (
        USAGE,
        False,
        Line(r"g?make: \*\*\* No (?:rule to make target|targets specified).*|mise ERROR no task .*"),
    ),
    (USAGE, False, Line(r"[\w.-]+: error: (?:unrecognized arguments|argument |the following arguments).*")),
    (USAGE, False, Line(r"error: (?:unexpected argument|unknown option|could not find `Cargo.toml`).*")),
)
_CHATTER = re.compile(
    r"[\W_]*$|npm (?:error|ERR!|warn|notice)|g?make(?:\[\d+\])?: |\W*ELIFECYCLE|error Command failed"
    r"|info Visit"
    r"|error: script |[>$] |exit status \d|\s+at |Exit code \d|Shell cwd was reset|\S+ ERROR task failed"
    r"|\[\S+\] \$ "
)
_ALARMING = re.compile(r"error|fail|fatal|cannot|not found", re.IGNORECASE)


def could_not_start(text: str, command: Command) -> Reading | None:
    for error, names_program, pattern in _REFUSALS:
        match = pattern.first(text)
        if match and (not names_program or base_name(match[1]) in map(base_name, command.argv[:3])):
            # Without the path of the shell or interpreter, which varies with how it was called.
            message = re.sub(rf"^{_SHELL}|^\S*python[\d.]*: ", "", match[0].strip())
            return Reading(Status.FAILED, (crash(error, message),), stopped_early=True)
    return None


def missing_program(refusal: Reading) -> str:
    """The name that a shell could not find, if that is what it refused."""
    finding = refusal.findings[0]
    if finding.error != NOT_FOUND:
        return ""
    return finding.message.removeprefix("command not found: ").partition(":")[0]


def unexplained(text: str, runner: str) -> RawFailure:
    """A failure known only by the last lines that say something."""
    lines = [line.strip() for line in text[-3000:].split("\n") if not _CHATTER.match(line)][-12:]
    telling = [line for line in lines if _ALARMING.search(line)][-2:] or lines[-2:]
    identity = " ".join(steady(line.strip("=-_ ")) for line in telling) or runner
    return RawFailure(identity, message=telling[-1].strip("=-_ ") if telling else "", trace="\n".join(lines))
