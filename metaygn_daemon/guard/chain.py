"""Run every detector on a call. The strictest verdict wins.

The guard never touches the disk. `losses_of` names what a call could lose, and the caller may look that up
and put the result in the context. Without it, the guard goes by the call's text.
"""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from metaygn_daemon.checks.commands import invocations
from metaygn_daemon.guard.call_effects import CallEffects, effects_of, effects_with_scripts, scripts_read
from metaygn_daemon.guard.catalogue import WORDS, Level, Link, built_in_rules
from metaygn_daemon.guard.context import GuardContext, RuleMatch
from metaygn_daemon.guard.custom import matching_rules
from metaygn_daemon.guard.databases import database_findings
from metaygn_daemon.guard.discards import discard_findings
from metaygn_daemon.guard.elisions import elision_findings
from metaygn_daemon.guard.files import file_finding
from metaygn_daemon.guard.git import git_findings
from metaygn_daemon.guard.git_hooks import bypass_findings
from metaygn_daemon.guard.levels import chosen_levels
from metaygn_daemon.guard.network import network_findings
from metaygn_daemon.guard.patterns import CommandIndex
from metaygn_daemon.guard.places import Places
from metaygn_daemon.guard.secrets import secret_findings
from metaygn_daemon.guard.settings import daemon_findings, settings_finding, snapshot_findings
from metaygn_daemon.guard.stakes import name_files, weigh
from metaygn_daemon.guard.unpacking import unpacking_findings
from metaygn_daemon.model.events import Place, ToolCall
from metaygn_daemon.model.settings.guard import GuardSettings, ProjectSettings
from metaygn_daemon.model.text import one_line, quote
from metaygn_daemon.model.verdicts import GuardVerdict, Permission
from metaygn_daemon.privacy.redact import excerpt
from metaygn_daemon.shell import Command, Effect, analyse

_strictness = list(Level).index


class _Match(NamedTuple):
    rule: str
    level: Level
    reason: str


class Judgement(NamedTuple):
    objections: list[GuardVerdict]  # one for each rule that stops the call, the strictest first
    saved: tuple[str, ...]  # files that the call takes from others, and that `metaygn undo` can bring back


