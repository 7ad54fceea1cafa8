"""Text to words: folded, and split at identifier boundaries. It needs no index library."""

import re
import tomllib
import unicodedata

from metaygn_daemon.model.resources import bundled

_LISTS = tomllib.loads(bundled("config", "stopwords.toml").read_text())
STOPWORDS = {language: frozenset(_LISTS[language].split()) for language in ("english", "french")}
_TELLING = {language: words - set(_LISTS["ambiguous"].split()) for language, words in STOPWORDS.items()}
_LIGATURES = {"œ": "oe", "Œ": "OE", "æ": "ae", "Æ": "AE"}
_ACCENT = re.compile("[\u0300-\u036f]")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each character is taken as a word
# `parse_config`, `api.v2.1` and `R*423-15` are one token each, to be found whole or by their parts.
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:[-.*][^\W{_UNSPACED}]+)*")
_ASCII_TOKEN = re.compile(r"\w+(?:[-.*]\w+)*", re.ASCII)  # the same, and twice as quick
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_LETTERS = re.compile(r"\w+")
_LONGEST_TOKEN = 80
_ENOUGH_TO_TELL_LANGUAGE = 4000


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    for ligature, letters in _LIGATURES.items():  # far quicker than `translate`
        text = text.replace(ligature, letters)
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text))


def fold(text: str) -> str:
    return unaccented(text).casefold()


def language_of(text: str) -> str:
    """English, unless French has more of its common words here."""
    words = _LETTERS.findall(fold(text[:_ENOUGH_TO_TELL_LANGUAGE]))
    return max(STOPWORDS, key=lambda language: sum(map(_TELLING[language].__contains__, words)))


def tokens_of(text: str) -> list[str]:
    text = unaccented(text)
    pattern = _ASCII_TOKEN if text.isascii() else _TOKEN
    return [token[:_LONGEST_TOKEN] for token in pattern.findall(text)]


def words_of(token: str) -> list[str]:
    """`parseConfig` and `parse_config` both give parse, config and parseconfig."""
    parts = [part.casefold() for part in _PART.findall(token)]
    if len(parts) < 2:
        return parts
    whole = ".".join(parts) if token[-1].isdigit() else "".join(parts)  # 1.23 is not 12.3
    return [*parts, whole]
