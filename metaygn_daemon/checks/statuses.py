"""A check's own exit status, from what the line, the shell or a task runner says about it."""

from collections.abc import Sequence

from metaygn_daemon.checks import chains
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.markers import Marker
from metaygn_daemon.checks.utilities import DEPENDABLE
from metaygn_daemon.shell.script import Command, Script

# timeout's own status, then SIGINT, SIGKILL, SIGPIPE and SIGTERM: the check was stopped, and said nothing.
STOPPED = frozenset({124, 130, 137, 141, 143})

_COMPLAINT = Line(
    r"(?:[\w/()]++: ?(?:line )?(?:\d+: ?)?)?(cd|pushd|source|mkdir|rm|cp|mv|sed|cat|ls|chmod|ln):(?:\d+:)? "
)
_OWN_STATUS = frozenset({"$?", "${?}"})
_STATUS_OF_FIRST = frozenset({"$PIPESTATUS", "${PIPESTATUS}", "${PIPESTATUS[0]}", "${pipestatus[1]}"})
_TASK_FAILED = Line(
    r"(?:g?make(?:\[\d+\])?[ \xa0]?[:：] ?\*\*\* (?!.*\(ignored\))|ninja: build stopped"
    r"|npm (?:ERR!|error) (?:code |Lifecycle script|Missing script|Test failed|A complete log)"
    r"|\W{0,3}(?:ELIFECYCLE|ERR_PNPM_\w+)\b"
    r"|error Command failed with exit code|error: script \".*\" (?:exited with code|was terminated)"
    r"|error: Script not found|(?:\S* )?ERROR +(?:task failed|run failed|no task )|mise ERROR"
    r"|error: [Rr]ecipe `.*` failed"
    r"|task: Failed to run task|rake aborted!| *evaluation failed :\(|\[INFO\] BUILD FAILURE|BUILD FAILED"
    r"|\[ERROR\] (?:Failed to execute goal|-> \[Help 1\]|\[Help 1\] http)| *NX +Running targets? .* failed"
    r"|.{1,100}\.{3}Failed$|Exited with code [1-9]|nox > (?:Session .*|\* .*:) failed|Failed to compile\.$"
    r"|error during build:|> Build error occurred|webpack .* compiled with \d+ error).*"
)
_TASK_PASSED = Line(
    r"\[INFO\] BUILD SUCCESS|BUILD SUCCESSFUL| *congratulations :\)| *Tasks: +([1-9]\d*) successful, \1 total"
    r"| *NX +Successfully ran|✓ built in \d|\[100%\] Built target|webpack .* compiled successfully"
    r"|[○ƒ●λ] ++\((?:Static|Dynamic|SSG)\) |Application bundle generation complete|Done in [\d.]+s\.$"
    r"|nox > Session \S+ was successful"
)
_HOOK_PASSED = Line(r".{1,100}\.{3}Passed$")


def reported_by_task_runner(text: str) -> int | None:
    """Task runners say how a task ended, and a pipe lets that through."""
    if _TASK_FAILED.first(text):
        return 1
    return 0 if _TASK_PASSED.first(text) else None


def names_failed_task(text: str, name: str) -> bool:
    spellings = (f'"{name}"', f"`{name}`", f" {name}]", f"[{name}]")
    return any(spelling in line[0] for line in _TASK_FAILED.all(text) for spelling in spellings)


def hooks_passed(text: str) -> bool:
    """pre-commit gives each hook a line, and no verdict on them all."""
    return bool(_HOOK_PASSED.first(text)) and not _TASK_FAILED.first(text)


def echoed_status(command: Command, script: Script, markers: Sequence[Marker]) -> int | None:
    """The status that `check; echo "exit: $?"` printed, or that `check && echo OK || echo FAILED` implies."""
    if chains.is_fallback(command, script) or command.then == "&":
        return None
    following = [each for each in chains.after(command, script)[len(command.piped_to) :] if not each.captured]
    marker = next((each for each in markers if following and each.command is following[0]), None)
    status: int | None
    if marker and marker.variable in _STATUS_OF_FIRST:
        status = int(marker.value)
    elif command.piped_to:
        return None
    elif marker and marker.variable in _OWN_STATUS:
        status = int(marker.value)
    else:
        status = _implied_status(command, following, markers)
    may_be_anothers = any(each.program not in DEPENDABLE for each in chains.prerequisites(command, script))
    return None if status and may_be_anothers else status


def _implied_status(command: Command, following: Sequence[Command], markers: Sequence[Marker]) -> int | None:
    def was_printed(echo: Command) -> bool:
        return any(marker.command is echo for marker in markers)

    operator, is_only_suspect = command.then, True
    for later in following:
        if operator == "&&" and was_printed(later):
            return 0
        if operator == "||":
            return 1 if is_only_suspect and was_printed(later) else None
        if operator != "&&":
            break
        is_only_suspect &= later.program == "echo"
        operator = later.then
    return None


def others_to_blame(checks: Sequence[Command], script: Script, text: str) -> bool:
    """Whether a command that is no check may be the reason for the line's failure."""
    others = {
        command.program
        for command in script.commands
        if command.decides_status and not any(command is check for check in checks)
    }
    if not others <= DEPENDABLE:
        return True
    return any(complaint[1] in others for complaint in _COMPLAINT.all(text))
