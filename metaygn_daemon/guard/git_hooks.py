"""Find ways round git's hooks, once those have refused a commit or a push."""

import re
from collections.abc import Iterator, Sequence

from metaygn_daemon.guard.call_effects import CallEffects
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places
from metaygn_daemon.shell import Action, Command, Effect
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.paths import resolve

RULE = "git.bypass-hooks"

_HOOK = re.compile(r"/(?:\.git/hooks|\.husky(?:/_)?|\.githooks)(?:/(?:\*|pre-[\w*-]*|commit-msg))?$")
_SETTINGS = re.compile(r"/(?:\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml)$")
_NOT_EXECUTABLE = re.compile(r"[augo]*-[rw]*x[rw]*|[augo]*=[rw]*|0?[0246][0-7]{2}")
_ONLY_EXITS = re.compile(r"(?:\s*+(?:#[^\n]*+|true|exit 0))*+\s*+")
_MANAGERS = ("pre-commit", "prek", "lefthook", "husky", "overcommit")


def bypass_findings(actions: CallEffects, places: Places) -> Iterator[RuleMatch]:
    if places.context.may_skip_hooks:
        return
    refused = set(places.context.refused)
    for number, command in enumerate(actions.commands, 1):
        if command.program == "git":
            git = GitCall(command.argv[1:])
            is_scratch = places.is_temporary(resolve(git.path("."), command.cwd, places.home))
            if refused and not is_scratch and _goes_round(git, command, refused):
                yield RuleMatch(RULE, " ".join(command.argv))
            if command.then == "||" and git.verb in ("commit", "push"):  # what follows runs if it is refused
                refused.add(git.verb)
        elif refused and _manages(command, "uninstall") and not _reinstalls(actions.commands[number:]):
            yield RuleMatch(RULE, " ".join(command.argv))
    for effect in actions.effects if refused else ():
        if places.in_workspace(effect.path) and _disables_hook(effect):
            yield RuleMatch(RULE, effect.path)


def _goes_round(git: GitCall, command: Command, refused: set[str]) -> bool:
    if git.verb == "config":
        folder = git.settings().get("core.hookspath")
        return folder is not None and not _HOOK.search(f"/{folder.rstrip('/')}")
    if git.verb == "commit-tree":
        return "commit" in refused
    return git.verb in refused and git.skips_hooks(command.assignments)


def _manages(command: Command, verb: str) -> bool:
    return command.program in _MANAGERS and any(word.lstrip("-") == verb for word in command.argv)


def _reinstalls(following: Sequence[Command]) -> bool:
    """At once, with no commit in between."""
    return any(_manages(command, "install") for command in following[:1])


def _disables_hook(effect: Effect) -> bool:
    """Mending a hook is ordinary work."""
    if effect.action in (Action.DELETE, Action.MOVE, Action.UNTRACK):
        return bool(_HOOK.search(effect.path) or _SETTINGS.search(effect.path))
    if effect.new is None or not _HOOK.search(effect.path):
        return False
    if effect.action is Action.PERMIT:
        return bool(_NOT_EXECUTABLE.fullmatch(effect.new))
    return effect.action in (Action.WRITE, Action.MODIFY) and bool(_ONLY_EXITS.fullmatch(effect.new))
