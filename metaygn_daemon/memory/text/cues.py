"""The words of a text that say what it is about. Cruder than the index's terms, but it needs no index."""

import re
import tomllib

from metaygn_daemon.memory.text.tokens import STOPWORDS, tokens_of, words_of
from metaygn_daemon.model.resources import bundled

_STEM_LETTERS = 6
_ENDINGS = ("ing", "ed", "es", "s", "e")
_SHORTEST = 3
# All but the last part of a path or a URL, which many unrelated requests share.
_FOLDERS = re.compile(r"(?<![\w.:~/-])[\w.:~/-]{0,300}/")


def _stem(word: str) -> str:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST:
            return word.removesuffix(ending)[:_STEM_LETTERS]
    return word[:_STEM_LETTERS]


_ROUTINE = frozenset(
    map(_stem, tomllib.loads(bundled("config", "stopwords.toml").read_text())["routine"].split())
)
_STOPWORDS = STOPWORDS["english"] | STOPWORDS["french"]


def cues_of(text: str) -> set[str]:
    """An identifier counts by its parts, and once more whole."""
    cues = set()
    for token in tokens_of(_FOLDERS.sub(" ", text)):
        words = words_of(token)
        if len(words) > 1:
            cues.add(words.pop())
        if not any(map(str.isdigit, token)) or len(words) <= 3:  # a hash falls into meaningless parts
            cues.update(_stem(word) for word in words if word not in _STOPWORDS)
    return {cue for cue in cues - _ROUTINE if len(cue) >= _SHORTEST and not cue.isdecimal()}
