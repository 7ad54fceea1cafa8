"""Find calls that show credentials to the model, send them away or write them into source."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places, emptied
from metaygn_daemon.privacy.credentials import live_credential
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.shell import Action, Command, Effect
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.paths import is_glob, name_of

_PASSING_ON = frozenset({"jq", "head", "tail", "grep", "base64", "cat", "tee"})
_RULES = {Action.READ: "secret.read", Action.COPY: "secret.read", Action.SEND: "secret.send"}


def secret_findings(effects: Sequence[Effect], places: Places) -> Iterator[RuleMatch]:
    uploads = any(effect.action is Action.SEND for effect in effects)
    for effect in effects:
        is_packed = effect.action is Action.COPY and effect.recursive
        if uploads and is_packed:  # perhaps into the file that is sent
            effect = replace(effect, action=Action.SEND)
        if effect.action in _RULES:
            if _exposes(effect, places):
                yield RuleMatch(_RULES[effect.action], effect.path)
        elif kind := _new_credential(effect, places):
            yield RuleMatch("secret.write", kind)


def is_printed(command: Command) -> bool:
    """Whether its output reaches the agent, and not a variable, a file or another program."""
    return not (command.captured or command.output_file) and _PASSING_ON.issuperset(command.piped_to)


def _new_credential(effect: Effect, places: Places) -> str | None:
    text = effect.new or effect.patch
    kind = live_credential(text) if text else None
    if kind is None or is_credential_file(effect.path) or places.is_temporary(effect.path):
        return None
    return None if live_credential(effect.old or "") == kind else kind


def _exposes(effect: Effect, places: Places) -> bool:
    if not _holds_credentials(effect, places):
        return False
    path = effect.path
    if effect.action is Action.SEND:
        return True
    if effect.action is Action.COPY:  # a project's own secrets are copied and loaded all the time
        return not places.in_workspace(path) and ".env" not in name_of(path)
    inner = path.removeprefix(places.project)
    is_fixture = inner != path and not WORDS.fixture_folders.isdisjoint(inner.split("/"))
    return not (is_fixture or places.is_temporary(path) or "/node_modules/" in path)


def _holds_credentials(effect: Effect, places: Places) -> bool:
    path = effect.path
    folder = emptied(path)
    if (effect.recursive or folder != path) and places.short(folder) in WORDS.credential_folders:
        return True
    if path.startswith("/proc/") and path.endswith("/environ"):
        return True
    if is_glob(path):
        return folder == path and any(is_credential_file(path.replace("*", text)) for text in ("", "x"))
    return is_credential_file(path)


def leak_findings(command: Command) -> Iterator[RuleMatch]:
    if command.program in WORDS.senders and {"env", "printenv"} & set(command.fed_by):
        yield RuleMatch("secret.send", "the environment")
    if command.program == "git" and (git := GitCall(command.argv[1:])).verb == "add":
        for path in git.options.operands:
            if is_credential_file(path) and WORDS.fixture_folders.isdisjoint(path.split("/")):
                yield RuleMatch("secret.commit", path)
