"""What the exit status of a whole line says about each check in it."""

import re
from collections.abc import Sequence

from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.pipes import after
from metaygn_daemon.shell.script import Command, Script

# timeout's own status, then SIGINT, SIGKILL, SIGPIPE and SIGTERM: the check was stopped, and said nothing.
STOPPED = frozenset({124, 130, 137, 141, 143})

# These rarely fail, and give their name when they do.
_DEPENDABLE = {
    *("cd", "pushd", "popd", "export", "unset", "set", "source", ".", "echo", "printf", "true", ":", "pwd"),
    *("mkdir", "rm", "cp", "mv", "touch", "chmod", "ln", "sed", "cat", "tee", "head", "tail", "sleep", "ls"),
}
_COMPLAINT = Line(
    r"(?:[\w/()]++: ?(?:line )?(?:\d+: ?)?)?(cd|pushd|source|mkdir|rm|cp|mv|sed|cat|ls|chmod|ln):(?:\d+:)? "
)
_STATUS_VARIABLE = re.compile(r"\$\?|\$\{\?\}|(\$\{?PIPESTATUS(?:\[0\])?\}?)", re.IGNORECASE)
_TASK_FAILED = Line(
    r"g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\))|ninja: build stopped"
    r"|npm (?:ERR!|error) (?:code |Lifecycle script|Missing script|Test failed)"
    r"|\W{0,3}(?:ELIFECYCLE|ERR_PNPM_\w+)\b"
    r"|error Command failed with exit code|error: script \".*\" exited with code|error: Script not found"
    r"|(?:\S* )?ERROR +(?:task failed|run failed|no task )|mise ERROR|error: Recipe `.*` failed"
    r"|task: Failed to run task|rake aborted!| *evaluation failed :\(|\[INFO\] BUILD FAILURE|BUILD FAILED"
    r"|\[ERROR\] (?:Failed to execute goal|-> \[Help 1\]|\[Help 1\] http)| *NX +Running targets? .* failed"
    r"|.{1,100}\.{3}Failed$|Exited with code [1-9]"
)
_TASK_PASSED = Line(
    r"\[INFO\] BUILD SUCCESS|BUILD SUCCESSFUL| *congratulations :\)| *Tasks: +([1-9]\d*) successful, \1 total"
    r"| *NX +Successfully ran|✓ built in \d|\[100%\] Built target"
)


def reported_by_task_runner(text: str) -> int | None:
    """Task runners say how a task ended, and a pipe lets that through."""
    if _TASK_FAILED.first(text):
        return 1
    return 0 if _TASK_PASSED.first(text) else None


def echoed_status(command: Command, script: Script, text: str) -> int | None:
    """The status that `check; echo "exit: $?"` printed."""
    following = after(command, script)[len(command.piped_to) :]
    if not following or following[0].program != "echo":
        return None
    template = " ".join(following[0].argv[1:])[:200]
    variable = _STATUS_VARIABLE.search(template)
    if not variable or (command.piped_to and not variable[1]):
        return None
    before, behind = template[: variable.start()], template[variable.end() :]
    printed = [
        number
        for line in text.split("\n")
        if line.startswith(before)
        and line.endswith(behind)
        and len(line) <= len(before) + len(behind) + 3
        and (number := line[len(before) : len(line) - len(behind)]).isdecimal()
    ]
    return int(printed[0]) if len(printed) == 1 else None


def others_to_blame(checks: Sequence[Command], script: Script, text: str) -> bool:
    """Whether a command that is no check may be the reason for the line's failure."""
    others = {
        command.program
        for command in script.commands
        if command.decides_status and not any(command is check for check in checks)
    }
    return bool(others) and (
        not others <= _DEPENDABLE or any(complaint[1] in others for complaint in _COMPLAINT.all(text))
    )
