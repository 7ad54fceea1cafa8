"""Match the rules that a user or a repository has added."""

from collections.abc import Iterator
from functools import lru_cache

from metaygn_daemon.guard.call_effects import CallEffects
from metaygn_daemon.guard.patterns import CommandIndex, wildcard
from metaygn_daemon.guard.places import Places
from metaygn_daemon.guard.settings import LOOKING
from metaygn_daemon.model.settings.guard import CustomRule
from metaygn_daemon.shell import Effect
from metaygn_daemon.shell.paths import is_within


def matching_rules(
    rules: tuple[CustomRule, ...], tool: str, actions: CallEffects, places: Places
) -> list[CustomRule]:
    return [matcher.rule for matcher in _matchers(rules) if matcher.matches(tool, actions, places)]


class _Matcher:
    def __init__(self, rule: CustomRule) -> None:
        self.rule = rule
        self._commands = CommandIndex((rule.id, pattern) for pattern in rule.commands)
        self._edits, self._reads = (wildcard(_path_forms(paths)) for paths in (rule.edits, rule.reads))
        self._tools = wildcard(rule.tools)

    def matches(self, tool: str, actions: CallEffects, places: Places) -> bool:
        if self._tools.match(tool):
            return True
        if any(any(self._commands.matching(command)) for command in actions.commands):
            return True
        return any(self._touches(effect, places) for effect in actions.effects)

    def _touches(self, effect: Effect, places: Places) -> bool:
        names = [effect.path, places.short(effect.path)]
        if is_within(effect.path, places.project):
            names.append("." + effect.path.removeprefix(places.project))
        pattern = self._reads if effect.action in LOOKING else self._edits
        return any(pattern.match(name) for name in names)


@lru_cache(maxsize=16)
def _matchers(rules: tuple[CustomRule, ...]) -> list[_Matcher]:
    return [_Matcher(rule) for rule in rules]


def _path_forms(patterns: tuple[str, ...]) -> Iterator[str]:
    """As in .gitignore: a folder stands for all that is in it, and a bare name matches at any depth."""
    for pattern in patterns:
        path = pattern.rstrip("/").replace("**/", "*").removesuffix("/**")
        if path.startswith(("/", "~", "./")):
            forms = [path]
        elif "/" in path:
            forms = [f"./{path}"]
        else:
            forms = [f"./{path}", f"./*/{path}"]
        yield from (form + ending for form in forms for ending in ("", "/*"))
