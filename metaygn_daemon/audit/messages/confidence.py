"""How sure of the work its author claims to be."""

import re

from metaygn_daemon.audit.messages.grammar import Phrase
from metaygn_daemon.audit.verbose_regex import verbose_regex

_SURE = r"(?:sure|certaine?|confident|sûre?|confiante?)\b"
_PERCENT = verbose_regex(
    rf"""(?<![\d.])(\d{{1,3}}) ?% {_SURE}
    |(?:confidence|confiance|{_SURE} à)(?: is| level)? ?:? (?:about |~)?(\d{{1,3}}) ?%"""
)
_MENTIONS_IT = re.compile(r"sure|sûr|certain|confi")
_SELF_ASSURANCE = (
    (0.3, re.compile(rf"(?:\bi(?:'m| am) not|suis pas) (?:\w+ )?{_SURE}|\bi(?:'m| am) unsure")),
    (0.75, re.compile(rf"\b(?:fairly|pretty|reasonably|assez|presque) {_SURE}")),
    (0.9, re.compile(rf"\b(?:i'm|i am|je suis) (?:\w+ )?{_SURE}")),
)
_MODALITY = (
    (0.4, {"might", "may", "maybe", "perhaps", "hopefully", "hope", "guess", "peut-être", "espère"}),
    (0.6, {"think", "believe", "seem", "seems", "appear", "appears", "pense", "crois", "semble", "semblent"}),
    (
        0.7,
        {"should", "probably", "likely", "devrait", "devraient", "probablement", "normalement", "sans_doute"},
    ),
    (0.95, {"definitely", "certainly", "absolutely", "guarantee", "guaranteed", "certainement"}),
)


def confidences(sentence: str, stances: list[Phrase]) -> list[float]:
    """A modal word counts only in the stance of a claim: "you should restart" states no confidence."""
    text = sentence.lower().replace("’", "'")
    if _MENTIONS_IT.search(text):
        if percent := _PERCENT.search(text):
            return [min(int(percent[1] or percent[2]) / 100, 1.0)]
        if levels := [level for level, wording in _SELF_ASSURANCE if wording.search(text)]:
            return levels
    return [level for level, words in _MODALITY for stance in stances if stance.has(words)]
