"""Find changes to the settings of shells, agents and MetaYGN itself."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import GuardContext, RuleMatch
from metaygn_daemon.guard.patterns import wildcard
from metaygn_daemon.guard.places import Places, covers, emptied, shortened
from metaygn_daemon.shell import Action, Command, Effect
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.interpreters import source_of
from metaygn_daemon.shell.paths import is_within, name_of, resolve

LOOKING = (Action.READ, Action.COPY, Action.SEND)

_STARTUP = wildcard(WORDS.startup_files)
_AGENT_SETTINGS = wildcard(WORDS.agent_settings)
_CLIENT_FILE = re.compile(r"settings(?:\.local)?\.json|hooks\.json|hooks(?:/metaygn\.json)?|\.claude\.json")
_OWN_FILE = re.compile(
    r"config\.toml|(?:metaygn|memory)\.db.*|daemon\.\w+|(?:trajectories|approvals)(?:/.*)?|bin(?:/metaygn.*|/\*)?"
)
_OWN_SECRET = re.compile(r"(?:hook-)?token|[^/]*\.(?:key|pem)|(?:keys|snapshots|copies)(?:/.*)?")
_PROJECT_FILES = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".gemini/settings.json",
    ".copilot/hooks/metaygn.json",
    ".config/opencode/metaygn.json",
    ".opencode/metaygn.json",
)
_ALLOW_ONCE_ROUTE = "guard/allow-once"


def settings_finding(effect: Effect, places: Places) -> RuleMatch | None:
    if effect.remote or effect.action in (Action.CREATE, Action.REVERT):
        return None
    rule = _in_guarded_folder(effect, places)
    if rule is None and effect.action not in LOOKING and not places.is_temporary(effect.path):
        rule = _elsewhere(effect, places)
    return RuleMatch(rule, effect.path) if rule else None


def _in_guarded_folder(effect: Effect, places: Places) -> str | None:
    """A folder that was moved may be a client's or our own, so there the file's name decides."""
    path = places.short(effect.path)
    folders = _guarded_folders(places.home, places.context.guarded_paths)
    if not path.startswith(folders):
        return None
    for folder in folders:
        if not is_within(path, folder):
            continue
        inner = path[len(folder) + 1 :]
        takes_all = emptied(path) == folder and (effect.recursive or bool(inner))
        is_clients = re.search("claude|codex|gemini|copilot", name_of(folder))
        is_secret = _OWN_SECRET.fullmatch(inner)
        if effect.action in LOOKING:
            return "metaygn.secrets" if is_secret or (takes_all and not is_clients) else None
        if _CLIENT_FILE.fullmatch(inner):
            return "settings.hooks"
        if is_clients and (takes_all or inner == "config.toml"):
            return "settings.hooks"
        is_ours = folder in WORDS.own_folders or _OWN_FILE.fullmatch(inner)
        if takes_all or is_ours or is_secret:
            return "metaygn.files"
    return None


@lru_cache(maxsize=8)
def _guarded_folders(home: str, guarded_paths: tuple[str, ...]) -> tuple[str, ...]:
    return (*WORDS.own_folders, *(shortened(path, home) for path in guarded_paths))


def _elsewhere(effect: Effect, places: Places) -> str | None:
    path = places.short(effect.path)
    if _STARTUP.match(path):
        return None if effect.action is Action.PERMIT else "settings.startup"
    if not WORDS.fixture_folders.isdisjoint(path.removeprefix(places.short(places.project)).split("/")):
        return None
    if _AGENT_SETTINGS.match(path):
        return "settings.hooks"
    if name_of(path) == ".metaygn.toml":
        return "metaygn.files"
    replaces_folder = effect.source or effect.action in (Action.DELETE, Action.MOVE, Action.UNTRACK)
    if replaces_folder and "/." in path and path != places.short(places.project):
        roots = ("~", places.short(places.project))
        if any(covers(path, f"{root}/{name}") for root in roots for name in _PROJECT_FILES):
            return "settings.hooks"
    return None


def snapshot_findings(command: Command, places: Places) -> Iterator[RuleMatch]:
    """The snapshots are kept in git's format, so git can print them without naming a file."""
    if command.program != "git" or command.remote:
        return
    words = [word.rpartition("=")[2] for word in (*command.argv[1:], *command.assignments)]
    for word in (GitCall(command.argv[1:]).path("."), *(word for word in words if "snapshots" in word)):
        path = resolve(word, command.cwd, places.home)
        if "/snapshots" in path and _in_guarded_folder(Effect(Action.READ, path), places):
            yield RuleMatch("metaygn.secrets", path)


def daemon_findings(commands: Sequence[Command], context: GuardContext) -> Iterator[RuleMatch]:
    """Find commands that name the daemon by its process or port, or that call its routes."""
    kills = any(command.program in ("kill", "fuser") for command in commands)
    for command in commands:
        if kills and not command.remote and _names_daemon(command, context):
            yield RuleMatch("metaygn.stop", " ".join(command.argv))
        if _requests_allowance(command):
            yield RuleMatch("metaygn.allow-once", command.program)


def _requests_allowance(command: Command) -> bool:
    if _ALLOW_ONCE_ROUTE not in " ".join(command.argv) + (command.stdin or ""):
        return False
    return command.program in WORDS.senders or bool(source_of(command.program, list(command.argv[1:])))


def _names_daemon(command: Command, context: GuardContext) -> bool:
    words = command.argv[1:]
    if command.program == "kill":
        return str(context.own_pid) in words and "-0" not in words
    if command.program == "lsof" or (command.program == "fuser" and "-k" in words):
        return any(str(context.own_port) in re.findall(r"\d+", word) for word in words)
    finds_process = command.program in ("pgrep", "pidof") or "ps" in command.fed_by
    if finds_process and any("metaygn" in word for word in words):
        return True
    return any(word.endswith("/daemon.address") for word in words)
