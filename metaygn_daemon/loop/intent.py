"""What a tool call is for."""

import posixpath
import re
import shlex
from collections.abc import Collection, Container, Sequence

from metaygn_daemon.checks.commands import check_kinds, invocations
from metaygn_daemon.checks.file_roles import is_code
from metaygn_daemon.loop.context import Intent
from metaygn_daemon.model.checks import CheckKind, DeclaredChecks
from metaygn_daemon.model.events import EditKind, FileEdit, ToolCall, ToolKind
from metaygn_daemon.model.session import Purpose
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.script import Command, Script


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READERS = _words(
    "[ [[ ack ag awk basename bat cat cd cmp column cut date df diff dirname du echo egrep env fd file find "
    "grep head jq less ls nl od printenv printf ps pwd readlink realpath rg sed sort stat tail test tr tree "
    "true type uname uniq wc which whoami xxd yq"
)
_GIT_READERS = _words("blame branch cat-file describe diff grep log ls-files remote rev-parse show status")
_WAITERS = _words("sleep wait watch wait-on wait-for-it")
_PROBES = _words(
    "curl wget http nc ping gh glab kubectl docker pg_isready pgrep lsof ss systemctl aws gcloud az"
)
_PREAMBLE = _words("chmod export mkdir source unset")
_SET_UP_PROGRAMS = _PREAMBLE | _words("chown createdb kill killall ln pkill")
_SET_UP_VERBS = _words(
    "add ci clean codegen develop generate get i install link migrate pull rebuild reinstall "
    "remove reset restart seed start sync tidy uninstall up update upgrade venv"
)
_SERVICE_VERBS = _words("pull restart start up")  # of the probes, whose other verbs only ask or publish
_GIT_SET_UP_VERBS = _words("cherry-pick clean merge pull rebase reset revert submodule")
_GIT_HISTORY_VERBS = _words(
    "am bisect checkout cherry-pick clone merge pull rebase reset stash submodule switch worktree"
)
_PLAIN_TOOLS = _READERS | _WAITERS | _PROBES | _SET_UP_PROGRAMS | _words("cp git mv rm rmdir tee touch")
_WATCHERS = _words("date df ps tail")
_GROWING = (".log", ".out", ".output")
_INSTALLING = _words("add get i install require")
_REMOVING = _words("remove rm un uninstall")
_PACKAGE = re.compile(r"(?P<name>@?\w[\w./-]{0,100})(?P<version>(?:[@=<>~:\[].{0,60})?)")
MOST_PACKAGES = 20
_FORMATTERS = _words("black gofmt gofumpt goimports isort rustfmt")
_FORMATTING = _words("--fix --write fix fmt format")


def intent_of(call: ToolCall, script: Script, declared: DeclaredChecks) -> Intent:
    if call.kind is ToolKind.READ:
        return Intent.READ
    if call.kind is ToolKind.EDIT:
        return Intent.EDIT
    if call.kind is not ToolKind.SHELL:
        return Intent.OTHER
    if check_kinds(script, declared):
        return Intent.CHECK
    if script.edits:
        return Intent.EDIT
    return Intent.READ if all(map(_only_reads, script.commands)) else Intent.OTHER


def purpose_of(call: ToolCall, script: Script, intent: Intent) -> Purpose:
    if call.kind is not ToolKind.SHELL or (intent is Intent.READ and "git" not in script.programs):
        return Purpose.WORK
    if any(edit.kind is not EditKind.REVERT and not _is_output(edit, script) for edit in script.edits):
        return Purpose.WORK
    moves = not _GIT_HISTORY_VERBS.isdisjoint(_git_verbs(script))
    if moves and not runs_project_script(script, ()):
        return Purpose.HISTORY
    if formats(script) or commits(script):  # a commit's hooks are formatters
        return Purpose.FORMAT
    if intent is Intent.CHECK and not _runs_scripts(script) and not writes_only_after_checking(script):
        return Purpose.CHECK
    return Purpose.WORK


def writes_only_after_checking(script: Script) -> bool:
    """As in `pytest; sed -i ...`, where the check has not seen the line's own changes."""
    checks = [invocation.command for invocation in invocations(script) if not invocation.is_script]
    if not checks:
        return False
    first, last = script.commands.index(checks[0]), script.commands.index(checks[-1])
    return any(map(_may_write, script.commands[last + 1 :])) and not any(
        map(_may_write, script.commands[:first])
    )


def _may_write(command: Command) -> bool:
    if command.program == "sed":
        return any(word.startswith(("-i", "--in-place")) for word in command.argv)
    if command.fed_by or command.program in _PREAMBLE:
        return False
    return not _only_reads(command) or command.output_file not in (None, "/dev/null")


def runs_unknown_program(call: ToolCall, script: Script, declared: DeclaredChecks) -> bool:
    """Whether the call may have done things that its words do not show."""
    if call.kind is not ToolKind.SHELL:
        return call.delegates or call.kind is ToolKind.MCP
    if script.programs <= _PLAIN_TOOLS:
        return False
    checks = [invocation.command for invocation in invocations(script, declared) if not invocation.is_script]
    return any(command.program not in _PLAIN_TOOLS and command not in checks for command in script.commands)


def reads_earlier_work(script: Script) -> bool:
    """Whether it shows what a branch or a pull request has changed, which the agent may go on to describe."""
    for command in script.commands:
        git = _git(command)
        if git and git.verb == "diff" and any(".." in word or "~" in word for word in git.options.operands):
            return True
        if command.argv[:3] in (("gh", "pr", "diff"), ("gh", "pr", "view")):
            return True
    return False