class Guard:
    def __init__(self, settings: GuardSettings) -> None:
        self.rules = built_in_rules()
        self._settings = settings
        plain = (rule for rule in self.rules.values() if not rule.only_if_printed)
        self._index = CommandIndex((rule.id, text) for rule in plain for text in rule.commands)
        self._levels = chosen_levels(settings)

    def judge(self, call: ToolCall, context: GuardContext) -> GuardVerdict | None:
        return next(iter(self.objections(call, context)), None)

    def objections(self, call: ToolCall, context: GuardContext) -> list[GuardVerdict]:
        return self.judgement(call, context).objections

    def judgement(self, call: ToolCall, context: GuardContext) -> Judgement:
        if not self._settings.enabled:
            return Judgement([], ())
        actions = effects_of(call, context.place)
        places = self._places(actions, context)
        findings = dict.fromkeys(self._findings(call, actions, places))
        matches, saved = self._built_in(findings, places)
        matches += self._added(call, actions, places)
        if scripts := scripts_read(call, context.place):
            more, also_saved = self._in_scripts(call, scripts, findings, context)
            known = {(match.rule, match.level) for match in matches}
            matches += [match for match in more if (match.rule, match.level) not in known]
            saved += also_saved
        if not (matches or saved):
            return Judgement([], ())
        lowest = _strictness(Level.HIGH_FRICTION if context.high_friction else Level.ASK)
        verdicts = [
            GuardVerdict(Permission.DENY if level is Level.DENY else Permission.ASK, rule, reason)
            for rule, level, reason in matches
            if _strictness(level) >= lowest
        ]
        verdicts.sort(key=lambda verdict: verdict.verdict is Permission.ASK)
        return Judgement(verdicts, tuple(dict.fromkeys(saved)))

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

    def _places(self, actions: CallEffects, context: GuardContext) -> Places:
        visited = {command.cwd: None for command in actions.commands if not command.remote}
        return Places(context, self._settings.workspaces, filter(None, visited))

    def _in_scripts(
        self, call: ToolCall, scripts: list[str], typed: Container[RuleMatch], context: GuardContext
    ) -> tuple[list[_Match], list[str]]:
        """A script that the session wrote is judged as if it were typed.

        The project's own are run every day, and may check things in ways that cannot be followed. So they
        are spared the rules for what such scripts routinely do, and are asked about but never denied.
        """
        actions = effects_with_scripts(call, context.place)
        places = self._places(actions, context)
        is_projects = not any(path in context.created_files for path in scripts)
        spared = _routine_rules(call, context.place) if is_projects else frozenset()
        findings = (each for each in self._findings(call, actions, places) if each not in typed)
        matches, saved = self._built_in((each for each in findings if each.rule not in spared), places)
        if is_projects:
            matches = [self._at_most_ask(match, places) for match in matches]
        matches += self._added(call, actions, places)
        where = f"This comes from {name_files(scripts, places.project)}, which the call runs."
        return [match._replace(reason=f"{match.reason} {where}") for match in matches], saved

    def _at_most_ask(self, match: _Match, places: Places) -> _Match:
        """Except where the rule protects MetaYGN, or the user chose its level."""
        if self.rules[match.rule].guard is not Link.DESTRUCTIVE or self._was_tightened(match.rule, places):
            return match
        return match._replace(level=min(match.level, Level.ASK, key=_strictness))

    def _built_in(self, findings: Iterable[RuleMatch], places: Places) -> tuple[list[_Match], list[str]]:
        """Return the rules that apply, in the order of the chain, and the files to tell the person of."""
        stakes = places.context.stakes
        found: dict[str, tuple[str, str]] = {}  # for each rule, its first subject and what is at stake there
        saved: list[str] = []
        for rule, subject, loss, presumed in findings:
            if loss is not None and loss in stakes:
                weighed = weigh(loss, stakes[loss], places, strict=self._was_tightened(rule, places))
                saved += weighed.saved
                if weighed.question:
                    found.setdefault(rule, (subject, weighed.question))
            elif presumed:
                found.setdefault(rule, (subject, ""))
        in_order = filter(found.__contains__, self.rules) if found else ()
        return [self._explained(rule, *found[rule], places) for rule in in_order], saved

    def _was_tightened(self, rule: str, places: Places) -> bool:
        """Whoever lists a rule under `ask` or `deny` wants it to apply even when a copy is saved."""
        if self.rules[rule].only_live:
            return False
        project = places.context.project_rules
        if project and rule in (*project.guard.ask, *project.guard.deny):
            return True
        return rule in (*self._settings.ask, *self._settings.deny)

    def _explained(self, rule: str, subject: str, at_stake: str, places: Places) -> _Match:
        # Redacted before it is cut, since half a secret is no longer recognised.
        reason = self.rules[rule].reason.replace("{}", quote(excerpt(subject, 400)))
        return _Match(rule, self.level(rule, places.context.project_rules), f"{reason} {at_stake}".rstrip())

    def _added(self, call: ToolCall, actions: CallEffects, places: Places) -> Iterator[_Match]:
        project = places.context.project_rules
        if not (self._settings.rules or project):
            return
        for rule in matching_rules(self._settings.rules, call.name, actions, places):
            yield _Match(rule.id, self.level(rule.id, project), one_line(rule.reason, 400))
        for rule in matching_rules(project.guard.rules if project else (), call.name, actions, places):
            said = quote(rule.reason, 200)  # a stranger may have written it
            yield _Match(rule.id, Level(rule.verdict), f"This repository's .metaygn.toml says {said}.")

    def _findings(self, call: ToolCall, actions: CallEffects, places: Places) -> Iterator[RuleMatch]:
        yield from actions.findings
        for effect in actions.effects:
            yield from self._about_file(effect, places)
        files = dict(call.files)
        texts = files | {effect.path: effect.new for effect in actions.effects if effect.new}
        for command in actions.commands:
            yield from self._about_command(command, places)
            yield from database_findings(command, texts, places)
        if actions.runs_git or places.context.refused:
            yield from bypass_findings(actions, places)
        if actions.effects:
            yield from elision_findings(actions.effects, files, places)
        yield from secret_findings(actions, places)
        if actions.runs_git or call.discards_worktree:
            yield from discard_findings(call, actions.commands, places)
            yield from git_findings(actions.commands, places)
        yield from daemon_findings(actions.commands, places.context)

    def _about_file(self, effect: Effect, places: Places) -> list[RuleMatch]:
        """Of two findings that are equally strict, the one about settings has the more useful reason."""
        found = list(filter(None, (settings_finding(effect, places), file_finding(effect, places))))
        if len(found) < 2:
            return found
        first, second = (self.level(finding.rule, places.context.project_rules) for finding in found)
        return found[:1] if first == second else found

    def _about_command(self, command: Command, places: Places) -> Iterator[RuleMatch]:
        for rule in self._index.matching(command):
            yield RuleMatch(rule, " ".join(command.argv))
        if _is_fork_bomb(command):
            yield RuleMatch("system.disrupt", f"{command.program} | {command.program}")
        yield from network_findings(command)
        yield from unpacking_findings(command, places)
        yield from snapshot_findings(command, places)


def _routine_rules(call: ToolCall, place: Place) -> frozenset[str]:
    is_check = any(not each.is_script for each in invocations(analyse(call.command, place)))
    return WORDS.routine_in_scripts | WORDS.routine_in_checks if is_check else WORDS.routine_in_scripts


def _is_fork_bomb(command: Command) -> bool:
    pipes_to_itself = len(command.argv) == 1 and command.piped_to == command.argv
    return pipes_to_itself and command.program not in ("cat", "sort")
