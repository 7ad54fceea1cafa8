"""Checks that only the output reveals: a commit's hooks, CI as `gh` reports it, unknown programs."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from metaygn_daemon.checks.arguments import Arguments
from metaygn_daemon.checks.commands import starts_known_tool
from metaygn_daemon.checks.findings import crash, failures_of
from metaygn_daemon.checks.invocation import Basis, Invocation
from metaygn_daemon.checks.lines import Line
from metaygn_daemon.checks.pipes import view_of
from metaygn_daemon.checks.runners import typed_runner
from metaygn_daemon.checks.tasks import kind_of_task
from metaygn_daemon.checks.utilities import UTILITIES
from metaygn_daemon.model.checks import Check, CheckKind, Scope, Status
from metaygn_daemon.model.events import ToolResult
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.script import Command, Script

_HOOK_FAILED = Line(
    r"husky - [\w-]++ (?:script failed|hook exited with code)|- hook id: |🥊 |✖ .* \[FAILED\]"
)
_COMMITTED = Line(r"\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ")
_COMMIT_SUMMARY = Line(r"\[[^\]\n]{1,200} [0-9a-f]{7,40}\] .*+(?:\n \w.*+)*+")
_CHECKING = re.compile(r"^\S*check\b| (?:check|validate|analy[sz]e)(?: |$)")
_JOB = Line(r"([^\t\n]++)\t(pass|fail|pending|skipping|cancel)\t")
_WATCHED_JOB = Line(r"([✓X*]) (.*?)(?: in \d\w*)? \(ID \d+\)$")
_OUTCOME_OF_SIGN = {"✓": "pass", "X": "fail", "*": "pending"}
_CI_COMMANDS = ("gh pr checks", "gh run watch")
_CI_RUNNER = "gh pr checks"


def hooked(script: Script) -> Invocation | None:
    """A commit or a push, which is a check if its hooks show one."""
    for command in script.commands:
        git = GitCall(command.argv[1:]) if command.program == "git" else None
        if git and git.verb in ("commit", "push") and not _skips_hooks(git, command):
            return Invocation(command, f"git {git.verb}", (CheckKind.LINT,), Arguments(), basis=Basis.HOOKS)
    return None


def _skips_hooks(git: GitCall, command: Command) -> bool:
    return git.options.has("-n") or git.skips_hooks(command.assignments)


def hook_output(text: str) -> str:
    """Without what git prints once it has committed, which repeats the agent's own message.

    The hooks come before that, or after it where a client puts standard error last.
    """
    return _COMMIT_SUMMARY.sub("", text) + "\n"


def hooks_ran(script: Script, result: ToolResult) -> bool:
    """A commit went through, after its hooks printed something. They may have checked more than shows."""
    if result.failed or hooked(script) is None:
        return False
    text = f"\n{result.output}"
    return bool(_COMMITTED.first(text)) and bool(hook_output(text).strip())


def a_hook_failed(text: str) -> bool:
    return bool(_HOOK_FAILED.first(text))


def passed_in_silence(script: Script, result: ToolResult, failed: Iterable[Check]) -> tuple[Check, ...]:
    """These often pass in silence, so success answers for what `failed` in the same command."""
    invocation = hooked(script) or unknown_program(script)
    if invocation is None or result.exit_code != 0 or not invocation.decides_status:
        return ()
    earlier = [check for check in failed if _as_typed(check.scope) == invocation.scope]
    return tuple(dict.fromkeys(Check(check.kind, Status.PASSED, check.scope) for check in earlier))


def _as_typed(scope: Scope) -> Scope:
    return replace(scope, runner=typed_runner(scope))


def unknown_program(script: Script) -> Invocation | None:
    """The line's last program that is no everyday utility. A line that prints a file may show an old log."""
    others = [command for command in script.commands if _may_run_tests(command)]
    if not others or script.reads:
        return None
    command = others[-1]
    if command.fed_by or command.code or not {"log", "logs", "show", "--help"}.isdisjoint(command.argv):
        return None
    operands = [word[:200] for word in command.argv[1:8] if not word.startswith("-") and word != "run"]
    runner = " ".join([command.program[:100], *operands[:1]])
    arguments = Arguments(tuple(operands[1:]))
    return Invocation(command, runner, (CheckKind.TEST,), arguments, basis=Basis.OUTPUT)


def says_it_checks(command: Command) -> bool:
    return bool(_CHECKING.search(" ".join([command.program, *command.argv[1:3]])[:200]))


def _may_run_tests(command: Command) -> bool:
    if command.program in ("docker", "docker-compose", "podman"):
        return not {"run", "up"}.isdisjoint(command.argv)
    # A tool that we know, and did not take for a check, was asked for something else.
    return command.program not in UTILITIES and not starts_known_tool(command)


def ci_checks(script: Script, result: ToolResult, text: str) -> list[Check]:
    """One check for each kind of job that has an outcome. A job whose name says nothing counts as lint."""
    command = next((each for each in script.commands if " ".join(each.argv[:3]) in _CI_COMMANDS), None)
    if command is None:
        return []
    latest = {job[1]: job[2] for job in _JOB.all(text)}  # --watch prints the table again and again
    latest |= {job[2]: _OUTCOME_OF_SIGN[job[1]] for job in _WATCHED_JOB.all(text)}
    by_kind: dict[CheckKind, dict[str, str]] = {}
    for name, outcome in latest.items():
        kind = kind_of_task(name.replace("/", " ").replace(".", " ")) or CheckKind.LINT
        by_kind.setdefault(kind, {})[name] = outcome
    shows_all = view_of(command, script, result, text).whole
    checks = []
    for kind, jobs in by_kind.items():
        check = Check(kind, Status.PASSED, Scope(_CI_RUNNER, command.cwd or "", (kind.value,)), in_ci=True)
        failed = [crash("", f"{name} failed in CI") for name, outcome in jobs.items() if outcome == "fail"]
        if failed:
            checks.append(replace(check, status=Status.FAILED, failures=failures_of(failed), partial=True))
        elif shows_all and set(jobs.values()) - {"skipping"} == {"pass"}:
            checks.append(check)
    return checks
