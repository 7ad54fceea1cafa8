"""Apply the user's settings to the rules' levels."""

from collections.abc import Sequence

from metaygn_daemon.guard.catalogue import Level, built_in_rules
from metaygn_daemon.model.errors import BadInputError
from metaygn_daemon.model.settings.guard import GuardSettings
from metaygn_daemon.model.text import one_line


def chosen_levels(settings: GuardSettings) -> dict[str, Level]:
    levels = {rule.id: rule.level for rule in built_in_rules().values()}
    for custom in settings.rules:
        if custom.id in levels:
            raise BadInputError(f"`guard.rules` uses the id `{custom.id}`, which is taken. Choose another.")
        levels[custom.id] = Level(custom.verdict)
    chosen: dict[str, Level] = {}
    for level, ids in ((Level.OFF, settings.off), (Level.ASK, settings.ask), (Level.DENY, settings.deny)):
        for rule in ids:
            if rule not in levels:
                raise unknown_rule(rule, list(levels), f"`guard.{level}` names")
            if chosen.setdefault(rule, level) is not level:
                raise BadInputError(
                    f"`{rule}` is in both `guard.{chosen[rule]}` and `guard.{level}`. Keep one."
                )
    return levels | chosen


def unknown_rule(written: str, known: Sequence[str], lead: str) -> BadInputError:
    from rapidfuzz import fuzz  # only a mistake pays for this import

    nearest = max(known, key=lambda rule: fuzz.WRatio(written.lower(), rule))
    return BadInputError(f"{lead} an unknown rule, `{one_line(written, 80)}`. Did you mean `{nearest}`?")