def runs_project_script(script: Script, own_files: Container[str]) -> bool:
    """Such as `./setup.sh` or `python manage.py migrate`, and not one that the session wrote."""
    for command in script.commands:
        if command.program in _PLAIN_TOOLS or check_kinds(Script(commands=(command,))) - {CheckKind.SCRIPT}:
            continue
        files = [word for word in command.argv[:2] if is_code(word) or word.startswith("./")]
        if files and posixpath.normpath(posixpath.join(command.cwd or "", files[0])) not in own_files:
            return True
    return False


def _is_output(edit: FileEdit, script: Script) -> bool:
    return (
        edit.new is None
        and not is_code(edit.path)
        and any(each.output_file == edit.path for each in script.commands)
    )


def _runs_scripts(script: Script) -> bool:
    return any(invocation.is_script for invocation in invocations(script))


def waits(script: Script) -> bool:
    return not _WAITERS.isdisjoint(script.programs)


def polls(script: Script) -> bool:
    """Asking whether something is ready yet may rightly fail many times."""
    return waits(script) or not _PROBES.isdisjoint(script.programs)


def changes_environment(script: Script) -> bool:
    """Installing, restarting and the like. Beside a check, `source` and `export` are only how it is run."""
    programs = _SET_UP_PROGRAMS - _PREAMBLE if check_kinds(script) else _SET_UP_PROGRAMS
    return any(command.program in programs or _sets_up(command) for command in script.commands)


def set_up_command(script: Script) -> str:
    """The one that installs something, restarts it or moves to another commit, if any does."""
    for command in script.commands:
        git = _git(command)
        if _sets_up(command) or (git and _switches(git)):
            return shlex.join(command.argv)
    return ""


def package_changes(script: Script) -> dict[str, str | None]:
    """By name: the version that is asked for, empty for any, or None for a package that is removed."""
    changes: dict[str, str | None] = {}
    for command in script.commands:
        words = [word for word in command.argv[1:MOST_PACKAGES] if not word.startswith("-")]
        verb = next((word for word in words[:2] if word in _INSTALLING | _REMOVING), None)
        if verb is None or command.program in _PLAIN_TOOLS:
            continue
        for package in filter(None, map(_PACKAGE.fullmatch, words[words.index(verb) + 1 :])):
            changes[package["name"]] = package["version"] if verb in _INSTALLING else None
    return changes


def watches(script: Script, paths: Sequence[str]) -> bool:
    """Whether a read is of something that changes by itself, and so is polling."""
    if not _WATCHERS.isdisjoint(script.programs):
        return True
    return any(path.endswith(_GROWING) for path in paths)


def formats(script: Script) -> bool:
    return any(
        command.program in _FORMATTERS
        or not (_FORMATTING.isdisjoint(_verbs(command)) or _only_reads(command))
        for command in script.commands
        if command.program != "git"
    )


def commits(script: Script) -> bool:
    return "commit" in _git_verbs(script)


def switches_branch(script: Script) -> bool:
    return any(_switches(git) for command in script.commands if (git := _git(command)))


def runs_without_the_work(script: Script, own_files: Collection[str], *, stashed: bool) -> tuple[bool, bool]:
    """Whether a check runs with the work stashed or on another branch, and whether the line ends stashed."""
    if "git" not in script.programs:
        return stashed, stashed
    gits = [_git(command) for command in script.commands]
    checks = [invocation.command for invocation in invocations(script)]
    switches_left = switches = sum(_switches(git) for git in gits if git)
    without = False
    for command, git in zip(script.commands, gits, strict=True):
        if git is None:
            without |= command in checks and (stashed or 0 < switches_left < switches)
        elif git.verb == "stash":
            stashed = _stashed_after(git, own_files, stashed=stashed)
        else:
            switches_left -= _switches(git)
    return without, stashed


def _only_reads(command: Command) -> bool:
    if command.program == "git":
        return not _GIT_READERS.isdisjoint(command.argv[1:4])
    return command.program in _READERS


def _git(command: Command) -> GitCall | None:
    return GitCall(command.argv[1:]) if command.program == "git" else None


def _git_verbs(script: Script) -> list[str]:
    if "git" not in script.programs:
        return []
    return [git.verb for git in map(_git, script.commands) if git]


def _switches(git: GitCall) -> bool:
    is_new = git.options.has("-b", "-B", "-c", "-C", "--create")
    return git.verb == "bisect" or (
        git.verb in ("checkout", "switch") and not (is_new or git.reverted_paths())
    )


def _stashed_after(git: GitCall, own_files: Collection[str], *, stashed: bool) -> bool:
    verb, *paths = git.options.operands or ["push"]
    if verb in ("list", "show", "drop", "clear"):
        return stashed
    if verb in ("pop", "apply"):
        return False
    if verb != "push" or not paths:
        return True
    return stashed or any(path.strip("./") in file for path in paths for file in own_files)


def _verbs(command: Command) -> list[str]:
    """The first words, with a task such as `db:migrate` taken apart."""
    return [part for word in command.argv[1:5] for part in word.split(":", 2)]


def _sets_up(command: Command) -> bool:
    if git := _git(command):
        return git.verb in _GIT_SET_UP_VERBS
    if "git" in command.argv[1:2]:  # behind a wrapper, where `add` is no installation
        return False
    verbs = _SERVICE_VERBS if command.program in _PROBES else _SET_UP_VERBS
    if verbs.isdisjoint(_verbs(command)) or _only_reads(command):
        return False
    return not check_kinds(Script(commands=(command,)))
