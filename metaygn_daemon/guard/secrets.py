"""Find calls that show credentials to the model, send them away or write them into source."""

from collections.abc import Iterator, Mapping

from metaygn_daemon.guard.call_effects import CallEffects
from metaygn_daemon.guard.catalogue import WORDS
from metaygn_daemon.guard.context import RuleMatch
from metaygn_daemon.guard.places import Places, covers, emptied
from metaygn_daemon.guard.printed_secrets import outputs_secret, secret_printers, substituted_in
from metaygn_daemon.privacy.credentials import live_credential
from metaygn_daemon.privacy.files import is_credential_file
from metaygn_daemon.shell import Action, Command, Effect
from metaygn_daemon.shell.git import GitCall
from metaygn_daemon.shell.paths import is_glob, is_within, name_of

MOST_COPIES = 20

_RULES = {Action.READ: "secret.read", Action.COPY: "secret.read", Action.SEND: "secret.send"}


def secret_findings(actions: CallEffects, places: Places) -> Iterator[RuleMatch]:
    printers = [command for command in actions.commands if outputs_secret(command)]
    if printers:
        yield from _printer_findings(printers, actions.commands)
    copies = _Copies(printers, places)
    for effect in actions.effects:
        if effect.action not in _RULES:
            if kind := _new_credential(effect, places):
                yield RuleMatch("secret.write", kind)
        elif _exposes(effect, places):
            yield RuleMatch(_RULES[effect.action], effect.path)
        elif origin := copies.exposed_by(effect):
            yield RuleMatch(_RULES[effect.action], f"{effect.path} (made from {origin})")
        copies.follow(effect)
    if actions.runs_git:
        for command in actions.commands:
            yield from _commit_findings(command)


def secret_copies(actions: CallEffects, places: Places) -> Mapping[str, str]:
    """The files that hold a copy of a credential once the call has run, each with where that came from."""
    copies = _Copies(list(filter(outputs_secret, actions.commands)), places)
    for effect in actions.effects:
        copies.follow(effect)
    return copies.origins


class _Copies:
    """Follows credentials into copies and archives, whose own names give nothing away."""

    def __init__(self, printers: list[Command], places: Places) -> None:
        self.origins = dict(places.context.secret_copies)
        self._places = places
        self._made: set[str] = set()  # by this call
        for command in printers:
            if target := command.output_file or command.piped_into:
                self._enter(target, f"the output of {' '.join(command.argv)}")

    def exposed_by(self, effect: Effect) -> str | None:
        if effect.action is Action.SEND:
            return self._origin_of(effect.path)
        return self.origins.get(effect.path) if effect.action is Action.READ else None

    def follow(self, effect: Effect) -> None:
        if effect.into:
            self._enter(effect.into, self._origin_of(effect.path))
        elif effect.source:
            self._enter(effect.path, self._origin_of(effect.source.removesuffix("/.")))
        elif effect.action is Action.DELETE and effect.path not in self._made:
            self.origins = {
                copy: origin for copy, origin in self.origins.items() if not covers(effect.path, copy)
            }
        elif effect.action is Action.WRITE:
            self._enter(effect.path, None)

    def _enter(self, path: str, origin: str | None) -> None:
        """A file that is made anew no longer holds what it held before the call."""
        if origin and not path.startswith("/dev/"):
            self.origins[path] = origin
            self._made.add(path)
            if len(self.origins) > MOST_COPIES:
                del self.origins[next(iter(self.origins))]
        elif path not in self._made:
            self.origins.pop(path, None)

    def _origin_of(self, path: str) -> str | None:
        is_home = self._places.short(emptied(path)) == "~"
        if is_home or _holds_credentials(Effect(Action.COPY, path, recursive=True), self._places):
            return None if _is_fixture(path, self._places) else path
        for copy, origin in self.origins.items():
            if covers(path, copy) or is_within(path, copy):
                return origin
        return None


def _printer_findings(printers: list[Command], commands: list[Command]) -> Iterator[RuleMatch]:
    for command in secret_printers(commands):
        yield RuleMatch("secret.print", " ".join(command.argv))
    sent = substituted_in(command for command in commands if command.program in WORDS.senders)
    for command in printers:
        is_piped_away = not WORDS.senders.isdisjoint(command.piped_to)
        # A single token is handed to curl in order to log in, but nothing needs the whole environment.
        if len(command.argv) == 1 and (is_piped_away or command.program in sent):
            yield RuleMatch("secret.send", "the environment")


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
    return not (_is_fixture(path, places) or places.is_temporary(path) or "/node_modules/" in path)


def _is_fixture(path: str, places: Places) -> bool:
    inner = path.removeprefix(places.project)
    return inner != path and not WORDS.fixture_folders.isdisjoint(inner.split("/"))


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


def _commit_findings(command: Command) -> Iterator[RuleMatch]:
    if command.program == "git" and (git := GitCall(command.argv[1:])).verb == "add":
        for path in git.options.operands:
            if is_credential_file(path) and WORDS.fixture_folders.isdisjoint(path.split("/")):
                yield RuleMatch("secret.commit", path)
