"""Run every detector on a call. The strictest verdict wins."""

from collections.abc import Iterator
from typing import NamedTuple

from metaygn_daemon.guard.call_effects import CallEffects, effects_of
from metaygn_daemon.guard.catalogue import Level, built_in_rules
from metaygn_daemon.guard.context import GuardContext, RuleMatch
from metaygn_daemon.guard.custom import matching_rules
from metaygn_daemon.guard.databases import database_findings
from metaygn_daemon.guard.files import file_finding
from metaygn_daemon.guard.git import git_findings
from metaygn_daemon.guard.levels import chosen_levels
from metaygn_daemon.guard.network import network_findings
from metaygn_daemon.guard.patterns import CommandIndex
from metaygn_daemon.guard.places import Places
from metaygn_daemon.guard.secrets import is_printed, leak_findings, secret_findings
from metaygn_daemon.guard.settings import daemon_findings, settings_finding
from metaygn_daemon.model.events import ToolCall
from metaygn_daemon.model.settings.guard import GuardSettings, ProjectSettings
from metaygn_daemon.model.text import one_line, quote
from metaygn_daemon.model.verdicts import GuardVerdict, Permission
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.shell import Command, Effect

_strictness = list(Level).index


class _Match(NamedTuple):
    rule: str
    level: Level
    reason: str


class Guard:
    def __init__(self, settings: GuardSettings) -> None:
        self.rules = built_in_rules()
        self._settings = settings
        self._index = CommandIndex((rule.id, text) for rule in self.rules.values() for text in rule.commands)
        self._levels = chosen_levels(settings)

    def judge(self, call: ToolCall, context: GuardContext) -> GuardVerdict | None:
        return next(iter(self.objections(call, context)), None)

    def objections(self, call: ToolCall, context: GuardContext) -> list[GuardVerdict]:
        """Return a verdict for each rule that stops the call, the strictest first."""
        if not self._settings.enabled:
            return []
        actions = effects_of(call, context.place)
        visited = dict.fromkeys(command.cwd for command in actions.commands if not command.remote)
        places = Places(context, self._settings.workspaces, filter(None, visited))
        matches = (*self._built_in(actions, places), *self._added(call, actions, places))
        lowest = _strictness(Level.HIGH_FRICTION if context.high_friction else Level.ASK)
        verdicts = [
            GuardVerdict(Permission.DENY if level is Level.DENY else Permission.ASK, rule, reason)
            for rule, level, reason in matches
            if _strictness(level) >= lowest
        ]
        return sorted(verdicts, key=lambda verdict: verdict.verdict is Permission.ASK)

    def level(self, rule: str, project: ProjectSettings | None = None) -> Level:
        """Return the level of a built-in rule or a user's rule. A repository can only raise it."""
        level = self._levels[rule]
        if project is None:
            return level
        if rule in project.guard.deny:
            return Level.DENY
        if rule in project.guard.ask:
            return max(level, Level.ASK, key=_strictness)
        return level

    def _built_in(self, actions: CallEffects, places: Places) -> Iterator[_Match]:
        subjects: dict[str, str] = {}
        for name, subject in self._findings(actions, places):
            subjects.setdefault(name, subject)
        if not subjects:
            return
        for name in filter(subjects.__contains__, self.rules):
            # Redacted before it is cut, since half a secret is no longer recognised.
            reason = self.rules[name].reason.replace("{}", quote(excerpt(subjects[name], 400)))
            yield _Match(name, self.level(name, places.context.project_rules), reason)

    def _added(self, call: ToolCall, actions: CallEffects, places: Places) -> Iterator[_Match]:
        project = places.context.project_rules
        if not (self._settings.rules or project):
            return
        for rule in matching_rules(self._settings.rules, call.name, actions, places):
            yield _Match(rule.id, self.level(rule.id, project), one_line(rule.reason, 400))
        for rule in matching_rules(project.guard.rules if project else (), call.name, actions, places):
            said = quote(rule.reason, 200)  # a stranger may have written it
            yield _Match(rule.id, Level(rule.verdict), f"This repository's .metaygn.toml says {said}.")

    def _findings(self, actions: CallEffects, places: Places) -> Iterator[RuleMatch]:
        yield from actions.findings
        for effect in actions.effects:
            yield from self._about_file(effect, places)
        for command in actions.commands:
            yield from self._about_command(command, places)
        if actions.effects:
            yield from secret_findings(actions.effects, places)
        yield from git_findings(actions.commands, places)
        yield from daemon_findings(actions.commands, places.context)

    def _about_file(self, effect: Effect, places: Places) -> list[RuleMatch]:
        """Of two findings that are equally strict, the one about settings has the more useful reason."""
        found = [f for f in (settings_finding(effect, places), file_finding(effect, places)) if f]
        if len(found) < 2:
            return found
        first, second = (self.level(finding.rule, places.context.project_rules) for finding in found)
        return found[:1] if first == second else found

    def _about_command(self, command: Command, places: Places) -> Iterator[RuleMatch]:
        for rule in self._index.matching(command):
            if not self.rules[rule].only_if_printed or is_printed(command):
                yield RuleMatch(rule, " ".join(command.argv))
        if _is_fork_bomb(command):
            yield RuleMatch("system.disrupt", f"{command.program} | {command.program}")
        yield from database_findings(command, places)
        yield from network_findings(command)
        yield from leak_findings(command)


def _is_fork_bomb(command: Command) -> bool:
    pipes_to_itself = len(command.argv) == 1 and command.piped_to == command.argv
    return pipes_to_itself and command.program not in ("cat", "sort")
